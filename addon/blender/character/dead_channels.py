"""Finds the channels that would move nothing on a character, so that their sliders can say so."""

from collections.abc import Iterable

from ...model.presets import EXPRESSIONS
from ...model.units import ACTION_UNITS
from . import channel_gains, hand_layer
from .character import Character

_ACTION_UNITS = {channel for unit in ACTION_UNITS.values() for channel in unit.channels}


def dead_channels(character: Character, names: Iterable[str]) -> list[str]:
    """Return those of these channels and basic emotions that cannot be posed by hand."""
    names = list(names)
    dead = set(character.binding.unsupported(names))
    if character.rig_data and "facs" in character.rig_data.sets:
        # Rigging has made no key for these, because the head has nothing there to move.
        dead |= {name for name in _ACTION_UNITS & {*names} if not character.binding.has_key(name)}
    if controls := character.controls:
        shapes = (name for name in names if not (name in EXPRESSIONS or hand_layer.is_turn(name)))
        dead |= {
            name
            for name in shapes
            if not channel_gains.per_unit(controls, lambda: character, name, 1)
            if not channel_gains.per_unit(controls, lambda: character, name, -1)
        }
    return [name for name in names if name in dead]
