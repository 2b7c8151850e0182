"""Works out what goes into a game file, whatever its format: objects, targets, stance and clips."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from bpy.types import Object

from ...errors import Warn
from ...jobs import Job, scale_progress
from ...model import morph_targets
from ...model import motion as motions
from ...model.morph_targets import Targets, weights_of
from ...model.motion import WEIGHTS, KeyedClip, Motion, Stance
from ..character.character import Character
from ..common import meshes, modifiers, stored
from . import face_clips, own_clips, profiles
from .game_options import GameOptions

_UNSEEN_MM = 1.0


@dataclass(frozen=True)
class Content:
    """What goes into a game file. The weights in `stance` and `clips` are those of the targets."""

    character: Character
    objects: list[Object]
    targets: dict[str, Targets]  # These are by the mesh's name.
    leaders: dict[Object, Object]  # A mesh that a modifier ties to another has that one's targets.
    stance: Stance
    clips: list[KeyedClip]

    @property
    def target_count(self) -> int:
        return len({name for chosen in self.targets.values() for name in chosen.morphs})


def with_clips(
    sampler: face_clips.Sampler,
    options: GameOptions,
    holds_look: bool,
    sound_path: Callable[[str], Path],
    warn: Warn,
) -> Job[Content]:
    """Sample the clips, and write the sound of each."""
    scene, character, objects = sampler.scene, sampler.character, [*sampler.objects]
    profile_keys = profiles.keys_in(character, options.profile)
    sampled = yield from scale_progress(
        face_clips.sample(sampler, options, sound_path, warn), 0, 0.8
    )
    standing = sampler.standing
    if profile_keys is not None:
        exact = [standing, *sampled.values()]
        standing, *faces = [profiles.converted(character, clip, profile_keys) for clip in exact]
        sampled = dict(zip(sampled, faces, strict=True))
        off = profiles.millimetres_apart(character, zip(exact, [standing, *faces], strict=True))
        if off > _UNSEEN_MM:
            warn(
                f"in the {options.profile} profile the face is up to {off:.1f} mm from what the "
                "scene shows; the profiles used and all are exact"
            )
    stance = motions.stance_of(standing)
    face = [motions.keyed(name, motion, stance) for name, motion in sampled.items()]
    face = motions.with_same_channels(face, stance, [weights_of(character.face.name)])

    casts, body = own_clips.find(character, objects), []
    wanted = casts if options.own_clips and not options.animation_only else {}
    for count, (name, cast) in enumerate(wanted.items()):
        # What the scene plays may be one of these very actions.
        if name not in sampled or options.clips is not None:
            free = _free_name(name, {*sampled, *casts}) if name in sampled else name
            job = own_clips.read(scene, character, objects, stance, free, cast)
            body.append(
                (yield from scale_progress(job, 0.8 + 0.2 * count / len(casts), 0.2 / len(casts)))
            )

    # Clips without meshes must fit a character that was exported with none of them.
    played = [] if options.animation_only else [*face, *body]
    keys = {obj.name: names for obj in objects if (names := [*meshes.key_blocks(obj)][1:])}
    kept = morph_targets.used_keys(keys, played, stance)
    if profile_keys is not None:
        kept |= profile_keys.keys() | {
            key for cast in casts.values() for key in own_clips.keys_in(cast)
        }
    elif options.profile == "all" or not face or options.animation_only:
        kept = _all_keys(objects, options)
    rules = morph_targets.Rules(
        kept,
        character.keys,
        clamp=options.clamp or options.engine == "unity",
        may_reshape=not options.animation_only,
        holds_look=holds_look,
        plain_names=options.engine == "godot",
    )
    return _content(character, objects, stance, [*face, *body], rules)


def still(
    character: Character, objects: list[Object], pose: Motion, kept: set[str] | None
) -> Content:
    """Return a character without clips, for a format whose readers start every target at 0."""
    rules = morph_targets.Rules(
        kept, character.keys, False, False, holds_look=True, plain_names=False
    )
    return _content(character, objects, motions.stance_of(pose), [], rules)


def as_first_exported(character: Character, options: GameOptions) -> GameOptions:
    """Give clips without meshes the options of the file that the character was opened from."""
    record = stored.IMPORTED.load(character.face).get("export")
    if not (record and options.animation_only):
        return options
    engine = record["engine"] if options.engine == "any" else options.engine
    return replace(options, clamp=options.clamp or record["clamp"], engine=engine)


def _all_keys(objects: list[Object], options: GameOptions) -> set[str]:
    """Return the names of all the objects' keys.

    For clips without meshes, keys that came after an exported character's file are left out.
    """
    records = [
        stored.IMPORTED.load(obj).get("export") if options.animation_only else None
        for obj in objects
    ]
    return {
        name
        for obj, record in zip(objects, records, strict=True)
        for name in (record["keys"] if record else meshes.key_blocks(obj))
    }


def _content(
    character: Character,
    objects: list[Object],
    stance: Stance,
    clips: list[KeyedClip],
    rules: morph_targets.Rules,
) -> Content:
    keyed = [obj for obj in objects if weights_of(obj.name) in stance]
    targets = {
        obj.name: morph_targets.choose(obj.name, muted, clips, stance, rules)
        for obj in keyed
        for muted in [{key.name: key.mute for key in [*meshes.key_blocks(obj).values()][1:]}]
    }
    leaders = {
        obj: leader
        for obj in objects
        if obj not in keyed and (leader := modifiers.leader_of(obj)) in keyed and leader
    }
    led = {obj.name: leader.name for obj, leader in leaders.items()}
    targets |= {mesh: targets[leader] for mesh, leader in led.items()}
    resting = {
        weights_of(mesh): chosen.weights(stance[weights_of(led.get(mesh, mesh))])
        for mesh, chosen in targets.items()
        if chosen.morphs
    }
    resting |= {channel: row for channel, row in stance.items() if channel.path != WEIGHTS}
    clips = [morph_targets.retargeted(clip, targets, led) for clip in clips]
    return Content(
        character, objects, targets, leaders, resting, [clip for clip in clips if clip.curves]
    )


def _free_name(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_own"
    return name
