"""Notices a bake that no longer fits its scene, before it is rendered or exported."""

from bpy.types import Scene

from ...errors import MienError, Warn
from ..animation import baked_actions
from ..character.character import Character
from ..common import compat, stored
from ..common.timing import scene_fps
from ..sound import sound_strips

_SPARE_SECONDS = 0.25  # A sound may end in this much silence after the face has come to rest.


def require_current(scene: Scene, character: Character, warn: Warn) -> None:
    """Refuse to put out a frame range that would be out of sync, and warn of speech cut short."""
    if fault := baked_actions.rate_fault(scene, character):
        raise MienError(fault)
    end, fps = scene.frame_end + 1, scene_fps(scene)
    for strip in sound_strips.all_in(scene):
        is_speech = sound_strips.is_from_script(strip) or stored.LINE_ANALYSIS.is_on(strip)
        _, first, last = compat.strip_frames(strip)
        if is_speech and not strip.mute and first < end < last - _SPARE_SECONDS * fps:
            warn(f"the frame range cuts off the last {(last - end) / fps:.1f} s of '{strip.name}'")
