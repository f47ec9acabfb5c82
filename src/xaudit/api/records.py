"""The functions that read finished runs. None of them calls a model, unless it is asked to."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from xaudit.engine import baseline as baselines
from xaudit.engine.result import PathLike, Result, as_record, finish
from xaudit.engine.verify import verification
from xaudit.engine.verify.verification import Verification
from xaudit.record import folder
from xaudit.verdicts.gate.gate import Gate
from xaudit.verdicts.gate.gate import gate as judge_run


def load(run: PathLike) -> Result:
    """Open a run folder of this or any earlier release. No code in it is run.

    Args:
        run: The folder.

    Returns:
        The findings, their summary and their report.

    Raises:
        InputError: If it is no run folder, or a file in it has changed.

    Example:
        >>> import xaudit
        >>> _ = xaudit.score([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9], out="run")
        >>> xaudit.load("run").finding("auroc").value
        0.75
    """
    return Result.of(folder.read(Path(run)))


def gate(run: Result | PathLike, baseline: Result | PathLike | None = None) -> Gate:
    """Judge whether a run has regressed.

    Args:
        run: A result, or a run folder.
        baseline: The same for the run to compare with, whose rules apply. Without it, only the
            run's own floors, ceilings and blocked flags do.

    Returns:
        The outcome of each rule. It is true only if all of them pass.

    Example:
        >>> import xaudit
        >>> from xaudit.fixtures.dementia import dementia_cohort, true_risk
        >>> patients = dementia_cohort(400)
        >>> before = xaudit.score(patients["diagnosis"], true_risk(patients))
        >>> after = xaudit.score(patients["diagnosis"], patients["age"] / 120)
        >>> xaudit.gate(after, before).outcome
        'fail'
    """
    return judge_run(as_record(run), None if baseline is None else as_record(baseline))


def accept(run: Result | PathLike, baseline: PathLike, *, reset_floors: bool = False) -> Gate:
    """Make a run the baseline.

    Args:
        run: A result, or a run folder.
        baseline: The baseline's folder, which is replaced.
        reset_floors: Whether to forget the floors that the first baseline set. They are kept by
            default, so that small losses cannot add up.

    Returns:
        How the run itself fares against the new baseline.

    Example:
        >>> import xaudit
        >>> from xaudit.fixtures.dementia import dementia_cohort, true_risk
        >>> patients = dementia_cohort(400)
        >>> result = xaudit.score(patients["diagnosis"], true_risk(patients))
        >>> xaudit.accept(result, "baseline").outcome
        'pass'
    """
    return baselines.accept(as_record(run), Path(baseline), reset_floors=reset_floors)


def claims(
    stated: PathLike | Mapping[str, Any] | pd.DataFrame,
    run: Result | PathLike | None = None,
    out: PathLike | None = None,
    *,
    test_set: Mapping[str, Any] | None = None,
    overwrite: bool = False,
) -> Result:
    """Judge whether a paper's or vendor's figures can all be true.

    Args:
        stated: A claims.toml, or a dict with the same keys; scikit-learn's classification report;
            what R prints for caret's `confusionMatrix`; or a table of results. The last three may
            be a file or the text itself, and a table may be a DataFrame.
        run: A result or run folder to set the claims against.
        out: A folder in which to keep the verdicts.
        test_set: Keys of `[test_set]` that `stated` leaves out, such as `{"cases": 150}`.
        overwrite: Whether to replace an earlier run in `out`.

    Returns:
        The verdicts, their summary and their report.

    Example:
        >>> import xaudit
        >>> stated = {"test_set": {"cases": 10}, "claim": [{"metric": "accuracy", "value": "85%"}]}
        >>> xaudit.claims(stated).results.claims[0].verdict
        'impossible'
        >>> from sklearn.metrics import classification_report
        >>> report = classification_report([0, 0, 1, 1, 1], [0, 1, 1, 1, 0])
        >>> xaudit.claims(report).summary().headline
        'Of 13 claims: 13 consistent.'
    """
    from xaudit.engine.claims import judge_claims

    record = None if run is None else as_record(run)
    return finish(lambda: judge_claims(stated, record, test_set or {}), out, overwrite)


def verify(
    run: PathLike,
    spec: PathLike | None = None,
    *,
    rerun: PathLike | None = None,
    data_folder: PathLike | None = None,
    key: PathLike | None = None,
    signature: PathLike | None = None,
) -> Verification:
    """Find out whether a run is what it says.

    Args:
        run: The run folder, in which edited, missing and added files are looked for.
        spec: An audit.toml whose tables, scans, model files and modules must be those that the
            run read. None of its code is run.
        rerun: An audit.toml to run again, whose inputs and findings must be those of the run.
        data_folder: Where the data's paths start. By default, the spec's folder.
        key: An Ed25519 public key, as PEM, whose holder must have signed the run.
        signature: The signature. By default, the folder's name with ".sig" added.

    Returns:
        The problems, and what was checked. It is true only if there is no problem.

    Example:
        >>> import xaudit
        >>> _ = xaudit.score([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9], out="run")
        >>> xaudit.verify("run")
        Verified. Checked: its files.
    """
    return verification.verify(
        Path(run),
        spec=_path(spec),
        rerun=_path(rerun),
        data_folder=_path(data_folder),
        key=_path(key),
        signature=_path(signature),
    )


def _path(given: PathLike | None) -> Path | None:
    return None if given is None else Path(given)
