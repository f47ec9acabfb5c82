"""A run becomes the baseline of a gate."""

from dataclasses import replace
from pathlib import Path

from xaudit.engine.result import Result
from xaudit.errors import InputError
from xaudit.record import folder
from xaudit.record.record import Floor, Record
from xaudit.verdicts.gate.gate import Gate, floors_to_carry, gate


def accept(run: Record, baseline: Path, *, reset_floors: bool) -> Gate:
    """The arguments are those of `xaudit.accept`."""
    if run.crashed:
        raise InputError("A check crashed in this run, so it cannot be a baseline. Fix that first.")
    folder.check_destination(baseline, overwrite=True)
    earlier = None
    if not reset_floors and (baseline / "manifest.json").exists():
        earlier = folder.read(baseline)
    # The run may itself be a baseline, whose floors belong to another line of runs.
    floors = floors_to_carry(_with_floors(run, []), earlier)
    accepted = _with_floors(run, floors)
    outcome = gate(run, accepted)
    Result.of(accepted).save(baseline, overwrite=True)
    return outcome


def _with_floors(run: Record, floors: list[Floor]) -> Record:
    return replace(run, manifest=run.manifest.model_copy(update={"floors": floors}))
