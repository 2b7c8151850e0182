"""A character's emotion list, which is stored as timeline markers named such as `joy 80%`.

So the list and the timeline cannot disagree, and markers move, copy and delete as usual.
"""

import re
from typing import NamedTuple

from bpy.types import Object, Scene, TimelineMarker

from ...errors import MienError
from ...model.emotions import EMOTIONS, canonical_name, emotion_name
from ..character import identity
from . import owner_tags

PHASES = {"onset": "in", "hold": "hold", "release": "out"}
MAX_FRAMES = 999_999
_PHASES = "".join(rf"(?: +{word} +(\d{{1,6}}))?" for word in PHASES.values())
_NAME = re.compile(rf"\s*([A-Za-z]+) *(\d{{1,3}}) *%{_PHASES}{owner_tags.PATTERN}\s*")


class Entry(NamedTuple):
    emotion: str
    intensity: float
    number: int = 1  # This says which of the scene's characters has it.
    owner: str = ""  # This name is only for the reader.
    # These are frames. None leaves a phase as long as the emotion and the personality have it.
    onset: int | None = None
    hold: int | None = None
    release: int | None = None

    @property
    def label(self) -> str:
        lengths = ((word, getattr(self, name)) for name, word in PHASES.items())
        phases = "".join(f" {word} {frames}" for word, frames in lengths if frames is not None)
        return (
            f"{self.emotion} {self.intensity:.0%}{phases}{owner_tags.tag(self.number, self.owner)}"
        )


def entry_of(marker: TimelineMarker) -> Entry | None:
    found = _NAME.fullmatch(marker.name)
    if not found or canonical_name(found[1]) not in EMOTIONS or int(found[2]) > 100:
        return None
    phases = (None if frames is None else int(frames) for frames in found.groups()[2:5])
    return Entry(
        canonical_name(found[1]), int(found[2]) / 100, int(found[6] or 1), found[7] or "", *phases
    )


def listed(scene: Scene, face: Object) -> list[tuple[TimelineMarker, Entry]]:
    entries = [(marker, entry) for marker in scene.timeline_markers if (entry := entry_of(marker))]
    number = identity.find(scene, face).number if entries else 0
    rows = [(marker, entry) for marker, entry in entries if entry.number == number]
    return sorted(rows, key=lambda row: row[0].frame)


def require_intensity(intensity: float) -> None:
    if not 0 <= intensity <= 1:
        raise MienError(f"an emotion's intensity must be between 0 and 1, not {intensity:g}")


def add(
    scene: Scene, face: Object, emotion: str, intensity: float, frame: int, **phases: int | None
) -> TimelineMarker:
    require_intensity(intensity)
    for name, frames in phases.items():
        if frames is not None and not 0 <= frames <= MAX_FRAMES:
            raise MienError(
                f"an emotion's {name} must be between 0 and {MAX_FRAMES:,} frames, not {frames}"
            )
    whole = {name: None if frames is None else round(frames) for name, frames in phases.items()}
    felt = emotion_name(emotion)
    number, owner = owner_tags.owner(scene, face)
    entry = Entry(felt, intensity, number, owner, **whole)
    return scene.timeline_markers.new(entry.label, frame=frame)
