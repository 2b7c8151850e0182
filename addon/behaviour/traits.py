"""A character's traits over time: its persona's, then its keyframes, then what a script sets."""

from dataclasses import dataclass, field

import numpy as np

from ..maths import Floats
from ..model.clip import Clip, Tracks
from ..model.moves import TraitChange
from ..model.persona import AMOUNTS, DEFAULT_TRAITS, OCEAN, PAD, WIGGINS, Persona
from .affect import default_state
from .move_sampling import HeldValues, sample_holds

# On the circumplex extraversion lies at 60 degrees and agreeableness at -30.
_WIGGINS_FROM_OCEAN = np.array([[0, 0, 0.5, 0.87, 0], [0, 0, 0.87, -0.5, -0.4]])


@dataclass(frozen=True)
class Traits:
    persona: Persona
    keyed: Clip | None = None
    changes: list[TraitChange] = field(default_factory=list)

    @property
    def published(self) -> bool:
        return self.persona.option("affect_model") == "published"

    def sample(self, times: Floats) -> Tracks:
        """Return every trait at these times.

        OCEAN places the mood and the interpersonal traits, the character's own values move them on
        from there, and a script's replace them.
        """
        tracks = {
            name: np.full(len(times), value)
            for name, value in (DEFAULT_TRAITS | self.persona.traits).items()
        }
        if self.keyed:
            for name, keyed in self.keyed.channels.items():
                tracks[name] = np.interp(times, self.keyed.times, keyed)
        values = sample_holds([HeldValues(move, move.traits) for move in self.changes], times)
        scripted = [HeldValues(move, dict.fromkeys(move.traits, 1.0)) for move in self.changes]
        shares = sample_holds(scripted, times)

        def directed(name: str, undirected: Floats) -> Floats:
            return undirected * (1 - shares[name]) + values[name] if name in values else undirected

        tracks |= {
            name: directed(name, tracks[name]) for name in (*OCEAN, *AMOUNTS, "articulation")
        }
        ocean = columns(tracks, OCEAN)
        link = _WIGGINS_FROM_OCEAN * (self.persona.option("link") == "on")
        derived = np.hstack([default_state(ocean, self.published), ocean @ link.T])
        for name, origin in zip((*PAD, *WIGGINS), derived.T, strict=True):
            tracks[name] = directed(name, np.clip(origin + tracks[name], -1, 1))
        return tracks


def columns(tracks: Tracks, names: tuple[str, ...]) -> Floats:
    return np.column_stack([tracks[name] for name in names])
