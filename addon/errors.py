"""The one error that bad input raises, and the wording that goes with it."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from os import PathLike

Source = str | PathLike[str] | None
Warn = Callable[[str], None]


def located(cause: str, source: Source = None, line: int | None = None) -> str:
    """Prefix a message with `file:line:`, as far as they are known."""
    place = ":".join(str(part) for part in (source, line) if part is not None)
    return f"{place}: {cause}" if place else cause


class MienError(Exception):
    """Something that the user can put right. Nothing has been changed when it is raised."""

    def __init__(self, cause: str, source: Source = None, line: int | None = None) -> None:
        super().__init__(located(cause, source, line))
        self.cause = cause
        self.source = source
        self.line = line


class BadEntry(MienError):
    """A fault in one entry of a document.

    It carries a piece of the document's text, by which its line is found.
    """

    def __init__(self, cause: str, token: str, skipped: int = 0) -> None:
        super().__init__(cause)
        self.token, self.skipped = token, skipped


class MienWarning(UserWarning):
    """The work was done, but not all of it, or not quite as asked."""


def capitalised(message: str) -> str:
    """Capitalise the first letter. Unlike `str.capitalize`, this leaves the names in it alone."""
    return message[:1].upper() + message[1:]


def quoted(text: object) -> str:
    """Return a user's text, short enough for a one-line message."""
    shown = str(text)
    return repr(shown if len(shown) <= 40 else shown[:40] + "...")


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is no known `kind`, and offer the nearest or else the choices."""
    spellings = {choice.lower(): choice for choice in known}
    nearest = get_close_matches(name[:80].lower(), spellings, n=1)
    if nearest:
        return f"unknown {kind} {quoted(name)}; did you mean '{spellings[nearest[0]]}'?"
    choices = list(spellings.values())
    listed = ", ".join(choices[:16]) + (", ..." if len(choices) > 16 else "")
    return f"unknown {kind} {quoted(name)}; choose from {listed}"


def from_system(error: OSError) -> MienError:
    """Word a failure such as a full disk, which can strike anywhere, as bad input is worded."""
    return MienError(error.strerror or str(error), error.filename)


def first_few(names: Iterable[str], limit: int = 12) -> str:
    """List names in a message, without letting hundreds of them swamp it."""
    listed = list(names)
    return ", ".join(listed[:limit]) + f" and {len(listed) - limit} more" * (len(listed) > limit)


def operator_cause(error: Exception) -> str:
    """Return why one of Blender's operators failed, without the traceback that it may include."""
    lines = str(error).strip().removeprefix("Error: ").splitlines()
    return next((line for line in reversed(lines) if not line.startswith("Location")), "")
