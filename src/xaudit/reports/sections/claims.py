"""The sections of a report on claims."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from xaudit.errors import listing
from xaudit.record.record import Record, Verdict
from xaudit.reports.document import EMPTY_CELL, Block, Paragraph, Section, Table
from xaudit.reports.tables import Footnotes, without_empty
from xaudit.verdicts.claims.measures import label_of
from xaudit.verdicts.wording import figure, number

_MEANINGS = {
    "reproduced": "A run on the same data gives the figure, to the digits printed.",
    "consistent": "Nothing here rules the figure out. That is not a verification.",
    "contradicted": "A run on the same data, under the same protocol, rules it out.",
    "impossible": "The statements cannot all be true, under any usual reading or rounding. That "
    "says nothing of intent.",
    "not checkable": "Too little is stated, or no run can speak to it.",
}
_VERDICTS_BY_CAPTION = {
    "Claims that do not hold up.": ("impossible", "contradicted"),
    "Claims that the run reproduces.": ("reproduced",),
    "Consistent claims, which nothing here verifies or rules out.": ("consistent",),
    "Claims that could not be checked.": ("not_checkable",),
}
_QUESTIONS_BY_VERDICT = {
    "impossible": "Which confusion matrix lies behind {}? Were they averaged over folds or runs?",
    "contradicted": "Which code, split and seed gave {}? May we have the prediction for each case?",
}
_STANDING_QUESTIONS = (
    "Was every person wholly in training or wholly in testing, also before augmenting, selecting "
    "or tuning?",
    "Is any input part of the diagnosis, or known only after it?",
    "What are the figures on an external cohort, by sex and age, and how well calibrated are the "
    "risks?",
)
_FIGURES_QUOTED = 3


def claims_sections(record: Record) -> list[Section]:
    numbered_questions: list[Block] = [
        Paragraph(f"{position}. {question}")
        for position, question in enumerate(questions(record), start=1)
    ]
    return [
        Section("claims", "The claims", list(_verdicts(record.results.claims))),
        Section("questions", "Questions to put to the vendor", numbered_questions),
    ]


def questions(record: Record) -> Iterator[str]:
    """What to ask the vendor: first about the refuted claims, then about what was not stated."""
    refuted: dict[tuple[str, str | None], list[str]] = defaultdict(list)
    for claim in record.results.claims:
        if claim.metric == "cases" and claim.verdict == "impossible":
            yield (
                f"Where do the {claim.stated} test cases of {claim.where.get('class')} come from? "
                "Were augmented copies tested?"
            )
        elif claim.verdict in _QUESTIONS_BY_VERDICT:
            refuted[claim.verdict, claim.model].append(f"{_label(claim)} {claim.stated}")
    for (verdict, model), stated in refuted.items():
        quoted = listing(dict.fromkeys(stated), most=_FIGURES_QUOTED)
        figures = f"the figures of {model or 'the model'} ({quoted})"
        yield _QUESTIONS_BY_VERDICT[verdict].format(figures)

    if not record.manifest.spec["test_set"]["counts"]:
        yield "How many test cases were there of each class, and from how many people?"
    if record.flags:
        yield "How were the faults that the run flagged ruled out in your own evaluation?"
    yield from _STANDING_QUESTIONS


def _verdicts(claims: Sequence[Verdict]) -> Iterator[Block]:
    reasons = Footnotes()
    for caption, verdicts in _VERDICTS_BY_CAPTION.items():
        listed = [claim for claim in claims if claim.verdict in verdicts]
        if listed:
            yield _table(caption, listed, reasons)
    yield Table(
        "The reasons.",
        header=["Note", "Reason"],
        rows=[[mark, reason] for reason, mark in reasons.marks.items()],
    )
    yield Table(
        "What the verdicts mean.",
        header=["Verdict", "Meaning"],
        rows=[[verdict, meaning] for verdict, meaning in _MEANINGS.items()],
    )


def _table(caption: str, claims: Sequence[Verdict], reasons: Footnotes) -> Table:
    words = {
        "Model": [claim.model or EMPTY_CELL for claim in claims],
        "Measure": [_label(claim) for claim in claims],
        "Read as": [claim.reading or EMPTY_CELL for claim in claims],
        "Verdict": [
            f"{claim.verdict.replace('_', ' ')} {reasons.mark(claim.reason)}" for claim in claims
        ],
    }
    figures = {
        "Stated": [claim.stated for claim in claims],
        "95% interval at the stated n": [_interval(claim) for claim in claims],
        "The run": [_observed(claim) for claim in claims],
    }
    figures = without_empty(figures)
    columns = without_empty(words) | figures
    return Table(
        caption,
        header=list(columns),
        rows=[list(row) for row in zip(*columns.values(), strict=True)],
        numeric=len(figures),
    )


def _label(claim: Verdict) -> str:
    return ", ".join([label_of(claim.metric), *map(str, claim.where.values())])


def _interval(claim: Verdict) -> str:
    if claim.low is None:
        return EMPTY_CELL
    return f"{number(claim.low)} to {number(claim.high)}"


def _observed(claim: Verdict) -> str:
    if claim.observed is None:
        return EMPTY_CELL
    return figure(claim.observed)
