"""Notices a bake that no longer fits its shot, and bakes it again."""

from bpy.types import Scene

from ...errors import MienError, Warn
from ...jobs import finish
from .. import settings
from ..animation import bake_records, baked_actions
from ..character.character import Character
from ..common import compat, stored
from ..common.access import required
from ..common.timing import scene_fps
from ..shot.record import ShotRecord
from ..sound import sound_strips
from . import baking

SHORT_SECONDS = 30.0  # A shot this long bakes in about half a second.
_SPARE_SECONDS = 0.25  # A sound may end in this much silence after the face has come to rest.


def is_out_of_sync(scene: Scene, character: Character) -> bool:
    """Say whether the frame rate or a line has changed since the bake."""
    record = bake_records.record_of(baked_actions.playing_bake(character))
    if record and record.sync:
        return record.sync != ShotRecord.of(scene, character).sync
    return baked_actions.rate_fault(scene, character) is not None


def is_stale(scene: Scene, character: Character) -> bool:
    """Say whether anything that the bake was made from has changed."""
    record = bake_records.record_of(baked_actions.playing_bake(character))
    if not (record and record.sync):
        return is_out_of_sync(scene, character)
    shot = ShotRecord.of(scene, character)
    return (record.sync, record.acting) != (shot.sync, shot.acting)


def is_short(scene: Scene) -> bool:
    return scene.frame_end - scene.frame_start <= SHORT_SECONDS * scene_fps(scene)


def is_disposable(character: Character) -> bool:
    """Say whether the bake can be made again with nothing lost: no take, and nothing edited."""
    record = bake_records.record_of(baked_actions.playing_bake(character))
    controls = character.controls
    return bool(
        record and record.sync and controls and not baked_actions.is_edited(controls.object)
    )


def keep(scene: Scene, character: Character) -> None:
    """Take the bake to be up to date as it is."""
    action, shot = required(baked_actions.playing_bake(character)), ShotRecord.of(scene, character)
    current = {"sync": shot.sync, "acting": shot.acting, "fps": scene_fps(scene)}
    stored.BAKE.save(action, stored.BAKE.load(action) | current)


def require_current(scene: Scene, character: Character, warn: Warn) -> None:
    """Bring the lips in step with the sound before anything is put out, or else refuse."""
    if is_out_of_sync(scene, character):
        if is_disposable(character):
            with settings.registered():
                finish(baking.bake_again(scene, character, warn))
        elif fault := baked_actions.rate_fault(scene, character):
            raise MienError(fault)
        else:
            raise MienError(
                f"the lines of '{character.name}' have changed since your edited or flat bake; "
                "press Bake Again, or Keep Bake if you have put it in step yourself"
            )
    end, fps = scene.frame_end + 1, scene_fps(scene)
    for strip in sound_strips.all_in(scene):
        is_speech = sound_strips.is_from_script(strip) or stored.LINE_ANALYSIS.is_on(strip)
        _, first, last = compat.strip_frames(strip)
        if is_speech and not strip.mute and first < end < last - _SPARE_SECONDS * fps:
            warn(f"the frame range cuts off the last {(last - end) / fps:.1f} s of '{strip.name}'")
