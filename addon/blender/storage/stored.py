"""Versioned JSON in custom properties, which is how Mien keeps anything in a .blend file."""

import json
from typing import Any

from bpy.types import ID

from ...errors import MienError

_VERSION = 1


def load(owner: ID, name: str) -> dict[str, Any]:
    """Empty if there is no such property."""
    if name not in owner:
        return {}
    try:
        content = json.loads(owner[name])
        is_newer = content.pop("version") > _VERSION
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise MienError(f"the '{name}' property of '{owner.name}' is damaged; delete it") from error
    if is_newer:
        raise MienError(f"'{owner.name}' was saved by a newer Mien; update this one")
    return content


def save(owner: ID, name: str, content: dict[str, Any]) -> None:
    owner[name] = json.dumps({"version": _VERSION, **content})
