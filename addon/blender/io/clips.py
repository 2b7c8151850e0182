"""Gathers the clips of a game file: from scripts, from actions, or from what the scene plays."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...behaviour.performance import Performance
from ...errors import Warn
from ...formats.output_files import file_safe
from ...jobs import Job, scale_progress
from ...maths import Floats
from ...model.expressions import clip_region, require_clip_regions
from ...model.motion import Motion
from ...model.persona import nth_seed
from ...model.timeline import Script
from ..animation import bake, bake_records, sampling, stale_bakes
from ..animation.audio import soundtrack
from ..animation.scene_performance import PerformOptions, perform_in_scene
from ..character.character import Character
from ..character.skeleton import role_bones
from ..common import compat, meshes, stored
from ..common.access import armature_data, pose_bones, shape_keys_of
from ..settings import character_settings

REST = "rest"
_BONE_REGIONS = {"head": "head", "neck": "head", "eye.L": "eyes", "eye.R": "eyes", "jaw": "mouth"}


@dataclass(frozen=True)
class GameOptions:
    profile: str = "used"
    clamp: bool = False
    # None stands for the scene's animation.
    clips: Mapping[str, Action | Script | Performance] | None = None
    # This applies to the clips that are scripts.
    performance: PerformOptions = field(default_factory=PerformOptions)
    own_clips: bool = False  # The character's own actions, such as a walk, go along too.
    regions: Collection[str] | None = None
    additive: bool = False
    animation_only: bool = False
    small: bool = False
    engine: str = "any"
    others: Collection[Object] = ()  # These go along, though they are no part of the character.


@dataclass
class Clips:
    face: list[Motion] = field(default_factory=list)
    own: list[Motion] = field(default_factory=list)
    recordings: list[Path] = field(default_factory=list)  # No output may replace these.


def gather(
    scene: Scene, character: Character, options: GameOptions, stem: Path, warn: Warn
) -> Job[Clips]:
    """Sample each clip, and write its sound as `stem.clip.wav`."""
    require_clip_regions(options.regions or ())
    clips = Clips()
    yield from scale_progress(_face_clips(scene, character, options, stem, clips, warn), 0.0, 0.8)
    if options.regions is not None:
        clips.face = [_limited(character, motion, options.regions) for motion in clips.face]
    if options.additive and clips.face:
        clips.face.append(replace(_limited(character, clips.face[0], ()), name=REST))
    names = {motion.name for motion in clips.face}
    own = _own_actions(character) if options.own_clips and not options.animation_only else []
    for count, action in enumerate(own):
        name = _clip_name(character, action)
        if name not in names or options.clips is not None:
            job = sampling.action_motion(scene, character, action)
            motion = yield from scale_progress(job, 0.8 + 0.2 * count / len(own), 0.2 / len(own))
            has_keys = any(own.data_path.startswith("key_") for own in compat.curves_of(action))
            weights = motion.weights if has_keys else {}
            clips.own.append(replace(motion, name=name + "_own" * (name in names), weights=weights))
    return clips


def _face_clips(
    scene: Scene, character: Character, options: GameOptions, stem: Path, clips: Clips, warn: Warn
) -> Job[None]:
    def sound_path(name: str) -> Path:
        return stem.with_name(f"{stem.name}.{file_safe(name)}.wav")

    name = sampling.playing_name(character) if options.clips is None else None
    # An importer leaves one of the character's own clips playing, which is written as itself.
    stashed = _stashed_actions(character) if options.own_clips else ()
    if name and name not in (action.name for action in stashed):
        for message in stale_bakes.output_warnings(scene, character):
            warn(message)
        soundtrack.of_scene(scene, sound_path(name))
        frames = range(scene.frame_start, scene.frame_end + 1)
        motion = yield from sampling.scene_motion(scene, character, frames)
        clips.face.append(replace(motion, name=name))
    for count, (name, source) in enumerate((given := options.clips or {}).items()):
        start, share = count / len(given), 0.5 / len(given)
        if isinstance(source, Script):
            take = perform_clip(scene, character, [source], options.performance, count, warn)
            source = yield from scale_progress(take, start, share)
        if isinstance(source, Performance):
            for message in bake.missing_channel_warnings(character, source.clip):
                warn(message)
            first = options.performance.start_in(scene)
            lines = (heard.line for timeline in source.timelines for heard in timeline.sounds)
            clips.recordings += [line.file for line in lines if line.file]
            soundtrack.of_performance(scene, character.face, source, first, sound_path(name))
            job = sampling.clip_motion(scene, character, source.clip, first)
        else:
            if stale := stale_bakes.rate_warning(scene, source):
                warn(stale)
            job = sampling.action_motion(scene, character, source)
        motion = yield from scale_progress(job, start + share, share)
        clips.face.append(replace(motion, name=name))


def perform_clip(
    scene: Scene,
    character: Character,
    scripts: list[Script],
    options: PerformOptions,
    count: int,
    warn: Warn,
) -> Job[Performance]:
    seed = character_settings(character.face).seed if options.seed is None else options.seed
    inputs = options.inputs.only_named({name for own in scripts for name in own.listens_to})
    options = replace(options, seed=nth_seed(seed, count), inputs=inputs)
    return perform_in_scene(scene, character, scripts, options, warn)


def _stashed_actions(character: Character) -> set[Action]:
    holders = (own.animation_data for own in sampling.owners(character) if own.animation_data)
    tracks = (track for holder in holders for track in holder.nla_tracks if track.mute)
    actions = (strip.action for track in tracks for strip in track.strips if strip.action)
    return {action for action in actions if not bake_records.record_of(action)}


def _own_actions(character: Character) -> list[Action]:
    """Return the actions that the character came with, or that were made for its bones."""
    bones = list(pose_bones(character.armature)) if character.armature else []
    paths = {bone.path_from_id() for bone in bones}
    stashed = _stashed_actions(character)

    def is_own(action: Action) -> bool:
        moved = {curve.data_path.rpartition(".")[0] for curve in compat.curves_of(action)}
        is_for_body = bool(moved) and len(moved & paths) > len(moved) / 2
        return action in stashed or is_for_body

    # The controls have a bone named head too, but their actions are no clips of the body's.
    controls = (obj.animation_data for obj in bpy.data.objects if stored.CONTROLS.is_on(obj))
    hand_layers = {own.action for own in controls if own}
    others = (own for own in bpy.data.actions if not (own.asset_data or own in hand_layers))
    return [action for action in others if not bake_records.record_of(action) and is_own(action)]


def _clip_name(character: Character, action: Action) -> str:
    """Return an action's name without what Blender's importers add to a clip's."""
    name = character.armature.name if character.armature else ""
    return action.name.removeprefix(f"{name}|").removesuffix(f"_{name}") if name else action.name


def resting_weights(character: Character, mesh: Object) -> dict[str, float]:
    """Return the keys that hold the character's look: they are set, and nothing animates them."""
    animation = (keys := shape_keys_of(mesh)) and keys.animation_data
    curves = (*compat.played_curves(animation), *animation.drivers) if animation else ()
    animated = {curve.data_path for curve in curves}
    return {
        name: key.value
        for name, key in meshes.key_blocks(mesh).items()
        if key.value and name not in character.keys and key.path_from_id("value") not in animated
    }


def standing_pose(character: Character) -> dict[str, Floats]:
    """Return the pose of the bones that are out of their rest, though nothing animates them."""
    if (armature := character.armature) is None or armature_data(armature).pose_position == "REST":
        return {}
    animation, turned = armature.animation_data, set(character.bones.values())
    strips = [own for track in animation.nla_tracks for own in track.strips] if animation else []
    curves = (curve for own in (animation, *strips) for curve in compat.played_curves(own))
    animated = {curve.data_path.rpartition(".")[0] for curve in curves}
    still = (own for own in pose_bones(armature) if own.path_from_id() not in animated)
    bases = {own.name: np.array(own.matrix_basis) for own in still if own not in turned}
    return {name: own for name, own in bases.items() if not np.allclose(own, np.eye(4), atol=1e-5)}


def _limited(character: Character, motion: Motion, regions: Collection[str]) -> Motion:
    """Put at rest whatever is outside these regions, so that another clip can move it."""
    weights = {}
    for mesh in (mesh for mesh in character.meshes if mesh.name in motion.weights):
        resting = resting_weights(character, mesh)
        weights[mesh.name] = {
            name: own
            if name in character.keys and clip_region(character.keys[name]) in regions
            else np.full(len(own), resting.get(name, 0.0))
            for name, own in motion.weights[mesh.name].items()
        }
    roles = {name: role for role, name in role_bones(character.face).items()}
    bones = {
        name: own
        for name, own in motion.bones.items()
        if _BONE_REGIONS.get(roles.get(name, "")) in regions
    }
    return Motion(motion.times, weights, bones, {}, motion.name)
