"""Which fonts can draw a PDF's text. What none can draw is spelt out, so that names stay apart."""

from collections.abc import Iterable
from pathlib import Path

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

# Matplotlib's own fonts are on every machine that has xaudit.
_FOLDER = Path(matplotlib.get_data_path(), "fonts", "ttf")
USUAL_FONTS = [_FOLDER / "DejaVuSans.ttf", _FOLDER / "DejaVuSans-Bold.ttf"]
# Only a font of last resort has it, and such a font draws one box for a whole script.
_NO_CHARACTER = 0xFDD0


def unusual_characters(text: str) -> set[str]:
    """Those that the usual font lacks."""
    usual = FT2Font(str(USUAL_FONTS[0]))
    return {
        character
        for character in set(text)
        if not character.isascii() and not usual.get_char_index(ord(character))
    }


def installed_fonts_for(characters: Iterable[str]) -> dict[str, Path]:
    """A font of this machine for each character that has one."""
    wanted = set(characters)
    found: dict[str, Path] = {}
    if not wanted:
        return found
    for file in sorted(font_manager.findSystemFonts(), key=_plainest_first):
        try:
            font = FT2Font(file)
        except (OSError, RuntimeError):  # such as a font of bitmaps
            continue
        if font.get_char_index(_NO_CHARACTER):
            continue
        for character in wanted - found.keys():
            if font.get_char_index(ord(character)):
                found[character] = Path(file)
    return found


def _plainest_first(file: str) -> tuple[bool, bool, str]:
    name = Path(file).name.lower()
    is_styled = any(style in name for style in ("bold", "italic", "oblique", "light", "black"))
    return is_styled, "sans" not in name, file


def spelt_out(text: str, characters: Iterable[str]) -> str:
    """The text with the code point of each of `characters` in its place."""
    return text.translate({ord(each): f"[U+{ord(each):04X}]" for each in characters})
