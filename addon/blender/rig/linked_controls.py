"""Keeps a shot playing when the file that its character is linked from gets controls.

That file's drivers then take the place of whatever moved the keys in the shot.
"""

from bpy.types import Object, Scene

from ..animation import baked_actions, control_upgrade
from ..character import control_drivers, hand_layer, overrides
from ..character.character import Character
from ..character.controls import Controls
from ..common import compat, stored
from ..common.access import required, shape_keys_of
from . import control_rig


def take_over(scene: Scene) -> None:
    for character in Character.all_in(scene):
        controls = character.controls
        if not (controls and controls.object.override_library and controls.object.parent):
            continue
        siblings = filter(stored.CONTROLS.is_on, controls.object.parent.children)
        for earlier in [obj for obj in siblings if not overrides.is_linked(obj)]:
            _move_animation(character, earlier, controls)
        keys = required(shape_keys_of(character.face))
        if not baked_actions.playing_bake(character) and (
            player := baked_actions.bake_holder(keys)
        ):
            overrides.make_editable([controls.object])
            control_upgrade.carry_bake(scene, character, controls, player)


def _move_animation(character: Character, earlier: Object, controls: Controls) -> None:
    overrides.make_editable([controls.object])
    compat.copy_animation(
        required(earlier.animation_data),
        required(controls.object.animation_data),
        with_drivers=False,
    )
    wanted = {
        (held.curve_path, held.axis): held.get() for held in hand_layer.settable(Controls(earlier))
    }
    for held in hand_layer.settable(controls):
        held.set(wanted.get((held.curve_path, held.axis), held.get()))
    # Blender has repeated the linked constraints where the shot had its own, and lets none go.
    seen = set()
    for bone, constraint in control_drivers.constraints(character):
        constraint.enabled &= bone not in seen and constraint.target != earlier
        seen |= {bone} if constraint.enabled else set()
    control_rig.delete(earlier)
