"""A character preset: a persona as JSON."""

from dataclasses import asdict
from typing import Any

from ..errors import MienError
from ..model.persona import Persona, as_persona
from .json_documents import lower_cased, require_format

FORMAT, VERSION = "mien-character", 1
_PARTS = ("traits", "options", "cues", "moods")


def parse(document: Any) -> Persona:
    entries = lower_cased(document, _PARTS)
    require_format(entries, FORMAT, VERSION)
    if not entries.keys() & set(_PARTS):
        raise MienError('expected an object with "traits"')
    return as_persona(*(entries.get(part) for part in _PARTS))


def as_document(persona: Persona) -> dict[str, Any]:
    return {"format": FORMAT, "version": VERSION, **asdict(persona)}
