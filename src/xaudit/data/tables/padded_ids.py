"""IDs that differ only in leading zeros, which spreadsheets strip from some rows or files."""

from collections.abc import Sequence

import pandas as pd

from xaudit.errors import InputError

_PADDED = r"^([^0-9]*)0+([0-9]+)$"  # such as 007 and p007


def settle_padding(subjects: Sequence[pd.Series], rule: str | None) -> Sequence[pd.Series]:
    """The IDs of each table, in which 007 and 7 are one subject or two, as `padded_ids` says."""
    is_any_padded = any(column.str.fullmatch(_PADDED).any() for column in subjects)
    if rule == "different" or not is_any_padded:
        return subjects
    ids = pd.concat(subjects).dropna().drop_duplicates()
    bare = _without_padding(ids)
    if bare.is_unique:
        return subjects
    if rule == "same":
        return [_without_padding(column) for column in subjects]
    first, second, *_ = ids[(bare == bare[bare.duplicated()].iloc[0]).to_numpy()]
    raise InputError(
        f"The subject IDs '{first}' and '{second}' differ only in leading zeros. Set `padded_ids` "
        'to "same" if such IDs are one person, or to "different".'
    )


def _without_padding(ids: pd.Series) -> pd.Series:
    return ids.str.replace(_PADDED, r"\1\2", regex=True)
