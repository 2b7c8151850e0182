"""A character preset: a persona as JSON."""

from dataclasses import asdict
from typing import Any

from ..errors import MienError
from ..migrations import CHARACTER_PRESET
from ..model.persona import Persona, as_persona
from .json_documents import lower_cased, upgraded

_PARTS = ("traits", "options", "cues", "moods")


def parse(document: Any) -> Persona:
    document = upgraded(document, CHARACTER_PRESET)
    entries = lower_cased(document, _PARTS)
    if not entries.keys() & set(_PARTS):
        raise MienError('expected an object with "traits"')
    return as_persona(*(entries.get(part) for part in _PARTS))


def as_document(persona: Persona) -> dict[str, Any]:
    return {**CHARACTER_PRESET.header, **asdict(persona)}
