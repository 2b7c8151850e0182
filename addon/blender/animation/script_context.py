"""Reading scripts and other performances inside Blender, and giving them their events."""

import re
from pathlib import Path

import bpy
from bpy.types import Object, Scene

from ...audio.speech import synthesis
from ...formats.read_context import ReadContext
from ...model.events import Event
from ...model.sound import Voice
from ..common import timing
from ..common.user_library import library
from .audio.decoding import decode


def read_context(face: Object | None = None) -> ReadContext:
    """With the character's own voice. A text's files are beside the .blend."""
    own = getattr(face, "mien_speech", None)
    voice = Voice(own.language, own.voice, own.rate, own.pitch) if own else Voice()
    return ReadContext(
        library(), synthesis.synthesize_line, decode, Path(bpy.data.filepath).parent, voice
    )


def marker_events(scene: Scene, start: int) -> list[Event]:
    """From markers named such as `choice=2`. An earlier one holds from the start."""
    markers = sorted(scene.timeline_markers, key=lambda marker: marker.frame)
    return [
        Event(
            found[1].strip(),
            found[2].strip(),
            max(marker.frame - start, 0) / timing.scene_fps(scene),
        )
        for marker in markers
        if (found := re.fullmatch(r"([^=]+)=([^=]+)", marker.name))
    ]
