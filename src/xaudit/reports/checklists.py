"""The reporting guidelines that a dossier maps its evidence to, as checklists.toml lists them."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal

Need = Literal["training", "images"]


@dataclass(frozen=True)
class Item:
    """One item of a guideline. Either a declaration or a section answers it."""

    number: str
    topic: str
    declaration: str | None = None  # a key of the declarations file
    section: str | None = None
    measure: str | None = None  # the section counts only if this has a figure
    needs: Need | None = None  # without which the item does not apply


@cache
def checklists() -> dict[str, list[Item]]:
    """The items of each guideline, by its title."""
    text = files(__package__).joinpath("checklists.toml").read_text(encoding="utf-8")
    return {
        title: [Item(number, **fields) for number, fields in items.items()]
        for title, items in tomllib.loads(text).items()
    }


def declarable() -> list[str]:
    """The keys that a declarations file may have."""
    items = [item for checklist in checklists().values() for item in checklist]
    return list(dict.fromkeys(item.declaration for item in items if item.declaration))
