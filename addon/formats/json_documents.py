"""What Mien's JSON files share: a format and version, and errors that name a line."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from ..errors import BadEntry, MienError, quoted, unknown
from ..migrations import Format, NewerVersionError
from .files import MAX_BYTES, plain_spaces, read_text
from .output_files import atomic_output

_Parsed = TypeVar("_Parsed")
_STRING = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)')


def read_document(
    path: Path, parse: Callable[[Any], _Parsed], max_bytes: int = MAX_BYTES
) -> _Parsed:
    # A name may really hold an odd space, so only what lies between the strings is tidied.
    pieces = _STRING.split(read_text(path, max_bytes))
    pieces[::2] = map(plain_spaces, pieces[::2])
    text = "".join(pieces).rstrip("\x1a \n")
    try:
        return parse(json.loads(text, object_pairs_hook=_without_repeats))
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg}"
        if curly := re.match("[\u201c\u201d\u201e]", text[error.pos :]):
            cause = (
                f'not valid JSON: {curly[0]} is a curly quote; replace it with a straight one (")'
            )
        elif text.startswith(("//", "/*", "#", "```"), error.pos):
            cause = "not valid JSON: it cannot hold a comment or a code fence; delete that line"
        elif not text:
            cause = "this file is empty"
        raise MienError(cause, path, error.lineno) from error
    except (RecursionError, ValueError) as error:
        raise MienError("the JSON is nested too deeply, or has too long a number", path) from error
    except BadEntry as error:
        places = re.finditer(rf"(?<![\w.]){re.escape(error.token)}(?![\w.])", text)
        found = next(islice(places, error.skipped, None), None)
        line = text.count("\n", 0, found.start()) + 1 if found else None
        raise MienError(error.cause, path, line) from error
    except MienError as error:
        raise MienError(error.cause, path) from error


def write_document(path: Path, document: dict[str, Any]) -> None:
    with atomic_output(path) as file:
        file.write_text(json.dumps(document, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def lower_cased(document: Any, parts: Collection[str]) -> dict[str, Any]:
    """Return a document's entries by lower-case names, which must be these or the common ones."""
    if not isinstance(document, dict):
        raise MienError("expected a JSON object")
    known = (*parts, "format", "version", "about")
    for name in document:
        if name.lower() not in known:
            raise BadEntry(unknown("entry", name, known), f'"{name}"')
    return _without_repeats([(name.lower(), value) for name, value in document.items()])


def upgraded(document: Any, format: Format) -> Any:
    """Check a file's format and version, and bring it up to date. No version means the first."""
    if not isinstance(document, dict):
        return document
    header = {name.lower(): value for name, value in document.items()}
    if header.get("format", format.name) != format.name:
        raise BadEntry(f'"format" must be "{format.name}"', '"format"')
    written = header.get("version", 1)
    if not re.fullmatch(r"[1-9]\d{0,8}(\.0)?", str(written)):
        raise BadEntry(f"the version must be a whole number, not {quoted(written)}", '"version"')
    try:
        return format.upgrade(document, int(float(written)), "this file")
    except NewerVersionError as error:
        raise BadEntry(error.cause, '"version"') from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise BadEntry(f"{quoted(name)} is given twice", f'"{name}"')
    return dict(pairs)
