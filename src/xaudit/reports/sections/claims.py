"""The sections of a report on claims."""

from collections import defaultdict
from collections.abc import Iterator

from xaudit.errors import listing
from xaudit.record.record import Record, Verdict
from xaudit.reports.document import Block, Paragraph, Section, Table
from xaudit.reports.glossary import label
from xaudit.verdicts.wording import figure, number

_MEANINGS = {
    "reproduced": "A run on the same data gives the figure, to the digits printed.",
    "consistent": "Nothing here rules the figure out. That is not a verification.",
    "contradicted": "A run on the same data, under the same protocol, rules it out.",
    "impossible": "The statements cannot all be true, however they were rounded or cut off. That says "
    "nothing of intent.",
    "not checkable": "Too little is stated, or no run can speak to it.",
}
_ASKED = {
    "impossible": "Which confusion matrix lies behind {}? Were they averaged over folds or runs?",
    "contradicted": "Which code, split and seed gave {}? May we have the prediction for each case?",
}


def sections(record: Record) -> list[Section]:
    return [
        Section("claims", "The claims", list(_claims(record))),
        Section(
            "questions",
            "Questions to put to the vendor",
            [Paragraph(f"{at}. {text}") for at, text in enumerate(questions(record), 1)],
        ),
    ]


def _about(claim: Verdict) -> str:
    return ", ".join([label(claim.metric), *map(str, claim.where.values())])


def _claims(record: Record) -> Iterator[Block]:
    claims, marks = record.results.claims, dict[str, int]()
    columns = {
        "Model": [each.model or "–" for each in claims],
        "Measure": list(map(_about, claims)),
        "Verdict": [
            f"{c.verdict.replace('_', ' ')} [{marks.setdefault(c.reason, len(marks) + 1)}]"
            for c in claims
        ],
        "Stated": [each.stated for each in claims],
        "95% interval at the stated n": [
            "–" if c.low is None else f"{number(c.low)} to {number(c.high)}" for c in claims
        ],
        "The run": [figure(each.observed) if each.observed else "–" for each in claims],
    }
    columns = {name: cells for name, cells in columns.items() if set(cells) != {"–"}}
    rows = list(map(list, zip(*columns.values(), strict=True)))
    yield Table(
        "Each claim and its verdict.",
        list(columns),
        rows,
        len(columns) - list(columns).index("Stated"),
    )
    yield Table(
        "The reasons.",
        ["Note", "Reason"],
        [[f"[{mark}]", reason] for reason, mark in marks.items()],
    )
    yield Table(
        "What the verdicts mean.", ["Verdict", "Meaning"], list(map(list, _MEANINGS.items()))
    )


def questions(record: Record) -> Iterator[str]:
    test_set = record.manifest.spec["test_set"]
    doubted: dict[tuple[str, str | None], list[str]] = defaultdict(list)
    for claim in record.results.claims:
        if claim.metric == "cases" and claim.verdict == "impossible":
            yield (
                f"Where do the {claim.stated} test cases of {claim.where.get('class')} come from? "
                "Were augmented copies tested?"
            )
        elif claim.verdict in _ASKED:
            doubted[claim.verdict, claim.model].append(f"{_about(claim)} {claim.stated}")
    for (verdict, model), stated in doubted.items():
        figures = listing(dict.fromkeys(stated), most=3)
        yield _ASKED[verdict].format(f"the figures of {model or 'the model'} ({figures})")
    if not test_set["counts"]:
        yield "How many test cases were there of each class, and from how many people?"
    if record.flags:
        yield "How were the faults that the run flagged ruled out in your own evaluation?"
    yield (
        "Was every person wholly in training or wholly in testing, also before augmenting, "
        "selecting or tuning?"
    )
    yield "Is any input part of the diagnosis, or known only after it?"
    yield "What are the figures on an external cohort, by sex and age, and how well calibrated are the risks?"
