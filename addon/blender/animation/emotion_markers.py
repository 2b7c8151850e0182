"""A character's emotion list, which is stored as timeline markers named such as `joy 80%`.

So the list and the timeline cannot disagree, and markers move, copy and delete as usual.
"""

import re
from typing import NamedTuple

from bpy.types import Object, Scene, TimelineMarker

from ...errors import MienError
from ...model.emotions import EMOTIONS, canonical_name, emotion_name
from ..character.numbering import claim_number, number_of

_NAME = re.compile(r"\s*([A-Za-z]+) *(\d{1,3}) *%(?: *#(\d{1,3}))?\s*")


class Entry(NamedTuple):
    emotion: str
    intensity: float
    number: int = 1  # This says which of the scene's characters has it.

    @property
    def label(self) -> str:
        return f"{self.emotion} {self.intensity:.0%}" + f" #{self.number}" * (self.number != 1)


def entry_of(marker: TimelineMarker) -> Entry | None:
    found = _NAME.fullmatch(marker.name)
    if not found or canonical_name(found[1]) not in EMOTIONS or int(found[2]) > 100:
        return None
    return Entry(canonical_name(found[1]), int(found[2]) / 100, int(found[3] or 1))


def listed(scene: Scene, face: Object) -> list[tuple[TimelineMarker, Entry]]:
    entries = [(marker, entry) for marker in scene.timeline_markers if (entry := entry_of(marker))]
    number = number_of(scene, face) if entries else 0
    own = [(marker, entry) for marker, entry in entries if entry.number == number]
    return sorted(own, key=lambda row: row[0].frame)


def add(scene: Scene, face: Object, emotion: str, intensity: float, frame: int) -> TimelineMarker:
    if not 0 <= intensity <= 1:
        raise MienError(f"an emotion's intensity must be between 0 and 1, not {intensity:g}")
    entry = Entry(emotion_name(emotion), intensity, claim_number(scene, face))
    return scene.timeline_markers.new(entry.label, frame=frame)
