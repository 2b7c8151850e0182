"""Proposes what a character's own keys show, from their shapes alone."""

from difflib import get_close_matches

import numpy as np

from ...errors import MienError
from ...maths import Floats, lengths
from ...rigging.shapes.key_matching import Match, match
from ..character.character import Character
from ..common import meshes
from .head_finding import find_head
from .mapping import users_key_names

_MIN_TRAVEL, _SAME_NAME = 0.3, 0.85  # The first is in millimetres.


def match_keys(character: Character) -> dict[str, Match]:
    found, keys = find_head(character.face, None, character.keyed), dict[str, Floats]()
    for obj, rows in found.rows.items():
        blocks, to_face = meshes.key_blocks(obj), np.linalg.inv(found.to_local(obj))[:3, :3].T
        for name in users_key_names(obj):
            offsets = keys.setdefault(name, np.zeros_like(found.head.points))
            offsets[rows] = meshes.key_offsets(blocks[name]) @ to_face
    keys = {name: moves for name, moves in keys.items() if lengths(moves).max() > _MIN_TRAVEL}
    on_face = {name: keys[name] for name in users_key_names(found.face) if name in keys}
    if not on_face:
        raise MienError(f"'{found.face.name}' has no keys of its own that move it")
    matches = match(found.head, on_face)
    # Teeth that are a mesh of their own have the face's keys under much the same names.
    stems = {name.rpartition(".")[2]: name for name in on_face}
    for name in keys.keys() - on_face.keys():
        for stem in get_close_matches(name.rpartition(".")[2], stems, 1, _SAME_NAME):
            matches |= {name: matches[stems[stem]]} if stems[stem] in matches else {}
    return matches
