"""Shows the emotions that nobody has directed: those heard in a voice, and a listener's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..maths import Floats, normalised
from ..model.channels import Pose
from ..model.clip import Tracks, add_to
from ..model.emotions import EMOTIONS
from ..model.moves import Hold
from ..model.persona import PAD
from .emotion_state import COVER, gain_and_persistence
from .move_sampling import HeldValues, sample_holds
from .traits import Traits

_ONSET_SECONDS, _LINGERING_SECONDS, _RELEASE_SECONDS = 0.45, 0.5, 0.9
_CONTRARY_MOOD_WEIGHT = 1.5  # A mood that is set against an emotion keeps it from showing.


class Suggestion(NamedTuple):
    start: float
    end: float
    strengths: Pose
    trait: str  # This trait scales it.
    decided_at: float = 0.0


class SuggestedEmotions:
    """Eases from each suggestion to the next, as the character's personality colours them."""

    def __init__(self, suggestions: Sequence[Suggestion], traits: Traits) -> None:
        suggestions = sorted(suggestions, key=lambda suggestion: suggestion.start)
        none = {name: 0.0 for suggestion in suggestions for name in suggestion.strengths}
        starts = np.array([max(own.start, own.decided_at) for own in suggestions])
        then, self._holds = traits.sample(starts) if suggestions else {}, list[HeldValues]()
        for index, (suggestion, start) in enumerate(zip(suggestions, starts.tolist(), strict=True)):
            own = {name: float(values[index]) for name, values in then.items()}
            resting, shown, lasting = np.array([own[name] for name in PAD]), dict(none), [1.0]
            for name, strength in suggestion.strengths.items():
                place = np.array(EMOTIONS[name].pad)
                gain, persistence = gain_and_persistence(own, resting, place)
                gain *= np.clip(1 + _CONTRARY_MOOD_WEIGHT * resting @ normalised(place), 0, 1)
                shown[name] = min(strength * gain * own[suggestion.trait], 1.0)
                lasting.append(persistence ** shown[name])
            timing = Hold(
                start=start,
                duration=_ONSET_SECONDS,
                release=_RELEASE_SECONDS * float(np.prod(lasting)),
                release_delay=max(suggestion.end - start - _ONSET_SECONDS, 0) + _LINGERING_SECONDS,
            )
            self._holds.append(HeldValues(timing, shown))

    def strengths(self, times: Floats, room: Floats) -> Tracks:
        """Return each emotion's strength, within the `room` that the direction leaves."""
        every = {name: values * room for name, values in sample_holds(self._holds, times).items()}
        return {name: values for name, values in every.items() if values.any()}


def places(strengths: Tracks) -> Floats | float:
    """Return a row of PAD for each time."""
    return sum((np.outer(values, EMOTIONS[name].pad) for name, values in strengths.items()), 0.0)


def laid_over(face: Tracks, strengths: Tracks) -> Tracks:
    uncovered = np.maximum(1 - COVER * np.sum([*strengths.values()], axis=0), 0)
    tracks = {name: values * uncovered for name, values in face.items()}
    for name, values in strengths.items():
        pose = EMOTIONS[name].face | EMOTIONS[name].bearing
        add_to(tracks, {channel: value * values for channel, value in pose.items()})
    return tracks
