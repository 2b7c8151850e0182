"""What Mien's JSON files share: a format and version, and errors that name a line."""

import json
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ..errors import MienError, quoted
from .files import read_text, staged

_Parsed = TypeVar("_Parsed")


class BadEntry(MienError):
    """Carries a piece of the file's text, by which its line is found."""

    def __init__(self, cause: str, token: str) -> None:
        super().__init__(cause)
        self.token = token


def read_document(path: Path, parse: Callable[[Any], _Parsed]) -> _Parsed:
    text = read_text(path)
    try:
        return parse(json.loads(text, object_pairs_hook=_without_repeats))
    except json.JSONDecodeError as error:
        raise MienError(f"not valid JSON: {error.msg}", path, error.lineno) from error
    except (RecursionError, ValueError) as error:
        raise MienError("the JSON is nested too deeply, or has too long a number", path) from error
    except BadEntry as error:
        found = re.search(rf"(?<![\w.]){re.escape(error.token)}(?![\w.])", text)
        line = text.count("\n", 0, found.start()) + 1 if found else None
        raise MienError(error.cause, path, line) from error
    except MienError as error:
        raise MienError(error.cause, path) from error


def write_document(path: Path, document: dict[str, Any]) -> None:
    with staged(path) as file:
        file.write_text(json.dumps(document, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def require_format(document: dict[str, Any], name: str, version: int) -> None:
    if document.get("format", name) != name:
        raise BadEntry(f'"format" must be "{name}"', '"format"')
    if document.get("version", version) not in (version, str(version)):
        cause = f"version {quoted(document['version'])} is not one that this Mien reads ({version})"
        raise BadEntry(cause, '"version"')


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise BadEntry(f"{quoted(name)} is given twice", f'"{name}"')
    return dict(pairs)
