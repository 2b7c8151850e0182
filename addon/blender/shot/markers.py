"""A character's emotions and looks, which are timeline markers, and so move and copy as usual."""

from typing import TypeVar

from bpy.types import Object, Scene, TimelineMarker

from ...errors import MienError
from ...model.emotions import emotion_name
from ...model.markers import Emotion, Look
from ..character import identity
from ..character.character import Character

_Kind = TypeVar("_Kind", Emotion, Look)


def listed(scene: Scene, face: Object, kind: type[_Kind]) -> dict[TimelineMarker, _Kind]:
    """Return the character's markers of one kind in the order of time, with what each says."""
    markers = sorted(scene.timeline_markers, key=lambda marker: marker.frame)
    found = {marker: entry for marker in markers if (entry := kind.parse(marker.name))}
    number = identity.find(scene, face).number if found else 0
    return {marker: entry for marker, entry in found.items() if entry.number == number}


def add_emotion(scene: Scene, character: Character, entry: Emotion, frame: int) -> None:
    entry.require_valid()
    _add(scene, character, entry.stretched(1)._replace(emotion=emotion_name(entry.emotion)), frame)


def add_look(scene: Scene, character: Character, target: Object | None, frame: int) -> None:
    """Key the look on this frame, in place of any key that is there."""
    label = label_for(scene, character, target)
    for marker in listed(scene, character.face, Look):
        if marker.frame == frame:
            scene.timeline_markers.remove(marker)
    _add(scene, character, Look(label or None), frame)


def label_for(scene: Scene, character: Character, target: Object | None) -> str:
    """Return the name by which the character's looks know an object from now on."""
    if target in (character.face, character.armature or character.face):
        raise MienError(f"'{character.name}' cannot look at itself")
    return identity.claim(scene, character.face).label_for(scene, target) if target else ""


def _add(scene: Scene, character: Character, entry: Emotion | Look, frame: int) -> None:
    owner = character.name if len(Character.all_in(scene)) > 1 else ""
    number = identity.claim(scene, character.face).number
    scene.timeline_markers.new(entry._replace(number=number, owner=owner).label, frame=frame)
