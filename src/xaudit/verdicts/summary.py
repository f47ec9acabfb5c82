"""In plain words: what holds up, what does not, and what could not be checked."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

from xaudit.record.finding import Finding
from xaudit.record.measures.transfer import AUROC_INFLATION
from xaudit.record.record import Record, Verdict
from xaudit.verdicts.criteria.registry import CRITERIA
from xaudit.verdicts.wording import counted, figure, for_console, one_line

HEADINGS = {
    "warning": "Warnings",
    "fails": "Does not hold up",
    "holds": "Holds up",
    "unknown": "Could not be checked, or too uncertain to say",
}
# Such a claim was checked, though whether it is true remains unknown.
_CONSISTENT = "Consistent"
_HEADING_OF_CONSISTENT = "Consistent, but not verified"
SEVERITIES = {"high": "Serious", "medium": "Caution", "low": "Note"}

# Whatever these two leave out is unknown.
_OF_GATE_OUTCOME = {"pass": "holds", "fail": "fails"}
_OF_CLAIM_VERDICT = {"reproduced": "holds", "impossible": "fails", "contradicted": "fails"}


@dataclass(frozen=True)
class Statement:
    """One line of a summary.

    Attributes:
        outcome: "warning", "fails", "holds" or "unknown".
        about: The model, with its cohort where the run has several. It may be empty.
        topic: Such as "Calibration" or, for a warning, how serious it is.
        text: The sentence, with the figures behind it.
    """

    outcome: str
    about: str
    topic: str
    text: str

    def __str__(self) -> str:
        if self.about:
            return f"{self.about}, {self.topic.lower()}: {self.text}"
        return f"{self.topic.lower()}: {self.text}"


@dataclass(frozen=True)
class Summary:
    """A run in plain words. Printed, it gives the headline and each statement.

    Attributes:
        headline: A sentence for each model, after any serious warning.
        description: The spec's own description of the audit, if it has one.
        statements: Each has an `outcome` ("warning", "fails", "holds" or "unknown"), the model
            that it is `about`, a `topic` and a `text`.

    Example:
        >>> import xaudit
        >>> labels = [0, 1] * 50
        >>> risks = [0.2, 0.8] * 50
        >>> summary = xaudit.score(labels, risks).summary()
        >>> for statement in summary.statements:
        ...     if statement.topic == "Discrimination":
        ...         print(statement.outcome, "-", statement.text)
        holds - Separates the classes better than chance: AUROC 1.000 (0.929 to 1.000).
    """

    headline: str
    description: str | None
    statements: list[Statement]

    def sections(self) -> Iterator[tuple[str, str, list[Statement]]]:
        """Each outcome that occurs, with its heading and its statements. Warnings come first."""
        for outcome, heading in HEADINGS.items():
            statements = [line for line in self.statements if line.outcome == outcome]
            consistent = [line for line in statements if line.topic == _CONSISTENT]
            others = [line for line in statements if line.topic != _CONSISTENT]
            if consistent:
                yield outcome, _HEADING_OF_CONSISTENT, consistent
            if others:
                yield outcome, heading, others

    def __str__(self) -> str:
        lines = [self.headline]
        for _, heading, statements in self.sections():
            lines += ["", heading, *(f" - {statement}" for statement in statements)]
        return for_console("\n".join(map(one_line, lines)))


class _Judged(NamedTuple):
    statement: Statement
    quoted: Finding | None  # where that has no figure, the statement gives its reason


def summarise(record: Record) -> Summary:
    """The summary of an audit, or of a file of claims."""
    description = record.manifest.spec.get("description")
    warnings = list(_warnings(record))
    claims = record.results.claims
    if claims:
        return Summary(_claims_headline(claims), description, [*warnings, *_of_claims(claims)])

    judged = [*_by_criteria(record), *_by_acceptance_rules(record)]
    statements = [entry.statement for entry in judged]
    quoted = [entry.quoted for entry in judged if entry.quoted is not None]
    crashes = list(_other_crashes(record, quoted))
    return Summary(_headline(record, statements), description, warnings + statements + crashes)


def name_of(record: Record, model: str | None, cohort: str | None) -> str:
    """A model, with its cohort where the run has several."""
    names = [model, cohort] if len(record.results.cohorts) > 1 else [model]
    return " on ".join(name for name in names if name)


def _warnings(record: Record) -> Iterator[Statement]:
    for flag in record.flags:
        if flag.severity == "low":
            continue
        about = name_of(record, flag.model, flag.cohort)
        if flag.acknowledged:
            text = f"{flag.message} Reason given: {flag.acknowledged}"
            yield Statement("warning", about, "Acknowledged", text)
        else:
            yield Statement("warning", about, SEVERITIES[flag.severity], flag.message)
    for inflation in record.select(AUROC_INFLATION, rerun=...):
        if inflation.low is not None and inflation.low > 0:
            about = name_of(record, inflation.model, inflation.cohort)
            text = (
                f"Splitting by row, not by subject, would raise the AUROC by {figure(inflation)}."
            )
            yield Statement("warning", about, SEVERITIES["medium"], text)


def _by_criteria(record: Record) -> Iterator[_Judged]:
    for model, cohort in product(record.results.models, record.results.cohorts):
        select = partial(record.select, model=model, cohort=cohort)
        about = name_of(record, model, cohort)
        for criterion in CRITERIA:
            for outcome, text, cause in criterion.judge(select):
                yield _Judged(Statement(outcome, about, criterion.topic, text), cause)


def _by_acceptance_rules(record: Record) -> Iterator[_Judged]:
    """The limits that the spec itself sets."""
    table = record.manifest.spec.get("gate") or {}
    if not table.get("rule") and not table.get("block"):
        return
    from xaudit.verdicts.gate.gate import gate  # it brings in the statistics, which load slowly

    for check in gate(record).checks:
        if check.asked and check.has_limit:
            outcome = _OF_GATE_OUTCOME.get(check.outcome, "unknown")
            about = name_of(record, check.model, check.cohort) or "the audit"
            text = f"{check.name}: {check.detail}"
            yield _Judged(Statement(outcome, about, "Acceptance", text), check.finding)


def _other_crashes(record: Record, quoted: Sequence[Finding]) -> Iterator[Statement]:
    """Those whose reason no statement gives."""
    for finding in record.findings:
        if finding.status == "error" and not any(_same_crash(finding, other) for other in quoted):
            about = name_of(record, finding.model, finding.cohort)
            yield Statement("unknown", about, "Error", f"{finding.metric}: {finding.reason}.")


def _same_crash(finding: Finding, other: Finding) -> bool:
    """An explainer that crashes leaves the same finding under several measures."""
    if "explainer" in finding.where:
        return finding.replace(metric=other.metric) == other
    return finding == other


def _headline(record: Record, judged: Sequence[Statement]) -> str:
    sentences = []
    serious = [flag for flag in record.flags if flag.severity == "high" and not flag.acknowledged]
    if serious:
        warnings = counted(len(serious), "serious warning")
        sentences.append(f"Do not rely on these figures before resolving {warnings}.")
    if record.crashed:
        sentences.append("The audit is incomplete, because a check crashed.")
    for about in dict.fromkeys(statement.about for statement in judged):
        statements = [statement for statement in judged if statement.about == about]
        sentences.append(f"'{about}' {_tally(statements)}.")
    return " ".join(sentences)


def _tally(statements: Sequence[Statement]) -> str:
    """Such as "fails on calibration; holds up in 2 of 4 checks; 1 unsettled"."""
    counts = Counter(statement.outcome for statement in statements)
    failed = [statement.topic.lower() for statement in statements if statement.outcome == "fails"]
    parts = []
    if failed:
        parts.append(f"fails on {_joined(list(dict.fromkeys(failed)))}")
    parts.append(f"holds up in {counts['holds']} of {counted(len(statements), 'check')}")
    if counts["unknown"]:
        parts.append(f"{counts['unknown']} unsettled")
    return "; ".join(parts)


def _of_claims(claims: Sequence[Verdict]) -> Iterator[Statement]:
    """Only a reproduced claim holds up. Claims that share a verdict and reason share a line."""
    lines: dict[tuple[str, str], list[Verdict]] = {}
    for claim in claims:
        lines.setdefault((claim.verdict, claim.reason), []).append(claim)
    for (verdict, reason), alike in lines.items():
        models = {claim.model or "" for claim in alike}
        yield Statement(
            outcome=_OF_CLAIM_VERDICT.get(verdict, "unknown"),
            about=models.pop() if len(models) == 1 else "several",
            topic=_in_words(verdict).capitalize(),
            text=f"{_claimed(alike)}. {reason}",
        )


def _claimed(claims: Sequence[Verdict]) -> str:
    """One claim as it was stated, or the number of several."""
    if len(claims) > 1:
        return counted(len(claims), "claim")
    (claim,) = claims
    return " ".join(map(str, [claim.metric, *claim.where.values(), claim.stated]))


def _claims_headline(claims: Sequence[Verdict]) -> str:
    tally = Counter(claim.verdict for claim in claims)
    counts = [f"{count} {_in_words(verdict)}" for verdict, count in tally.most_common()]
    return f"Of {counted(len(claims), 'claim')}: {_joined(counts)}."


def _in_words(verdict: str) -> str:
    return verdict.replace("_", " ")


def _joined(words: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    *others, last = words
    if others:
        return f"{', '.join(others)} and {last}"
    return last
