"""Numbers such as -99 and 999 that look like missing codes, although the spec names none such."""

import json
import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from xaudit.data.arrays import Floats, Ints
from xaudit.data.tables.levels import FEW_LEVELS
from xaudit.data.tables.missing import EVERY_COLUMN
from xaudit.data.tables.table import Table
from xaudit.errors import InputError
from xaudit.record.finding import as_text

# 8 and 9; 666, 77, 888 and 88.8; 95 to 99, 996 and 99.9; the same below zero; and -1 to -9.
_CODE = re.compile(r"[89]|-[1-9]|-?(?:6{3,}|7{2,}|8{2,}(?:\.8+)?|9+[5-9]|9{2,}\.9+)")
_REPEATED = 3  # cells. A rarer value could be a column's tail, so it must lie further out.
_CROWD = 10  # cells
_CLEAR_SHARE = 1 / 3  # of the way from a repeated code to zero, which no other value is in
_CLEAR_SHARE_IF_RARE = 1 / 2
_CLEAR_STEPS_IF_RARE = 8  # times the widest step between the other values
_CLEAR_OF_A_DIGIT = 3  # between a code of one digit and the other values
_STEPS_BELOW_ZERO = 2  # times the step between the lowest values
_STEPS_BELOW_ZERO_IF_RARE = 4
_LOWEST_VALUES = 6  # among which that step is measured


def require_codes_declared(table: Table, columns: Mapping[str, pd.Series]) -> None:
    """Stop at likely missing codes, naming all of them at once.

    Args:
        table: Whose source says what is missing and what is real.
        columns: The values of some of its columns, by name.
    """
    for setting in (table.source.missing, table.source.not_missing):
        if isinstance(setting, Mapping):
            for name in setting.keys() - {EVERY_COLUMN}:
                table.find(name)  # a mistyped name would leave its codes in place
    found = {}
    for name, column in columns.items():
        if not is_numeric_dtype(column) or is_bool_dtype(column):
            continue
        real = table.real_values(name)
        unexplained = column[~real.among_numbers(column)] if real.numbers else column
        if codes := likely_codes(unexplained, table.value_labels.get(table.find(name), ())):
            found[table.find(name)] = codes
    if found:
        raise InputError(
            f"{table.name} has values that look like missing codes, far from the rest of their "
            f"column: {_as_toml(found)}. List those that are codes under `missing`. List under "
            "`not_missing` those that are real, or that a fitted model takes as they are."
        )


def _as_toml(codes: Mapping[str, list[str]]) -> str:
    """Ready to be pasted into a spec."""
    entries = []
    for name, values in codes.items():
        entries.append(f"{json.dumps(name, ensure_ascii=False)} = [{', '.join(values)}]")
    return "{ " + ", ".join(entries) + " }"


def likely_codes(numbers: pd.Series, labelled: Collection[object] = ()) -> list[str]:
    """The values that look like missing codes, and lie apart from the rest of their column.

    Args:
        numbers: The column, without what is known to be missing or known to be real.
        labelled: The values to which the file gives a label, such as "Refused".
    """
    present = numbers.dropna().to_numpy(float)
    if not len(present) or not (_looks_like_code(present.min()) or _looks_like_code(present.max())):
        return []
    values, counts = np.unique(present, return_counts=True)
    # A code at the bottom must not make one at the top look like an ordinary step.
    start = sum(_looks_like_code(value) for value in values[values < -10][:_LOWEST_VALUES])
    at_top = _codes_at_end(values[start:][::-1], counts[start:][::-1], side=1)
    rest = slice(len(values) - at_top)
    at_bottom = _codes_at_end(values[rest], counts[rest], side=-1)
    codes = {*values[:at_bottom], *values[rest.stop :]}
    if len(values) > FEW_LEVELS:  # on a short scale, the labels are those of its ends
        codes.update(value for value in values if value in labelled and _looks_like_code(value))
    return [_spelled(code) for code in sorted(codes)]


def _spelled(value: float) -> str:
    """A column of 32-bit floats holds 99.9 only roughly."""
    if value == np.float32(value) and not float(value).is_integer():
        return str(np.float32(value))
    return as_text(float(value))


def _looks_like_code(value: float) -> bool:
    return abs(value) < 1e15 and bool(_CODE.fullmatch(_spelled(value)))


def _codes_at_end(values: Floats, counts: Ints, side: int) -> int:
    """How many of the first values are codes. They start from the top if `side` is 1."""
    found = 0
    for number, value in enumerate(values[:-1], start=1):
        if np.sign(value) != side or not _looks_like_code(value):
            break
        cells = counts[:number].sum()
        rest = values[number:]
        is_below_zero = side < 0 and _is_below_zero(values[:number], rest, counts[: number + 1])
        if is_below_zero or _is_far_out(value, cells, rest):
            found = number
    return found


def _is_far_out(code: float, cells: int, rest: Floats) -> bool:
    """As 999 is among ages, or 9 among 0 and 1. `rest` starts with the nearest value."""
    gap = abs(code - rest[0])
    widest_step = np.abs(np.diff(rest)).max(initial=0)
    if abs(code) < 10 and not (0 < widest_step <= 1 and gap >= _CLEAR_OF_A_DIGIT):
        return False  # as among doses of 2, 4 and 8, or on a scale from -5 to 4
    if cells >= _REPEATED:
        return gap >= _CLEAR_SHARE * abs(code)
    return gap >= max(_CLEAR_SHARE_IF_RARE * abs(code), _CLEAR_STEPS_IF_RARE * widest_step)


def _is_below_zero(codes: Floats, rest: Floats, counts: Ints) -> bool:
    """As -4 is in a score that starts at 0. `counts` are of the codes and the lowest of `rest`."""
    is_symmetric = np.array_equal(-codes[::-1], rest[rest > 0])  # such as -1, 0 and 1
    if rest[0] < 0 or len(rest) < 2 or is_symmetric:
        return False
    gap = rest[0] - codes[-1]
    steps = np.diff(rest[:_LOWEST_VALUES])
    if counts[:-1].sum() < _REPEATED:
        return gap >= _STEPS_BELOW_ZERO_IF_RARE * steps.max()
    # Among few cases, one step can be skipped by chance.
    cells, cells_at_floor = counts[-2:]
    is_crowded = max(cells, cells_at_floor) >= _CROWD
    if gap >= (_STEPS_BELOW_ZERO if is_crowded else _STEPS_BELOW_ZERO_IF_RARE) * steps.min():
        return True
    # -1 lies next to 0, but a tail would thin out there, and not pile up.
    return len(rest) > FEW_LEVELS and -2 not in codes and cells >= max(_CROWD, 2 * cells_at_floor)
