"""What readers may use inside Blender: the user's library, speech and Blender's decoders."""

from pathlib import Path

import bpy

from ...audio.speech import espeak, synthesis
from ...formats.read_context import ReadContext
from ..common.user_library import library
from .audio.decoding import decode


def read_context() -> ReadContext:
    """Return the context. Files that a text names are looked for beside the .blend file."""
    folder = Path(bpy.data.filepath).parent
    return ReadContext(library(), synthesis.synthesize_line, espeak.check, decode, folder)
