"""Keys for whom or what a character looks at, stored as markers named such as `look at Anna`."""

import re

from bpy.types import Object, Scene, TimelineMarker

from ..character.numbering import OWNER, claim_number, number_of, owner_name, owner_tag

_AHEAD = "look ahead"
_NAME = re.compile(rf"\s*(?:look at +(.+?)|{_AHEAD}){OWNER}\s*")


def listed(scene: Scene, face: Object) -> list[tuple[TimelineMarker, str | None]]:
    """Return the character's markers in the order of time, each with its object's name."""
    found = [(own, parts) for own in scene.timeline_markers if (parts := _NAME.fullmatch(own.name))]
    number = number_of(scene, face) if found else 0
    own = [(marker, parts[1]) for marker, parts in found if int(parts[2] or 1) == number]
    return sorted(own, key=lambda row: row[0].frame)


def add(scene: Scene, face: Object, target: Object | None, frame: int) -> None:
    """Key the look on this frame, in place of any key that is there."""
    tag = owner_tag(claim_number(scene, face), owner_name(scene, face))
    for marker, _ in listed(scene, face):
        if marker.frame == frame:
            scene.timeline_markers.remove(marker)
    scene.timeline_markers.new((f"look at {target.name}" if target else _AHEAD) + tag, frame=frame)
