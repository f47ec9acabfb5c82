from xaudit.reports.plots.panels import panels, short


def test_panels_are_spread_over_figures_and_those_cut_off_are_counted():
    drawn = []

    def draw(axes, content):
        axes.set_axis_off()
        drawn.append(content)

    figures = panels("Caption.", {str(number): number for number in range(14)}, draw)
    captions = [figure.caption for figure in figures]
    assert captions == ["Caption. The first 12 of 14 panels are shown.", "Continued."]
    assert drawn == list(range(12))


def test_a_name_is_cut_to_one_line_of_its_width():
    assert short("a\nbcd", 5) == "a bcd"
    assert short("abcdef", 5) == "abcd…"
