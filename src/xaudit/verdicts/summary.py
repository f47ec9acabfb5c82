"""In plain words: what holds up, what does not, and what could not be checked."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product

from xaudit.record.record import Record, Verdict
from xaudit.verdicts.criteria.registry import CRITERIA
from xaudit.verdicts.wording import counted, figure

HEADINGS = {
    "warning": "Warnings",
    "fails": "Does not hold up",
    "holds": "Holds up",
    "unknown": "Could not be checked, or too uncertain to say",
}
SEVERITIES = {"high": "Serious", "medium": "Caution", "low": "Note"}


@dataclass(frozen=True)
class Statement:
    outcome: str  # a key of HEADINGS
    about: str  # the model or cohort
    topic: str
    text: str

    def __str__(self) -> str:
        return f"{', '.join(filter(None, [self.about, self.topic.lower()]))}: {self.text}"


@dataclass(frozen=True)
class Summary:
    headline: str
    description: str | None
    statements: list[Statement]

    def sections(self) -> Iterator[tuple[str, str, list[Statement]]]:
        for outcome, heading in HEADINGS.items():
            if statements := [each for each in self.statements if each.outcome == outcome]:
                yield outcome, heading, statements

    def __str__(self) -> str:
        lines = [self.headline]
        for _, heading, statements in self.sections():
            lines += ["", heading, *(f" - {statement}" for statement in statements)]
        return "\n".join(lines)


def name_of(record: Record, model: str | None, cohort: str | None) -> str:
    """A model, with its cohort where the run has several."""
    several = len(record.results.cohorts) > 1
    return " on ".join(filter(None, [model, cohort if several else None]))


def summarise(record: Record) -> Summary:
    statements = [*_warnings(record)]
    if record.results.claims:
        return _of_claims(record, statements)
    for model, cohort in product(record.results.models, record.results.cohorts):
        select = partial(record.select, model=model, cohort=cohort)
        statements += [
            Statement(outcome, name_of(record, model, cohort), criterion.topic, text)
            for criterion in CRITERIA
            for outcome, text in criterion.judge(select)
        ]
    statements += _acceptance(record)
    statements += _crashes(record, statements)
    return Summary(
        _headline(record, statements), record.manifest.spec.get("description"), statements
    )


def _acceptance(record: Record) -> Iterator[Statement]:
    """The limits that the spec itself sets."""
    if not any(record.manifest.spec.get("gate", {}).get(key) for key in ("rule", "block")):
        return
    from xaudit.verdicts.gate.gate import gate

    for each in gate(record).checks:
        if each.asked and each.has_limit:
            outcome = {"pass": "holds", "fail": "fails"}.get(each.outcome, "unknown")
            yield Statement(
                outcome,
                name_of(record, each.model, each.cohort) or "the audit",
                "Acceptance",
                f"{each.name}: {each.detail}",
            )


def _of_claims(record: Record, statements: list[Statement]) -> Summary:
    """Only a reproduced claim holds up. Claims that share a reason share a line."""
    outcomes = {"impossible": "fails", "contradicted": "fails", "reproduced": "holds"}
    lines: dict[tuple[str, str], list[Verdict]] = {}
    for claim in record.results.claims:
        lines.setdefault((claim.verdict, claim.reason), []).append(claim)
    for (verdict, reason), claims in lines.items():
        first, models = claims[0], {each.model or "" for each in claims}
        what = (
            " ".join(map(str, [first.metric, *first.where.values(), first.stated]))
            if len(claims) == 1
            else counted(len(claims), "claim")
        )
        about, topic = (
            models.pop() if len(models) == 1 else "several",
            verdict.replace("_", " ").capitalize(),
        )
        statements.append(
            Statement(outcomes.get(verdict, "unknown"), about, topic, f"{what}. {reason}")
        )
    tally = Counter(each.verdict.replace("_", " ") for each in record.results.claims)
    counts = _joined([f"{count} {verdict}" for verdict, count in tally.most_common()])
    return Summary(
        f"Of {counted(tally.total(), 'claim')}: {counts}.",
        record.manifest.spec.get("description"),
        statements,
    )


def _warnings(record: Record) -> Iterator[Statement]:
    for flag in record.flags:
        if flag.severity != "low":
            topic = "Acknowledged" if flag.acknowledged else SEVERITIES[flag.severity]
            reason = f" Reason given: {flag.acknowledged}" if flag.acknowledged else ""
            yield Statement(
                "warning", name_of(record, flag.model, flag.cohort), topic, flag.message + reason
            )
    for found in record.select("auroc_inflation", rerun=...):
        if found.low is not None and found.low > 0:
            text = f"Splitting by row, not by subject, would raise the AUROC by {figure(found)}."
            yield Statement("warning", name_of(record, found.model, found.cohort), "Caution", text)


def _crashes(record: Record, said: list[Statement]) -> list[Statement]:
    """Crashed checks that no criterion has mentioned."""
    statements = []
    for found in record.findings:
        about = name_of(record, found.model, found.cohort)
        told = (each.text.lower() for each in said if each.about == about)
        if found.status == "error" and not any(str(found.reason).lower() in text for text in told):
            statements.append(
                Statement("unknown", about, "Error", f"{found.metric}: {found.reason}.")
            )
    return statements


def _joined(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _headline(record: Record, statements: list[Statement]) -> str:
    sentences = []
    if serious := sum(each.topic == SEVERITIES["high"] for each in statements):
        sentences.append(
            f"Do not rely on these figures before resolving {counted(serious, 'serious warning')}."
        )
    if record.crashed:
        sentences.append("The audit is incomplete, because a check crashed.")
    tallies: dict[str, dict[str, list[str]]] = {}
    for each in statements:
        if each.outcome != "warning" and each.topic != "Error":
            tallies.setdefault(each.about, {}).setdefault(each.outcome, []).append(
                each.topic.lower()
            )
    for about, tally in tallies.items():
        total = sum(map(len, tally.values()))
        parts = [f"holds up in {len(tally.get('holds', []))} of {counted(total, 'check')}"]
        if failed := dict.fromkeys(tally.get("fails", [])):
            parts.insert(0, f"fails on {_joined(list(failed))}")
        if unknown := len(tally.get("unknown", [])):
            parts.append(f"{unknown} unsettled")
        sentences.append(f"'{about}' {'; '.join(parts)}.")
    return " ".join(sentences)
