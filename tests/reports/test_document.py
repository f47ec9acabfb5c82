from dataclasses import replace

from report_helpers import document

from xaudit.reports.document import Figure, Table


def test_tables_and_figures_are_numbered_apart_and_across_sections():
    table = Table("", header=[], rows=[])
    once = document(table, Figure("", b""), table)
    twice = replace(once, sections=once.sections * 2)
    numbers = [[number for number, _ in blocks] for _, blocks in twice.numbered()]
    assert numbers == [[1, 1, 2], [3, 2, 4]]
