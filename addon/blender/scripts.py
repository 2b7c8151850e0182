"""Reading scripts and other performances inside Blender, and giving them their events."""

import re
from pathlib import Path

import bpy
from bpy.types import Object, Scene

from ..behaviour import listening
from ..face.events import Event
from ..face.sound import Voice
from ..formats.surroundings import Surroundings
from . import direction
from .decoding import decode
from .user_library import library


def surroundings(face: Object | None = None) -> Surroundings:
    """With the character's own voice. A text's files are beside the .blend."""
    own = getattr(face, "mien_speech", None)
    voice = Voice(own.language, own.voice, own.rate, own.pitch) if own else Voice()
    return Surroundings(library(), listening.spoken, decode, Path(bpy.data.filepath).parent, voice)


def marker_events(scene: Scene, start: int) -> list[Event]:
    """From markers named such as `choice=2`. An earlier one holds from the start."""
    markers = sorted(scene.timeline_markers, key=lambda marker: marker.frame)
    return [
        Event(
            found[1].strip(),
            found[2].strip(),
            max(marker.frame - start, 0) / direction.scene_fps(scene),
        )
        for marker in markers
        if (found := re.fullmatch(r"([^=]+)=([^=]+)", marker.name))
    ]
