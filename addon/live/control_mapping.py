"""Bee's mappings: what a layout's controls do to the face, and what stays when they let go."""

import cmath
import math
from collections.abc import Iterator

from ..behaviour.mixer import clipped, with_mood
from ..behaviour.mood_face import blend_emotions
from ..formats.layouts import Drive, Layer, Layout, Stick
from ..model.channels import ALL_RANGES, Pose, channels_of, scaled, summed
from ..model.emotions import FACES
from .pad import Pad

SIDES = ("both", "left", "right")
HEADINGS = {"up": 1j, "down": -1j, "left": -1 + 0j, "right": 1 + 0j}
_CROSSTALK = 0.12  # A thumb that pushes up also leans this much to the side.
_PICKUP_TOLERANCE = 0.03
# Each control has a list of what it drives and how far.
ControlValues = dict[str, list[tuple[Drive, float]]]


def place_heading(index: int, count: int) -> complex:
    return cmath.rect(1, math.pi / 2 - math.tau * index / count)


def _stick_values(stick: Stick, position: complex) -> Iterator[tuple[Drive, float]]:
    if isinstance(stick, dict):
        for direction, drive in stick.items():
            along = (position / HEADINGS[direction]).real - _CROSSTALK * abs(position)
            yield drive, max(along, 0.0) / (1 - _CROSSTALK)
        return
    # The angle chooses, and the radius is the weight. Neighbours cross-fade, so nothing pops.
    for index, drive in enumerate(stick):
        away = abs(cmath.phase(position / place_heading(index, len(stick)))) * len(stick) / math.tau
        yield drive, abs(position) * min(max((0.85 - away) / 0.6, 0.0), 1.0)


def pad_values(layer: Layer, pad: Pad) -> ControlValues:
    pulls = {
        name: [*_stick_values(stick, pad.sticks[name])] for name, stick in layer.sticks.items()
    }
    return pulls | {name: [(drive, pad.triggers[name])] for name, drive in layer.triggers.items()}


class ControlMapper:
    """Turns controls into a pose. A held value stays until its control is pushed as far."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.layer, self.side = layout, layout.layers[0], SIDES[0]
        self.pulls: ControlValues = {}
        self._held: Pose = {}  # This has channels, and emotions by name.
        self._waiting: set[str] = set()  # These controls must come to rest before they act again.
        self._take_base()

    def move(self, pulls: ControlValues) -> None:
        self._waiting &= {name for name, drives in pulls.items() if any(by for _, by in drives)}
        self.pulls = {
            name: [(drive, by * (name not in self._waiting)) for drive, by in drives]
            for name, drives in pulls.items()
        }
        for name, value in self._live().items():
            if _is_weight(name) and value >= self._held.get(name, 0.0) - _PICKUP_TOLERANCE:
                self._held.pop(name, None)

    def hold(self) -> None:
        self._held = self._values()
        self._let_go()

    def reset(self) -> None:
        self._held = {}
        self._let_go()

    def next_side(self) -> None:
        self.hold()
        self.side = SIDES[(SIDES.index(self.side) + 1) % len(SIDES)]

    def select(self, direction: str) -> None:
        """Choose the layer for a direction of the D-pad. Layers that share one take turns."""
        if layers := [layer for layer in self.layout.layers if layer.select == direction]:
            following = layers.index(self.layer) + 1 if self.layer in layers else 0
            self.enter(layers[following % len(layers)])

    def enter(self, layer: Layer) -> None:
        self.hold()
        self.layer = layer
        self._take_base()

    def use(self, layout: Layout) -> None:
        """Change layout.

        Emotions and moods become action units, so that the new one can refine them.
        """
        self._held = clipped(with_mood(self.pose()))
        self._let_go()
        self.layout, self.layer = layout, layout.layers[0]
        if not self._held:
            self._take_base()

    def pose(self) -> Pose:
        values = self._values()
        emotions = {name: min(values.pop(name), 1.0) for name in FACES if name in values}
        return summed(blend_emotions(emotions, FACES), values)

    def _take_base(self) -> None:
        if base := self.layer.base:
            self._held = scaled(FACES[base.name], base.amount)

    def _let_go(self) -> None:
        self._waiting |= self.pulls.keys()
        self.pulls = {
            name: [(drive, 0.0) for drive, _ in drives] for name, drives in self.pulls.items()
        }

    def _live(self) -> Pose:
        driven = ((drive, by) for drives in self.pulls.values() for drive, by in drives if by)
        return summed(
            *(dict.fromkeys(self._channels(drive.name), drive.amount * by) for drive, by in driven)
        )

    def _values(self) -> Pose:
        values = dict(self._held)
        for name, value in self._live().items():
            held, (low, high) = values.get(name, 0.0), ALL_RANGES.get(name, (0.0, 1.0))
            values[name] = min(
                max(max(held, value) if _is_weight(name) else held + value, low), high
            )
        return values

    def _channels(self, name: str) -> list[str]:
        channels = channels_of(name)
        if len(channels) == 1 or self.side == "both":
            return channels
        return [channels[self.side == "right"]]


def _is_weight(name: str) -> bool:
    return ALL_RANGES.get(name, (0.0, 1.0))[0] == 0
