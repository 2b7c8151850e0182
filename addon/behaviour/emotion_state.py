"""Emotions as one character has them: how each shows on its face, and what it does to its mood."""

from itertools import groupby

import numpy as np

from ..maths import Floats, lengths, normalised
from ..model.channels import Pose, scaled, summed
from ..model.clip import Tracks
from ..model.emotions import EMOTIONS
from ..model.persona import PAD
from ..model.timeline import Kind, Move
from . import affect, random_timing
from .mood_face import blend_emotions
from .traits import Traits, columns

_FACES = {name: emotion.face for name, emotion in EMOTIONS.items()}
_PADS = np.array([emotion.pad for emotion in EMOTIONS.values()])
_SETTLED = 0.82  # how much of its peak an emotion has left at the end of its apex
_COVER = 1.5  # an emotion hides the mood before it is at full strength itself


class EmotionState:
    def __init__(self, traits: Traits, raised: list[Move], seconds: float, seed: int) -> None:
        self._traits = traits
        events = [move for move in raised if any(move.pose.values())]
        events = sorted(events + _mood_changes(traits, seconds, seed), key=lambda move: move.start)
        together = [list(group) for _, group in groupby(events, lambda move: round(move.start, 3))]
        then = traits.sample(np.array([group[0].start for group in together]))
        self.faces: list[tuple[Move, float]] = []  # each with how much it covers
        groups = []
        for index, (group, resting) in enumerate(zip(together, columns(then, PAD), strict=True)):
            weights = summed(*(move.pose for move in group))
            weights = {name: min(weight, 1.0) for name, weight in weights.items()}
            own = {name: float(values[index]) for name, values in then.items()}
            gain, persistence = _gain_and_persistence(
                own, resting, affect.emotional_centre(weights)
            )
            shown = {name: min(weight * gain, 1.0) for name, weight in weights.items()}
            asked = max(move.duration for move in group)
            face = _emotion_gesture(shown, group[0].start, asked, persistence)._replace(
                known=group[0].known
            )
            self.faces.append((face, _COVER * max(shown.values())))
            felt = (weights, resting, 1.0) if traits.published else (shown, resting, persistence)
            groups.append(affect.Group(group[0].start, *felt))
        self._mood_offset = affect.MoodOffset(groups, seconds, traits.published)

    def mood(self, times: Floats, traits: Tracks | None = None) -> Floats:
        """Rows of PAD. `traits` saves working them out again for these times."""
        resting = columns(traits or self._traits.sample(times), PAD)
        return np.clip(resting + self._mood_offset.sample(times), -1, 1)


def _gain_and_persistence(traits: Pose, resting: Floats, centre: Floats) -> tuple[float, float]:
    """How strongly and how long an event shows. Extraverts make the most of good news, and
    neurotics of bad; and what suits the character's mood comes easier."""
    outgoing, neurotic = traits["extraversion"], traits["neuroticism"]
    if centre[0] >= 0:
        gain = 0.25 * outgoing - 0.35 * neurotic
        persistence = 0.25 * outgoing + 0.15 * traits["agreeableness"] - 0.3 * neurotic
    else:
        gain = 0.3 * neurotic - 0.2 * traits["agreeableness"]
        persistence = 0.5 * neurotic - 0.25 * traits["agreeableness"]
    suited = 0.2 * float(resting @ normalised(centre))
    return float(np.exp(gain + suited)), float(np.exp(persistence))


def _emotion_gesture(strengths: Pose, start: float, asked: float, persistence: float) -> Move:
    weights = [*strengths.values()]
    phases = np.average([EMOTIONS[name].phases for name in strengths], axis=0, weights=weights)
    if asked:  # more time goes to the apex; less hurries all three
        phases = phases * min(asked / phases.sum(), 1) + [0, max(asked - phases.sum(), 0), 0]
    ends = np.cumsum(phases * [1, persistence, persistence]).tolist()
    share = max(weights) / sum(weights)
    bearing = summed(
        *(scaled(EMOTIONS[name].bearing, by * share) for name, by in strengths.items())
    )
    course = ((ends[0] / ends[2], 1.0), (ends[1] / ends[2], _SETTLED))
    return Move(
        Kind.GESTURE, blend_emotions(strengths, _FACES) | bearing, start, ends[2], course=course
    )


def _mood_changes(traits: Traits, seconds: float, seed: int) -> list[Move]:
    """The profile's own emotions, or without any those that lie near the character's mood."""
    persona = traits.persona
    if (timing := persona.option("mood_changes")) == "never":
        return []
    rates = np.full(len(random_timing.grid(seconds)), 1 / persona.option("mood_interval"))
    rows = random_timing.random_times(seed, "mood changes", rates, timing == "periodic")
    restings = columns(traits.sample(np.array([row[0] for row in rows])), PAD)
    chosen = np.array([persona.moods.get(name, 0.0) for name in EMOTIONS])
    changes = []
    for (time, pick, size, _), resting in zip(rows, restings, strict=True):
        odds = np.cumsum(chosen if chosen.any() else np.exp(-8 * lengths(_PADS - resting) ** 2))
        name = list(EMOTIONS)[odds.searchsorted(pick * odds[-1], "right")]
        changes.append(Move(Kind.EMOTION, {name: 0.4 + 0.35 * size}, time, 0.0, known=time))
    return changes
