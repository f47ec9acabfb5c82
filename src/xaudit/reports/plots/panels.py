"""Rows of small panels, as SVG."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import matplotlib as mpl
import matplotlib.style
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure as Canvas

from xaudit.reports.document import Figure

T = TypeVar("T")

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
GREY = "#80868c"
MAX_PANELS = 12
_PER_FIGURE = 6
_WIDTH = 7.0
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
    "svg.hashsalt": "xaudit",
    "text.parse_math": False,  # a column named $x$ is not a formula
    "text.usetex": False,
}


def short(text: object, width: int = 28) -> str:
    text = "".join(each if each.isprintable() else " " for each in str(text))
    return text if len(text) <= width else f"{text[: width - 1]}…"


def legend(axes: Axes, **options: Any) -> None:
    """Unlike Matplotlib's own, it keeps a name that starts with an underscore."""
    lines = [line for line in axes.lines if not str(line.get_label()).startswith("_child")]
    axes.legend(lines, [f" {short(line.get_label())}" for line in lines], **options)


def panels(
    caption: str,
    contents: Mapping[str, T],
    draw: Callable[[Axes, T], None],
    *,
    across: int = 3,
    height: float = 2.5,
) -> Iterator[Figure]:
    """A titled panel for each of `contents`, in figures small enough for a page."""
    shown = list(contents.items())[:MAX_PANELS]
    if len(contents) > len(shown):
        caption += f" The first {len(shown)} of {len(contents)} panels are shown."
    size = min(_PER_FIGURE, across * max(1, int(8 / height)))
    for start in range(0, len(shown), size):
        part = shown[start : start + size]
        columns = min(across, len(part))
        rows = -(-len(part) // columns)
        with mpl.style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the reader's fonts draw them
            width = _WIDTH if columns > 1 else _WIDTH * 0.62
            canvas = Canvas((width, rows * height), layout="constrained")
            for at, (title, content) in enumerate(part, 1):
                axes = canvas.add_subplot(rows, columns, at)
                axes.set_title(textwrap.fill(short(title, 70), 100 // max(columns, 2)), loc="left")
                draw(axes, content)
            svg = io.BytesIO()
            # Unlike savefig, this does not draw everything twice.
            FigureCanvasSVG(canvas).print_svg(
                svg, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
            )
        yield Figure(caption if start == 0 else "Continued.", svg.getvalue())
