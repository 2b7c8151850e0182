"""Plays one action, or none, in place of all that a character plays, and then puts it all back."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from bpy.types import Action, AnimData, FCurve, NlaStrip, Object

from ..character import posing
from ..character.character import Character
from ..common import compat, fcurves, stored
from ..common.access import Animated, changed, required, shape_keys_of
from ..common.usage import stashed_strips

# Each data-block has the action that it is to play, and that action's slot.
Cast = Mapping[Animated, tuple[Action | None, Any]]
_POSE_PATH = re.compile(r'((?:pose\.bones|key_blocks)\[".+?"\])(?:\.(\w+)|\["(.+)"\])')


def owners(character: Character, objects: Sequence[Object]) -> list[Animated]:
    """Return the data-blocks whose animation moves these objects, those of the face first."""
    controls = character.controls.object if character.controls else None
    keys = map(shape_keys_of, (character.face, *objects))
    every = dict.fromkeys([controls, *keys, character.armature, *objects])
    return [owner for owner in every if owner]


def players(owner: Animated) -> list[AnimData | NlaStrip]:
    """Return whatever plays an action on this data-block: itself, and its unmuted strips."""
    if (animation := owner.animation_data) is None:
        return []
    tracks = (track for track in animation.nla_tracks if animation.use_nla and not track.mute)
    strips = [strip for track in tracks for strip in track.strips if not strip.mute]
    every: list[AnimData | NlaStrip] = [animation, *strips]
    return [player for player in every if player.action]


def came_with(action: Action | None, owner: Animated) -> bool:
    """Say whether an action is one of the clips that an importer has left on a data-block."""
    if action is None or stored.BAKE.is_on(action):
        return False
    stashed = (strip.action for _, strip in stashed_strips(owner.animation_data))
    return stored.IMPORTED.is_on(action) or action in stashed


@contextmanager
def playing_only(character: Character, objects: Sequence[Object], cast: Cast) -> Iterator[None]:
    """Have only `cast` play. Keys and bones that moved go to rest, and the others stay as set."""
    with ExitStack() as undoing:
        undoing.enter_context(posing.kept_pose(character, objects))
        for owner in owners(character, objects):
            playing = players(owner)
            if not playing and owner not in cast:
                continue
            moved = [
                curve
                for player in playing
                for is_clip in [came_with(player.action, owner)]
                for curve in compat.played_curves(player)
                if is_clip or varies(curve)
            ]
            if owner.animation_data is None:
                undoing.callback(owner.animation_data_clear)
            undoing.enter_context(_assigned(owner, *cast.get(owner, (None, None))))
            for curve in moved:
                _reset(owner, curve)
        yield


@contextmanager
def _assigned(owner: Animated, action: Action | None, slot: Any) -> Iterator[None]:
    animation = required(owner.animation_data_create())
    with changed(animation, use_tweak_mode=False):
        before = compat.assigned(animation)
        try:
            compat.assign(animation, action, slot)
            with changed(
                animation, use_nla=False, action_blend_type="REPLACE", action_influence=1.0
            ):
                yield
        finally:
            compat.assign(animation, *before)


def varies(curve: FCurve) -> bool:
    """Say whether a curve ever changes its value."""
    # A curve that holds one value is a pose that has been keyed, and is part of how it stands.
    return bool(curve.modifiers) or len(set(fcurves.keys_of(curve)[:, 1].tolist())) > 1


def _reset(owner: Animated, curve: FCurve) -> None:
    """Put what a curve animates at rest. An object has no rest, and stays where it is."""
    if (found := _POSE_PATH.fullmatch(curve.data_path)) is None:
        return
    with suppress(ValueError, KeyError):  # The bone, key or property has gone.
        holder: Any = owner.path_resolve(found[1])
        if name := found[2]:
            about = holder.bl_rna.properties[name]
            if getattr(about, "is_array", False):
                getattr(holder, name)[curve.array_index] = about.default_array[curve.array_index]
            elif name == "value":
                holder.value = 0.0
        elif stored.CONTROLS.is_on(owner):
            holder[found[3]] = holder.id_properties_ui(found[3]).as_dict()["default"]
            owner.update_tag()
