"""Works out how each emotion shows on one character's face, and what it does to the mood."""

from itertools import groupby

import numpy as np

from ..maths import Floats, lengths, normalised
from ..model.channels import Pose, scaled, summed
from ..model.clip import Tracks
from ..model.emotions import EMOTIONS, OCC_EMOTIONS
from ..model.moves import EmotionEvent, Gesture
from ..model.persona import PAD
from . import affect, random_timing
from .mood_face import blend_emotions
from .move_sampling import CoveringGesture
from .traits import Traits, columns

_FACES = {name: emotion.face for name, emotion in EMOTIONS.items()}
_PADS = np.array([emotion.pad for emotion in EMOTIONS.values()])
_ARISES = np.isin([*EMOTIONS], OCC_EMOTIONS)
_END_OF_APEX = 0.82  # An emotion has this much of its peak left at the end of its apex.
_SHORTEST_PHASE = 0.001
COVER = 1.5  # An emotion hides the mood before it is at full strength itself.
# These weights take traits to the logarithms of an emotion's strength and of its length.
# Extraverts make the most of pleasant events, and neurotics of unpleasant ones.
_PLEASANT_WEIGHTS = (
    {"extraversion": 0.25, "neuroticism": -0.35},
    {"extraversion": 0.25, "agreeableness": 0.15, "neuroticism": -0.3},
)
_UNPLEASANT_WEIGHTS = (
    {"neuroticism": 0.3, "agreeableness": -0.2},
    {"neuroticism": 0.5, "agreeableness": -0.25},
)
_MOOD_MATCH_WEIGHT = 0.2  # An emotion that suits the resting mood shows more strongly.
_MOOD_CHANGE_INTENSITY, _MOOD_CHANGE_SPREAD = 0.4, 0.35
_MOOD_CHANGE_FALLOFF = 8.0  # Higher values keep mood changes nearer to the resting mood.


class EmotionState:
    def __init__(
        self, traits: Traits, raised: list[EmotionEvent], seconds: float, seed: int
    ) -> None:
        self._traits = traits
        events = [event for event in raised if event.intensity]
        events = sorted(events + _mood_changes(traits, seconds, seed), key=lambda move: move.start)
        together = [list(group) for _, group in groupby(events, lambda move: round(move.start, 3))]
        then = traits.sample(np.array([group[0].start for group in together]))
        self.faces: list[CoveringGesture] = []
        self.places: list[list[float]] = []  # Each face has the PAD that it shows.
        groups = []
        for index, (group, resting) in enumerate(zip(together, columns(then, PAD), strict=True)):
            weights = summed(*({event.emotion: event.intensity} for event in group))
            weights = {name: min(weight, 1.0) for name, weight in weights.items()}
            traits_then = {name: float(values[index]) for name, values in then.items()}
            centre = affect.emotional_centre(weights)
            gain, persistence = gain_and_persistence(traits_then, resting, centre)
            shown = {name: min(weight * gain, 1.0) for name, weight in weights.items()}
            gesture = _emotion_gesture(shown, group, persistence)
            self.faces.append(CoveringGesture(gesture, COVER * max(shown.values())))
            self.places.append((centre * max(shown.values())).tolist())
            felt = (weights, resting, 1.0) if traits.published else (shown, resting, persistence)
            if any(event.moves_mood for event in group):
                groups.append(affect.Group(group[0].start, *felt))
        self._mood_offset = affect.MoodOffset(groups, seconds, traits.published)

    def mood(self, times: Floats, traits: Tracks | None = None) -> Floats:
        """Return a row of PAD for each time. Passing `traits` saves sampling them again."""
        resting = columns(traits or self._traits.sample(times), PAD)
        return np.clip(resting + self._mood_offset.sample(times), -1, 1)


def gain_and_persistence(traits: Pose, resting: Floats, centre: Floats) -> tuple[float, float]:
    """Return the factors by which personality scales an emotion's strength and its length."""
    gain, persistence = (
        sum(weight * traits[name] for name, weight in weights.items())
        for weights in (_PLEASANT_WEIGHTS if centre[0] >= 0 else _UNPLEASANT_WEIGHTS)
    )
    mood_match = _MOOD_MATCH_WEIGHT * float(resting @ normalised(centre))
    return float(np.exp(gain + mood_match)), float(np.exp(persistence))


def _emotion_gesture(strengths: Pose, events: list[EmotionEvent], persistence: float) -> Gesture:
    weights = [*strengths.values()]
    phases = np.average([EMOTIONS[name].phases for name in strengths], axis=0, weights=weights)
    # A longer duration than is natural goes to the apex. A shorter one hurries all three phases.
    if asked := max(event.duration for event in events):
        phases = phases * min(asked / phases.sum(), 1) + [0, max(asked - phases.sum(), 0), 0]
    phases = phases * [1, persistence, persistence]
    for event in events:
        given = event.onset, event.hold, event.release
        phases = [
            natural if exact is None else exact
            for natural, exact in zip(phases, given, strict=True)
        ]
    onset, apex, offset = np.cumsum(np.maximum(phases, _SHORTEST_PHASE)).tolist()
    end_of_apex = _END_OF_APEX if all(event.hold is None for event in events) else 1.0
    share = max(weights) / sum(weights)
    bearing = summed(
        *(scaled(EMOTIONS[name].bearing, by * share) for name, by in strengths.items())
    )
    return Gesture(
        pose=blend_emotions(strengths, _FACES) | bearing,
        envelope=((onset / offset, 1.0), (apex / offset, end_of_apex)),
        start=events[0].start,
        duration=offset,
        decided_at=events[0].decided_at,
    )


def _mood_changes(traits: Traits, seconds: float, seed: int) -> list[EmotionEvent]:
    """Raise the profile's own emotions, or without any, those near the character's mood."""
    persona = traits.persona
    if (timing := persona.option("mood_changes")) == "never":
        return []
    rates = np.full(len(random_timing.grid(seconds)), 1 / persona.option("mood_interval"))
    rows = random_timing.random_times(seed, "mood changes", rates, timing == "periodic")
    restings = columns(traits.sample(np.array([row[0] for row in rows])), PAD)
    chosen = np.array([persona.moods.get(name, 0.0) for name in EMOTIONS])
    changes = []
    for (time, pick, size, _), resting in zip(rows, restings, strict=True):
        nearness = np.exp(-_MOOD_CHANGE_FALLOFF * lengths(_PADS - resting) ** 2) * _ARISES
        odds = np.cumsum(chosen if chosen.any() else nearness)
        name = list(EMOTIONS)[odds.searchsorted(pick * odds[-1], "right")]
        intensity = _MOOD_CHANGE_INTENSITY + _MOOD_CHANGE_SPREAD * size
        changes.append(EmotionEvent(emotion=name, intensity=intensity, start=time, decided_at=time))
    return changes
