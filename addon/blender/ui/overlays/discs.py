"""The valence-arousal disc and Wiggins' circle: what they show, and what dragging them sets."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object

from ....behaviour import affect
from ....behaviour.traits import Traits
from ....maths import Floats, lengths
from ....model.persona import OCTANTS, PAD, WIGGINS, Persona, octant_in_words
from ...settings import character_settings
from .drawing import ACCENT, BACKGROUND, DIM, GRID, TEXT, Canvas

SIZE = np.array([300.0, 270.0])
_CENTRE, _RADIUS = np.array([150.0, 122.0]), 84.0


def _settled(persona: Persona, names: tuple[str, ...]) -> Floats:
    traits = Traits(persona).sample(np.zeros(1))
    return np.array([traits[name][0] for name in names])


@dataclass(frozen=True)
class Disc:
    title: str
    traits: tuple[str, ...]  # The first two are its axes.
    axes: tuple[str, str]
    labels: tuple[str, ...]  # These go anticlockwise from the right.
    in_words: Callable[[Floats], str]

    def place(self, face: Object) -> Floats:
        return _settled(character_settings(face).as_persona(), self.traits)

    def origin(self, face: Object) -> Floats:
        """Return where the five traits alone put the character."""
        persona = character_settings(face).as_persona()
        unmoved = replace(persona, traits=persona.traits | dict.fromkeys(self.traits, 0.0))
        return _settled(unmoved, self.traits)[:2]

    def drag(self, face: Object, on_canvas: Floats) -> None:
        place = (on_canvas - _CENTRE) / _RADIUS
        place = place / max(float(lengths(place)), 1.0) * (lengths(place) > 0.04)
        for name, value in zip(self.traits[:2], place - self.origin(face), strict=True):
            setattr(character_settings(face), name, value)

    def is_under(self, on_canvas: Floats) -> bool:
        return bool(lengths(on_canvas - _CENTRE) < _RADIUS + 12)

    def draw(self, canvas: Canvas, face: Object, is_hovered: bool) -> None:
        place = self.place(face)
        canvas.box((0, 0), SIZE, BACKGROUND)
        canvas.text((12, SIZE[1] - 16), self.title, TEXT, 12, along=0)
        canvas.text(SIZE - [12, 16], self.in_words(place), ACCENT, 12, along=1)
        canvas.ring(_CENTRE, _RADIUS / 2, GRID)
        canvas.ring(_CENTRE, _RADIUS, TEXT if is_hovered else DIM, 1.4)
        for index, label in enumerate(self.labels):
            heading = np.array([np.cos(index * np.pi / 4), np.sin(index * np.pi / 4)]).round(3)
            canvas.line([_CENTRE, _CENTRE + heading * _RADIUS], GRID)
            words = label.split("-")
            middle = _CENTRE + heading * np.add(_RADIUS, [5, 7 + 6 * len(words)])
            for row, word in enumerate(words):
                height = 12 * ((len(words) - 1) / 2 - row)
                canvas.text(middle + [0, height], word, DIM, 10, (1 - np.sign(heading[0])) / 2)
        canvas.text(_CENTRE + [_RADIUS - 5, -8], self.axes[0], DIM, 9, along=1)
        canvas.text(_CENTRE + [0, _RADIUS - 14], self.axes[1], DIM, 9)
        canvas.ring(_CENTRE + self.origin(face) * _RADIUS, 4, TEXT)
        canvas.dot(_CENTRE + place[:2] / max(float(lengths(place[:2])), 1.0) * _RADIUS, 6, ACCENT)


DISC = Disc(
    "Resting Mood",
    PAD,
    ("valence", "arousal"),
    ("Happy", "Excited", "Astonished", "Distressed", "Miserable", "Depressed", "Sleepy", "Content"),
    lambda mood: affect.in_words(mood).capitalize(),
)
CIRCLE = Disc(
    "Personality",
    WIGGINS,
    ("affiliation", "dominance"),
    tuple(OCTANTS.values()),
    lambda place: octant_in_words(*place),
)
