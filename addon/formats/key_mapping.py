"""A mapping of a character's own keys to channels: as a preset file, and as text for one key."""

import re
from pathlib import Path
from typing import Any

from ..errors import BadEntry, MienError, quoted, unknown
from ..migrations import MAPPING
from ..model.channels import Pose, as_pose, scaled, summed
from ..model.key_names import KEY_OF, KeyMap
from ..model.presets import EXPRESSIONS
from ..model.units import SHAPES
from .json_documents import read_document, upgraded

_NAMES = {name.lower(): name for name in (*SHAPES, *KEY_OF, *EXPRESSIONS)}


def parse_meaning(text: str) -> Pose:
    """Read a pose from text such as `AU12_L`, `joy` or `AU06 0.5, AU12`. Empty text means none."""
    poses = []
    for term in filter(None, (part.strip() for part in re.split("[,;+]", text))):
        if not (found := re.fullmatch(r"([A-Za-z]\w*)(?:[\s=:*]+(\d*\.?\d+))?", term)):
            raise MienError(f"expected a channel and perhaps an amount, not {quoted(term)}")
        if (name := _NAMES.get(found[1].lower())) is None:
            raise MienError(unknown("channel", found[1], _NAMES.values()))
        if not 0.05 <= (amount := float(found[2] or 1)) <= 4:
            raise MienError(f"the amount of {name} must be between 0.05 and 4")
        poses.append(scaled(EXPRESSIONS.get(name) or as_pose({name: 1.0}), amount))
    return summed(*poses)


def meaning_text(pose: Pose) -> str:
    return ", ".join(
        name if amount == 1 else f"{name} {amount:.3g}" for name, amount in pose.items()
    )


def read(path: Path) -> KeyMap:
    return read_document(path, parse)


def parse(document: Any) -> KeyMap:
    document = upgraded(document, MAPPING)
    if not isinstance(document, dict) or not isinstance(document.get("keys"), dict):
        raise MienError('expected an object with "keys"')
    mapping = {}
    for key, meaning in document["keys"].items():
        try:
            if not isinstance(meaning, str):
                raise MienError(f"expected text such as 'AU12_L', not {quoted(meaning)}")
            mapping[key] = parse_meaning(meaning)
        except MienError as error:
            raise BadEntry(f"key {quoted(key)}: {error.cause}", f'"{key}"') from error
    return mapping


def as_document(mapping: KeyMap) -> dict[str, Any]:
    keys = {key: meaning_text(pose) for key, pose in mapping.items()}
    return {**MAPPING.header, "keys": keys}
