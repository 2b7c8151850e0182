"""Notices a bake that no longer fits its scene, before it is rendered or exported."""

import math
from collections.abc import Iterator

from bpy.types import Action, Scene

from ..character.character import Character
from ..common import compat, stored
from ..common.timing import scene_fps
from . import bake_records, baked_actions
from .audio import sound_strips

_SPARE_SECONDS = 0.25  # A sound may end in this much silence after the face has come to rest.


def rate_warning(scene: Scene, action: Action | None) -> str | None:
    record, fps = bake_records.record_of(action), scene_fps(scene)
    if action is None or record is None or math.isclose(record.fps or fps, fps, rel_tol=1e-4):
        return None
    return (
        f"'{action.name}' was baked at {record.fps:.4g} frames a second, and the scene now runs at "
        f"{fps:.4g}, so it plays at the wrong speed and out of step with its sound; bake again"
    )


def playing_rate_warning(scene: Scene, character: Character) -> str | None:
    return rate_warning(scene, baked_actions.playing_bake(character))


def output_warnings(scene: Scene, character: Character) -> Iterator[str]:
    """Yield what would spoil a video or a clip of the scene's frame range."""
    if message := playing_rate_warning(scene, character):
        yield message
    end, fps = scene.frame_end + 1, scene_fps(scene)
    for strip in sound_strips.all_in(scene):
        is_speech = sound_strips.is_from_script(strip) or stored.LINE_ANALYSIS.is_on(strip)
        _, first, last = compat.strip_frames(strip)
        if is_speech and not strip.mute and first < end < last - _SPARE_SECONDS * fps:
            yield f"the frame range cuts off the last {(last - end) / fps:.1f} s of '{strip.name}'"
