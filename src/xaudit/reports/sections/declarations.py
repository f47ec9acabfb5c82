"""What the model's owner states, such as its intended use."""

from collections.abc import Mapping
from dataclasses import dataclass

from xaudit.errors import InputError, suggest
from xaudit.reports.document import Block, Paragraph, Section, Table

DECLARATIONS_KEY = "declarations"


@dataclass(frozen=True)
class Declarations:
    statements: dict[str, str]
    not_applicable: dict[str, str]  # for each topic that does not apply, the reason

    @staticmethod
    def checked(given: Mapping[str, object], known: list[str]) -> "Declarations":
        """From the content of a declarations file. Blank entries count as absent."""
        statements = dict(given)
        not_applicable = statements.pop("not_applicable", {})
        return Declarations(
            _checked_texts(statements, known), _checked_texts(not_applicable, known)
        )


def _checked_texts(texts: object, known: list[str]) -> dict[str, str]:
    if not isinstance(texts, dict) or not all(isinstance(text, str) for text in texts.values()):
        raise InputError("Each declaration is text, as is each reason under [not_applicable].")
    for key in sorted(texts):
        if key not in known:
            raise InputError(f"There is no declaration `{key}`. {suggest(key, known)}")
    return {key: text for key, text in texts.items() if text.strip()}


def declarations_section(declarations: Declarations) -> Section:
    rows = [
        [key.replace("_", " ").capitalize(), text] for key, text in declarations.statements.items()
    ]
    block: Block
    if rows:
        block = Table(
            "What the model's owner states. None of it has been checked.",
            header=["Topic", "Statement"],
            rows=rows,
        )
    else:
        block = Paragraph("Nothing has been declared, not even the intended use.")
    return Section(DECLARATIONS_KEY, "Declarations", [block])
