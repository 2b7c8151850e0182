"""What readers may use inside Blender: the user's library, speech and Blender's decoders."""

from pathlib import Path

import bpy

from ...audio.speech import synthesis
from ...capture import video
from ...formats.read_context import ReadContext
from ..common.access import current_scene
from ..common.timing import scene_fps
from ..common.user_library import library
from ..sound.decoding import decode_voice


def read_context() -> ReadContext:
    """Return the context. Files that a text names are looked for beside the .blend file."""
    folder = Path(bpy.data.filepath).parent
    speak, fps = synthesis.synthesize_line, scene_fps(current_scene())
    return ReadContext(
        library(), speak, synthesis.check, decode_voice, folder, fps=fps, capture=video.capture
    )
