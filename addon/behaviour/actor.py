"""What a character brings to any script."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..errors import MienError
from ..maths import Floats
from ..model.clip import Clip
from ..model.persona import MAX_SEED, Persona
from ..model.sound import Feeling, Voice
from ..model.timeline import Timeline
from .gaze import GazeTargets


@dataclass(frozen=True)
class Actor:
    """A character's settings, and what its scene adds to them.

    `timelines` are its emotion markers and lines, which play beside any script. The two samplers
    are called with the shot's times, which are known only once the scripts have been spoken.
    `sample_gaze` also gets the names of the objects that the scripts look at. If the character
    looks at other characters, `heard` has each of their phrases, as it is felt.
    """

    persona: Persona = field(default_factory=Persona)
    seed: int = 0
    voice: Voice = field(default_factory=Voice)
    use_constraints: bool = True
    timelines: Sequence[Timeline] = ()
    heard: Sequence[Feeling] | None = None
    sample_traits: Callable[[Floats], Clip | None] | None = None
    sample_gaze: Callable[[Collection[str], Floats], GazeTargets | None] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.seed, int | np.integer) or not 0 <= self.seed <= MAX_SEED:
            raise MienError(f"the seed must be a whole number from 0 to {MAX_SEED}")

    def overridden(
        self, persona: Persona | None, seed: int | None, use_constraints: bool | None
    ) -> "Actor":
        """Return a copy with each of these that is given. A persona replaces keyframed traits."""
        actor = self if persona is None else replace(self, persona=persona, sample_traits=None)
        actor = actor if seed is None else replace(actor, seed=seed)
        return actor if use_constraints is None else replace(actor, use_constraints=use_constraints)
