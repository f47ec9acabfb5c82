"""Puts a run through whichever tests of it were asked for."""

from dataclasses import dataclass, field
from pathlib import Path

from xaudit.errors import InputError
from xaudit.record import folder, integrity
from xaudit.verdicts.wording import for_console, one_line


@dataclass(frozen=True, repr=False)
class Verification:
    """What `xaudit.verify` found. It is true only if there is no problem.

    Attributes:
        problems: A sentence for each thing that is not as the run recorded it.
        checked: What was looked at.
        unchecked: The inputs of the run that were not, by their names in its manifest.
    """

    problems: list[str] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)

    @property
    def verified(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.verified

    def __repr__(self) -> str:
        verdict = "Verified" if self.verified else "NOT verified"
        last_line = f"{verdict}. Checked: {', '.join(self.checked)}."
        if self.unchecked:
            last_line += f" Not checked: {', '.join(self.unchecked)}."
        return for_console("\n".join(map(one_line, [*self.problems, last_line])))


def verify(
    run: Path,
    *,
    spec: Path | None = None,
    spec_at_hand: Path | None = None,
    rerun: Path | None = None,
    data_folder: Path | None = None,
    key: Path | None = None,
    signature: Path | None = None,
) -> Verification:
    """The arguments are those of `xaudit.verify`.

    Without `spec` or `rerun`, `spec_at_hand` is used if it is the run's, as far as its files are there.
    """
    if signature and not key:
        raise InputError("A signature is checked against a public key. Give --key.")
    result = Verification(list(integrity.problems(run)), checked=["its files"])
    if key:
        result.checked.append("its signature")
        if not integrity.is_signed(run, signature or integrity.signature_beside(run), key):
            result.problems.append(
                "The signature is missing, or is not this key's signature of this run."
            )
    if result.problems:  # a record that cannot be trusted is no standard for anything else
        return result

    spec = spec or rerun
    if spec:
        _check_inputs(result, run, spec, data_folder, required=True)
    elif spec_at_hand and spec_at_hand.exists():
        _check_inputs(result, run, spec_at_hand, data_folder, required=False)
    if rerun:
        from xaudit.engine.verify.findings import changed_findings

        result.problems.extend(changed_findings(folder.read(run), rerun, data_folder))
        result.checked.append("its findings, recomputed")
    return result


def _check_inputs(
    result: Verification, run: Path, spec: Path, data_folder: Path | None, *, required: bool
) -> None:
    from xaudit.engine.verify import inputs  # which is slow to import

    record = folder.read(run)
    if not required and not inputs.is_spec_of(record, spec):
        return
    try:
        comparison = inputs.compare_inputs(record, spec, data_folder)
    except (InputError, OSError):
        if required:
            raise
        result.unchecked.append("its inputs, whose data are not at hand")
        return
    result.checked.append("the input files that its spec names")
    result.problems.extend(comparison.changed)
    result.unchecked.extend(comparison.behind_code)
    if required:
        result.problems.extend(
            f"The run read a file as '{role}', which is not there." for role in comparison.absent
        )
    else:
        result.unchecked.extend(comparison.absent)
