"""Samples the face's clips for a game file: from scripts, from actions, or from the scene."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from bpy.types import Action, Key, Object, Scene, ShapeKey

from ...behaviour.performance import Performance
from ...errors import MienError, Warn
from ...formats.game_formats import REST
from ...jobs import Job, finish, scale_progress
from ...maths import lengths
from ...model.clip import Clip
from ...model.expressions import clip_region
from ...model.motion import Motion, Node
from ...model.persona import nth_seed
from ...model.timeline import Script
from ..animation import bake_records, baked_actions, sampling, solo
from ..bake import baking, stale_bakes
from ..character import control_drivers, posing
from ..character.character import Character
from ..character.skeleton import role_bones
from ..common import drivers
from ..common.access import armature_object, of_class, pose_bones, shape_keys_of
from ..settings import character_settings
from ..shot import soundtrack
from ..shot.scene_performance import PerformOptions, perform_in_scene
from . import own_clips
from .game_options import GameOptions

_BONE_REGIONS = {"head": "head", "neck": "head", "eye.L": "eyes", "eye.R": "eyes", "jaw": "mouth"}


class Sampler:
    """Samples the objects of one export. `standing` is how they are with nothing playing."""

    def __init__(self, scene: Scene, character: Character, objects: Sequence[Object]) -> None:
        self.scene, self.character, self.objects = scene, character, objects
        self.recordings: list[Path] = []  # The clips play these, so no output may replace them.
        with solo.playing_only(character, objects, {}):
            self.standing = finish(self._sample([scene.frame_current]))
            posing.apply_alone(character, Clip.of_pose({}))
            self.neutral = finish(self._sample([scene.frame_current]))

    def _sample(
        self, frames: Sequence[float], prepare: Callable[[int], None] = lambda index: None
    ) -> Job[Motion]:
        return sampling.scene_motion(self.scene, self.objects, frames, prepare)

    def scene_motion(self) -> Job[Motion]:
        return self._sample(range(self.scene.frame_start, self.scene.frame_end + 1))

    def action_motion(self, action: Action) -> Job[Motion]:
        """Return what one action does by itself, over its own frames and at its own rate."""
        character = self.character
        parts = {
            owner: baked_actions.action_and_slot_for(owner, action)
            for owner in solo.owners(character, self.objects)
        }
        cast = {owner: part for owner, part in parts.items() if own_clips.fits(owner, *part)}
        if not cast:
            raise MienError(f"the action '{action.name}' does not animate this character")
        first, last = (round(end) for end in action.frame_range[:])
        with solo.playing_only(character, self.objects, cast):
            posing.apply_alone(character, Clip.of_pose({}))
            with control_drivers.muted(character, own_clips.keys_in(cast)):
                motion = yield from self._sample(range(first, last + 1))
        rate = own_clips.timing_of(self.scene, action).fps
        return replace(motion, times=np.arange(last + 1 - first) / rate)

    def clip_motion(self, clip: Clip, start: int) -> Job[Motion]:
        """Return what a clip would do by itself if it were baked from frame `start`."""
        if not self._has_drivers_or_constraints():
            # Evaluating would change nothing, and for many clips it takes far longer.
            return self._unevaluated(clip)
        targets = [target for target in posing.targets(self.character, clip) if target.in_use]
        motion = yield from self._posed(targets, range(start, start + len(clip.times)))
        return replace(motion, times=clip.times)

    def pose_weights(self, poses: Clip) -> Motion:
        """Return the keys' weights in each pose, with whatever correctives add to them."""
        character = self.character
        targets = [target for target in posing.direct_targets(character, poses) if target.in_use]
        with control_drivers.muted(character, character.keys):
            frames = [self.scene.frame_current] * len(poses.times)
            return finish(self._posed(targets, frames, character.keys))

    def _posed(
        self, targets: list[posing.Target], frames: Sequence[int], zeroed: Collection[str] = ()
    ) -> Job[Motion]:
        def pose(index: int) -> None:
            for target in targets:
                target.set(index)

        with solo.playing_only(self.character, self.objects, {}):
            posing.apply_alone(self.character, Clip.of_pose({}))
            for keys in filter(None, map(shape_keys_of, self.character.keyed)):
                for name in filter(keys.key_blocks.__contains__, zeroed):
                    keys.key_blocks[name].value = 0.0
            return (yield from self._sample(frames, pose))

    def _has_drivers_or_constraints(self) -> bool:
        bones = (bone for obj in self.objects if obj.type == "ARMATURE" for bone in pose_bones(obj))
        has_drivers = any(map(drivers.all_on, solo.owners(self.character, self.objects)))
        return (
            has_drivers
            or any(obj.constraints for obj in self.objects)
            or any(bone.constraints for bone in bones)
        )

    def _unevaluated(self, clip: Clip) -> Motion:
        count = len(clip.times)
        by_keys = {
            shape_keys_of(obj): {
                name: np.repeat(track, count)
                for name, track in self.neutral.weights[obj.name].items()
            }
            for obj in filter(shape_keys_of, self.objects)
        }
        transforms = dict(self.neutral.transforms)
        for target in posing.direct_targets(self.character, clip):
            if isinstance(key := target.holder, ShapeKey):
                if target.owner in by_keys:
                    values = np.clip(target.values, key.slider_min, key.slider_max)
                    by_keys[of_class(target.owner, Key)][key.name] = np.resize(values, count)
            elif target.in_use:
                node = Node(armature_object(target.holder).name, target.holder.name)
                transforms[node] = bases = np.resize(transforms[node], (count, 4, 4))
                if target.turns is None:
                    bases[:, :3, 3] = target.values
                else:
                    bases[:, :3, :3] = target.turns * lengths(bases[0, :3, :3].T)
        weights = {
            obj.name: by_keys[shape_keys_of(obj)] for obj in filter(shape_keys_of, self.objects)
        }
        return Motion(clip.times, weights, transforms)


def sample(
    sampler: Sampler, options: GameOptions, sound_path: Callable[[str], Path], warn: Warn
) -> Job[dict[str, Motion]]:
    """Return each clip by its name, and write its sound."""
    scene, character = sampler.scene, sampler.character
    motions: dict[str, Motion] = {}
    if options.clips is None and (name := _playing_name(sampler, options)):
        stale_bakes.require_current(scene, character, warn)
        soundtrack.of_scene(scene, sound_path(name), face=character.face)
        motions[name] = yield from sampler.scene_motion()
    for count, (name, source) in enumerate((given := options.clips or {}).items()):
        start, share = count / len(given), 0.5 / len(given)
        if isinstance(source, Script):
            take = perform_clip(scene, character, [source], options.performance, count, warn)
            source = yield from scale_progress(take, start, share)
        if isinstance(source, Performance):
            for message in baking.missing_channel_warnings(character, source.clip):
                warn(message)
            lines = (heard.line for timeline in source.timelines for heard in timeline.sounds)
            sampler.recordings += [line.file for line in lines if line.file]
            first = options.performance.start_in(scene)
            soundtrack.of_performance(scene, character.face, source, first, sound_path(name))
            job = sampler.clip_motion(source.clip, first)
        else:
            job = sampler.action_motion(source)
        motions[name] = yield from scale_progress(job, start + share, share)
    if options.regions is not None:
        motions = {name: _limited(sampler, clip, options.regions) for name, clip in motions.items()}
    if options.additive and motions:
        motions[REST] = _limited(sampler, next(iter(motions.values())), ())
    return motions


def perform_clip(
    scene: Scene,
    character: Character,
    scripts: list[Script],
    options: PerformOptions,
    count: int,
    warn: Warn,
) -> Job[Performance]:
    seed = character_settings(character.face).seed if options.seed is None else options.seed
    inputs = options.inputs.only_named({name for script in scripts for name in script.listens_to})
    options = replace(options, seed=nth_seed(seed, count), inputs=inputs)
    return perform_in_scene(scene, character, scripts, options, warn)


def _playing_name(sampler: Sampler, options: GameOptions) -> str | None:
    """Return a name for what the scene plays, unless that is just one of the character's clips."""
    for owner in solo.owners(sampler.character, sampler.objects):
        playing = [player.action for player in solo.players(owner)]
        for action in filter(None, (baked_actions.assigned_bake(owner), *playing)):
            if not (options.own_clips and solo.came_with(action, owner)):
                record = bake_records.record_of(action)
                name = record.name if record and record.action == action.name else action.name
                return f"{name}_2" if options.additive and name == REST else name
    return None


def _limited(sampler: Sampler, motion: Motion, regions: Collection[str]) -> Motion:
    """Put at rest whatever is outside these regions, so that another clip can move it."""
    character, neutral = sampler.character, sampler.neutral
    moving = {name for name, pose in character.keys.items() if clip_region(pose) in regions}
    weights = {
        mesh: {
            name: track if name in moving else np.resize(neutral.weights[mesh][name], len(track))
            for name, track in tracks.items()
        }
        for mesh, tracks in motion.weights.items()
    }
    turned = [
        Node(character.armature.name, name)
        for role, name in role_bones(character.face).items()
        if character.armature and _BONE_REGIONS.get(role) in regions
    ]
    transforms = neutral.transforms | {node: motion.transforms[node] for node in turned}
    return Motion(motion.times, weights, transforms)
