"""The errors that users see, and help with wording them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy; the command exits with 2."""


class ModelError(InputError):
    """A user's model or explainer misbehaved.

    Its own exception can quote patient data, so only `problem` may enter a record.
    """

    def __init__(self, problem: str, cause: BaseException | None = None) -> None:
        if cause is None:
            self.problem = problem
            super().__init__(problem)
        else:
            self.problem = f"{problem} ({type(cause).__name__})"
            super().__init__(f"{self.problem}: {cause}")


class NeedsConsent(InputError):
    """A model's file could run code. The message says why, and follows the file's name."""


class UnknownClasses(InputError):
    """Neither a model nor its spec says which class each output is."""


class UnknownSize(InputError):
    """Scans differ in size, and neither a model nor its spec says which it takes."""


class ReferenceMismatch(InputError):
    """A model's scores are not its vendor's. `image` holds the keys that cure that, if any do."""

    def __init__(self, message: str, image: dict[str, object] | None = None) -> None:
        super().__init__(message)
        self.image = image


class RemoteError(Exception):
    """A model in another process, or on a server, has failed. The message is its own."""


class UnknownGeometry(Exception):
    """Nobody can say where a scan's pixels lie in a model's input, so no region can follow them."""


@contextmanager
def about_model(name: str) -> Iterator[None]:
    """Name the model in any InputError from this block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Model '{name}': {error}") from error
    except SystemExit as error:  # which would end the audit as if it had succeeded
        raise InputError(f"Model '{name}': its code called sys.exit({error.code!r}).") from error


def listing(names: Iterable[object], most: int = 12) -> str:
    """The first few names, quoted, and a count of the rest."""
    quoted = [f"'{name}'" for name in names]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that points from a mistyped name to the right one."""
    by_folded = {choice.casefold(): choice for choice in known}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    return f"Choose from {listing(by_folded.values())}."
