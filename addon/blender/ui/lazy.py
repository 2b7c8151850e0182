"""Imports the code that does the work when it is first used, so that Blender starts quickly.

A type checker reads the imports below as they stand. At run time they are only a table.
"""

import ast
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ...audio import models
    from ...audio.speech import espeak, synthesis
    from ...behaviour import affect, line_acting
    from ...behaviour.mood_face import blend_emotions
    from ...behaviour.shot import mix_still_pose
    from ...formats import fap, key_mapping, landmarks, readers, speech_files
    from ...formats.files import read_text
    from ...formats.json_documents import write_document
    from ...formats.key_mapping import meaning_text, parse_meaning
    from ...formats.output_files import atomic_output
    from ...formats.video_files import MovieStrip
    from ...live.sdl import Devices
    from ...maths import Floats
    from ...model import sheet_poses
    from ...model.cleanup import Cleanup
    from ...model.clip import Clip
    from ...model.control_layout import INFLUENCES
    from ...model.faps import FAPS
    from ...model.presets import EXPRESSIONS
    from ...model.timeline import IDLE_LIFE, Script
    from ...model.units import SHAPES
    from ...rigging.anatomy.sketch import sketch
    from ...rigging.detection import MIN_CONFIDENCE, NoFaceError
    from ...rigging.detection.clicks import checked
    from .. import upgrade
    from ..animation import baked_actions
    from ..bake import baking, flatten, played_channels, stale_bakes
    from ..bake.baking import SHOT, BakeOptions
    from ..character import copies, hand_layer, identity, key_discovery, overrides, posing
    from ..character.character import Character, require_editable, require_supported
    from ..character.controls import Controls
    from ..character.dead_channels import dead_channels
    from ..character.key_discovery import key_names
    from ..character.rig_data import RigData
    from ..character.rig_tracking import STALE, current_rig
    from ..character.skeleton import choose_bones, role_bones
    from ..character.style import style_of
    from ..common import compat, materials, selection, stored
    from ..common.access import mesh_of
    from ..common.meshes import key_blocks
    from ..common.user_library import library
    from ..io import game_files, importers, vrm_source
    from ..io.game_files import Exported
    from ..io.game_options import GameOptions
    from ..live import stream
    from ..live.session import LiveSession
    from ..render import camera_lights, contact_sheet, frames, solid_textures, thumbnails, video
    from ..render.temp_scene import RenderSettings
    from ..rig import (
        build,
        check,
        control_rig,
        correctives,
        following_keys,
        key_matching,
        landmark_empties,
        mapping,
        part_groups,
        parts,
        portrait_mesh,
        portrait_rig,
        region_groups,
        remove,
        sculpting,
        wrinkles,
    )
    from ..rig.head_finding import find_head
    from ..rig.mapping import users_key_names
    from ..shot import (
        dialogue_strips,
        kept_scripts,
        line_markers,
        markers,
        mood_curves,
        new_lines,
        scene_inputs,
        script_context,
    )
    from ..shot.record import ShotRecord
    from ..shot.scene_performance import PerformOptions
    from ..shot.script_context import read_context
    from ..sound import decoding, sound_strips
    from .overlays import drawing, overlay_layout, pad_overlay, plot
    from .overlays.discs import CIRCLE
else:

    def __getattr__(name: str) -> Any:
        if name.startswith("_") or (source := _sources().get(name)) is None:
            raise AttributeError(name)
        module = __import__(source.module or "", globals(), fromlist=[name], level=source.level)
        return globals().setdefault(name, getattr(module, name))


@cache
def _sources() -> dict[str, ast.ImportFrom]:
    nodes = ast.walk(ast.parse(Path(__file__).read_bytes()))
    imports = (node for node in nodes if isinstance(node, ast.ImportFrom))
    return {alias.name: node for node in imports for alias in node.names}
