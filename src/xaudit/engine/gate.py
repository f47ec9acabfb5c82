"""`xaudit.gate` and `xaudit.accept`."""

from pathlib import Path

from xaudit.engine.result import PathLike, Result, load
from xaudit.errors import InputError
from xaudit.record.record import Record
from xaudit.verdicts.gate import gate as verdicts


def _record(run: Record | PathLike) -> Record:
    return run if isinstance(run, Record) else load(run)


def gate(run: Record | PathLike, baseline: Record | PathLike | None = None) -> verdicts.Gate:
    """Judge a result or run folder against a baseline. The answer is true only if it passes."""
    return verdicts.gate(_record(run), None if baseline is None else _record(baseline))


def accept(
    run: Record | PathLike, baseline: PathLike, *, reset_floors: bool = False
) -> verdicts.Gate:
    """Copy a run to the baseline's folder, keeping the floors that the first baseline set.

    Returns how the run itself fares against the new baseline.
    """
    record, folder = _record(run), Path(baseline)
    if record.crashed:
        raise InputError("A check crashed in this run, so it cannot be a baseline. Fix that first.")
    earlier = load(folder) if (folder / "manifest.json").exists() and not reset_floors else None
    bare = Record(record.results, record.manifest.model_copy(update={"floors": []}), record.tables)
    manifest = record.manifest.model_copy(
        update={"floors": verdicts.floors_to_carry(bare, earlier)}
    )
    accepted = Result(record.results, manifest, record.tables)
    outcome = verdicts.gate(record, accepted)
    accepted.save(folder, overwrite=True)
    return outcome
