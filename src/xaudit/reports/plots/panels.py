"""Rows of small panels as SVG, and what all panels share."""

import io
import math
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import matplotlib.figure
import matplotlib.style
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG

from xaudit.record.finding import Finding
from xaudit.reports.document import Figure

T = TypeVar("T")

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
BLUE = "#0072b2"
ORANGE = "#d55e00"
COLOURS = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
GREY = "#80868c"

MAX_PANELS = 12
_MAX_PANELS_PER_FIGURE = 6
# In inches.
_PAGE_WIDTH = 7.0
_PAGE_HEIGHT = 8.0
_ONE_COLUMN_WIDTH = 0.62 * _PAGE_WIDTH
# In characters.
_LINE_LENGTH = 100
_LONGEST_TITLE = 70

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(linestyle=["-", "--", "-."]) * cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 8.5,
    "font.size": 8,
    "legend.fontsize": 7.5,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "svg.fonttype": "none",
    "svg.hashsalt": "xaudit",  # so that one record always gives the same bytes
    "text.parse_math": False,  # a column named $x$ is not a formula
    "text.usetex": False,
}
_NO_METADATA = {"Date": None, "Creator": None, "Format": None, "Type": None}


def panels(
    caption: str,
    contents: Mapping[str, T],
    draw: Callable[[Axes, T], None],
    *,
    across: int = 3,
    height: float = 2.5,
) -> Iterator[Figure]:
    """A panel for each of `contents`, in figures small enough for a page.

    Args:
        caption: That of the first figure.
        contents: By its title, what each panel shows.
        draw: Draws one panel.
        across: The most panels in a row.
        height: That of a row, in inches.
    """
    shown = list(contents.items())[:MAX_PANELS]
    if len(contents) > len(shown):
        caption += f" The first {len(shown)} of {len(contents)} panels are shown."
    rows_per_page = max(1, int(_PAGE_HEIGHT / height))
    per_figure = min(_MAX_PANELS_PER_FIGURE, across * rows_per_page)
    for start in range(0, len(shown), per_figure):
        svg = _svg(dict(shown[start : start + per_figure]), draw, across=across, height=height)
        yield Figure(caption, svg)
        caption = "Continued."


def _svg(
    contents: Mapping[str, T], draw: Callable[[Axes, T], None], *, across: int, height: float
) -> bytes:
    columns = min(across, len(contents))
    rows = math.ceil(len(contents) / columns)
    width = _PAGE_WIDTH if columns > 1 else _ONE_COLUMN_WIDTH
    title_width = _LINE_LENGTH // max(columns, 2)
    svg = io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the reader's fonts draw them
        figure = matplotlib.figure.Figure((width, rows * height), layout="constrained")
        for position, (title, content) in enumerate(contents.items(), start=1):
            axes = figure.add_subplot(rows, columns, position)
            axes.set_title(textwrap.fill(short(title, _LONGEST_TITLE), title_width), loc="left")
            draw(axes, content)
        # Unlike savefig, this does not draw everything twice.
        FigureCanvasSVG(figure).print_svg(svg, metadata=_NO_METADATA)
    return svg.getvalue()


def short(name: object, width: int = 28) -> str:
    """A user's text on one line of at most `width` characters."""
    text = "".join(character if character.isprintable() else " " for character in str(name))
    if len(text) <= width:
        return text
    return f"{text[: width - 1]}…"


def legend(axes: Axes, **options: Any) -> None:
    """Unlike Matplotlib's own, it keeps a name that starts with an underscore."""
    # Matplotlib names a line without a label "_child0", and so on.
    lines = [line for line in axes.lines if not str(line.get_label()).startswith("_child")]
    axes.legend(lines, [f" {short(line.get_label())}" for line in lines], **options)


def unit_square(axes: Axes, *, xlabel: str, ylabel: str) -> None:
    """Both axes from 0 to 1, with a dotted diagonal."""
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle=":")
    axes.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01), xlabel=xlabel, ylabel=ylabel, aspect="equal")


def estimates(findings: Sequence[Finding]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The values, and the lower and upper ends of their intervals. What is not known is NaN."""
    values = np.array([finding.value for finding in findings], dtype=float)
    lows = np.array([finding.low for finding in findings], dtype=float)
    highs = np.array([finding.high for finding in findings], dtype=float)
    return values, lows, highs
