"""Keys for whom or what a character looks at, stored as markers named such as `look at Anna`."""

import re

from bpy.types import Object, Scene, TimelineMarker

from ..character import identity
from . import owner_tags

_AHEAD = "look ahead"
_NAME = re.compile(rf"\s*(?:look at +(.+?)|{_AHEAD}){owner_tags.PATTERN}\s*")


def listed(scene: Scene, face: Object) -> list[tuple[TimelineMarker, str | None]]:
    """Return the character's markers in the order of time, each with its target's label."""
    markers = sorted(scene.timeline_markers, key=lambda marker: marker.frame)
    found = [(marker, parts) for marker in markers if (parts := _NAME.fullmatch(marker.name))]
    number = identity.find(scene, face).number if found else 0
    return [(marker, parts[1]) for marker, parts in found if int(parts[2] or 1) == number]


def add(scene: Scene, face: Object, target: Object | None, frame: int) -> None:
    """Key the look on this frame, in place of any key that is there."""
    tag = owner_tags.tag(*owner_tags.owner(scene, face))
    for marker, _ in listed(scene, face):
        if marker.frame == frame:
            scene.timeline_markers.remove(marker)
    name = f"look at {identity.claim(scene, face).label_for(scene, target)}" if target else _AHEAD
    scene.timeline_markers.new(name + tag, frame=frame)
