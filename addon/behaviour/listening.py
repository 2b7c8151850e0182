"""How a listener takes what a speaker feels, by its own personality and mood."""

from collections.abc import Sequence

import numpy as np

from ..maths import Floats, smoothstep
from ..model.channels import as_pose, scaled
from ..model.clip import Tracks
from ..model.moves import Gesture
from ..model.sound import Feeling
from .affect import hostility
from .conversation import SAME_TURN
from .gaze import keeping_eye_contact
from .suggested_emotions import Suggestion

_DELAY_SECONDS, _FLINCH_DELAY, _FLINCH_SECONDS, _MIN_SHOCK = 0.3, 0.15, 0.9, 0.3
_FLINCH = keeping_eye_contact(
    as_pose({"AU43": 0.55, "AU07": 0.8, "AU06": 0.4, "AU20": 0.3, "head_pitch": -5, "head_yaw": 7})
)


def reactions(
    heard: Sequence[Feeling], traits: Tracks, own: Floats, room: Floats
) -> tuple[list[Suggestion], list[Gesture]]:
    """Return what the listener comes to feel, and its flinches.

    `traits`, its `own` feeling as PAD, and the `room` that its direction leaves are sampled where
    each of the phrases starts.
    """
    starts, ends, *_ = np.transpose(heard)
    theirs = np.array([phrase.pad for phrase in heard])
    joy, anger = (theirs[:, 0] / 0.4).clip(0, 1), hostility(theirs)
    distress = (-theirs[:, 0] / 0.4).clip(0, 1) * smoothstep(0, -0.2, theirs[:, 2])
    warmth = traits["affiliation"] + own[:, 0]
    nerve = traits["dominance"] + own[:, 2] + hostility(own) - 0.3 * traits["neuroticism"]
    stands = smoothstep(-0.1, 0.45, nerve - 0.3 * warmth)
    shock = anger * (1 - stands) * (0.65 - 0.5 * nerve).clip(0, 1)
    strengths = {
        "anger": 0.55 * anger * stands,
        "fear": 0.45 * shock,
        "joy": 0.45 * joy * smoothstep(-0.6, 0.5, warmth),
        "pity": 0.65 * distress * smoothstep(-0.5, 0.4, warmth),
        "disliking": 0.45 * (distress + joy / 2) * smoothstep(-0.2, -0.7, warmth),
    }
    suggestions = [
        Suggestion(start + _DELAY_SECONDS, end, dict(zip(strengths, row, strict=True)), "idle")
        for start, end, *row in np.transpose([starts, ends, *strengths.values()]).tolist()
    ]
    # Only a sudden attack makes it flinch, and not one that goes on.
    is_same_turn = starts - np.append(-np.inf, ends[:-1]) < 3 * SAME_TURN
    sudden = (shock - np.roll(shock, 1) * is_same_turn) * traits["idle"] * room
    flinches = [
        Gesture(
            pose=scaled(_FLINCH, size),
            envelope=((0.13, 1.0), (0.3, 0.7)),
            start=start + _FLINCH_DELAY,
            duration=_FLINCH_SECONDS,
        )
        for start, size in zip(starts.tolist(), sudden.tolist(), strict=True)
        if size > _MIN_SHOCK
    ]
    return suggestions, flinches
