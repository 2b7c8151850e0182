"""iFACE's action-level blending: a face for any mood, and for emotions shown together."""

from collections.abc import Mapping

import numpy as np

from ..maths import Floats, lengths, normalised
from ..model.channels import Pose, as_pose, scaled, summed
from ..model.clip import Tracks
from ..model.emotions import EMOTIONS
from ..model.units import SHAPES
from ..resources import PRESETS, table

_TABLE = table(PRESETS / "mood.json")
_TERMS = {name: np.array(points).T for name, points in _TABLE["terms"].items()}
_ACTIONS = list(_TABLE["actions"].values())
_POSES = [as_pose(action["pose"], signed=True) for action in _ACTIONS]
_CHANNELS = list(summed(*_POSES))
_AMOUNTS = np.array([[pose.get(channel, 0.0) for pose in _POSES] for channel in _CHANNELS])
_IS_SHAPE = np.array([channel.partition("_")[0] in SHAPES for channel in _CHANNELS])
_STARTS = np.array([[action.get("from", 0.0)] for action in _ACTIONS])
_AXES = ("valence", "arousal", "dominance")
_CONDITIONS = [[(axis, action.get(axis, "any")) for axis in _AXES] for action in _ACTIONS]
_TERMS_IN_USE = {term for terms in _CONDITIONS for term in terms}
# On Russell's map of moods, surprise is neither pleasant nor unpleasant.
_PLACES = {
    name: normalised(np.array(emotion.pad) * [name != "surprise", 1, 1])
    for name, emotion in EMOTIONS.items()
}
_DOMINANCE_SHARE = 0.7  # Dominance shows less on a face than pleasure and arousal do.


def mood_face(moods: Floats) -> Tracks:
    """Return a face for each row of PAD. The direction picks actions, and the length their
    strength.
    """
    if not moods.any():
        return {}
    weighed = moods * [1, 1, _DOMINANCE_SHARE]
    headings = dict(zip(_AXES, normalised(weighed).T, strict=True))
    headings["dominance"] = np.clip(headings["dominance"] * 1.7, -1, 1)
    memberships = {
        (axis, term): np.interp(headings[axis], *_TERMS[term]) for axis, term in _TERMS_IN_USE
    }
    fits = np.prod([[memberships[term] for term in terms] for terms in _CONDITIONS], axis=1)
    values = _AMOUNTS @ (fits * np.clip((lengths(weighed) - _STARTS) / (1 - _STARTS), 0, 1))
    values[_IS_SHAPE] = np.maximum(values[_IS_SHAPE], 0.0)
    return {channel: row for channel, row in zip(_CHANNELS, values, strict=True) if row.any()}


def blend_emotions(strengths: Mapping[str, float], faces: Mapping[str, Pose]) -> Pose:
    """Blend emotions that show at once, using the actions that suit the point between them.

    That face takes over as they become equal in strength. Between a pleasant emotion and an
    unpleasant one lies a blank face, so those are simply added, as other expressions are.
    """
    felt = {name: level for name, level in strengths.items() if name in EMOTIONS and level > 0}
    if len(felt) < 2:
        return summed(*(scaled(faces[name], level) for name, level in strengths.items()))
    weights = np.array([*felt.values()])
    places = np.array([_PLACES[name] for name in felt])
    between = weights @ places / weights.sum()
    evenness = min(float(2 - 2 * weights.max() / weights.sum()), 1.0)
    are_opposed = places[:, 0].min() < 0 < places[:, 0].max()
    # Kindred emotions keep their own features, which the table's few actions would lose.
    share = evenness * (not are_opposed) * float(np.interp(lengths(between), [0.8, 1], [0.8, 0.2]))
    strength = min(float(lengths(weights)), 1.0)
    actions = mood_face(normalised(between)[None] * strength)
    fitting = {name: float(row[0]) for name, row in actions.items() if name.startswith("AU")}
    kept = (1 - share) * min(1.0, strength / float(lengths(weights)) / (1 + 0.4 * evenness))
    weakened = (
        scaled(faces[name], by * (kept if name in felt else 1)) for name, by in strengths.items()
    )
    return {
        name: value for name, value in summed(*weakened, scaled(fitting, share)).items() if value
    }
