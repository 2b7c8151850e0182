"""Wiggins' affiliation and dominance, shown by the cues that people read them from."""

from dataclasses import replace

import numpy as np

from ..face.channels import scaled
from ..face.clip import Tracks, add_to
from ..face.cues import CUES, Cue
from ..face.emotions import EMOTIONS
from ..face.expressions import mirrored
from ..face.persona import WIGGINS, Persona
from ..face.timeline import Kind, Move
from ..maths import Floats
from . import chance
from .agenda import Agenda
from .gaze import keeping_eye_contact
from .traits import columns

_TELLING_SCORE = 3.6  # a cue that scores this is a full member of its set
_SCORES = np.array([cue.scores for cue in CUES.values()]) / _TELLING_SCORE
_EVERYDAY = np.array([cue.everyday for cue in CUES.values()])
# Which way the mood must lean for a cue's expression to come easily.
_VALENCES = np.array([np.sign(EMOTIONS[name].pad[0]) if name in EMOTIONS else 0 for name in CUES])
_VALENCES[list(CUES).index("contempt")] = -1
_FAINTEST = 0.45  # a cue that hardly suits is rare, but still has to be seen
_CHIN_DEGREES = 5.0  # iFACE's raised and lowered head, at full dominance
# Anyone who talks moves a little: how readily a mark fires a cue that does not suit them.
_TALKING = {"fast-nod": 0.45, "fast-two-brow": 0.3}
_TALKING_OTHERWISE = 0.1


def memberships(value: Floats) -> tuple[Floats, Floats, Floats]:
    """How far a trait is low, medium and high."""
    return np.maximum(-value, 0), 1 - np.abs(value), np.maximum(value, 0)


def activations(traits: Tracks, pleasure: Floats, everyday: bool = True) -> Floats:
    """A row for each cue. A score's sign puts the cue in the high or low set of that trait, and
    it is activated by its own set's membership, less the opposite one's."""
    low, medium, high = memberships(columns(traits, WIGGINS).T)
    levels = _SCORES @ (high - low) + everyday * np.outer(_EVERYDAY, medium.min(axis=0))
    # Recent news counts over again, so that even a sunny character stops smiling after bad news.
    outlook = pleasure + 1.2 * (pleasure - traits["valence"])
    suits_mood = np.clip(1 + 3 * np.outer(_VALENCES, outlook), 0, 1)
    return np.clip(levels, 0, 1) * suits_mood


def bearing(persona: Persona, traits: Tracks, pleasure: Floats) -> Tracks:
    """What stays of the cues on the face and in the carriage of the head."""
    if not any(traits[name].any() for name in WIGGINS):
        return {}
    tracks = {"head_pitch": _CHIN_DEGREES * traits["dominance"]}
    for name, level in zip(CUES, activations(traits, pleasure, everyday=False), strict=True):
        if CUES[name].held and level.any() and (cue := persona.cue(name)).timing != "never":
            amount = level * cue.held * cue.strength
            add_to(tracks, {channel: value * amount for channel, value in cue.pose.items()})
    return {name: values * traits["idle"] for name, values in keeping_eye_contact(tracks).items()}


def cue_moves(
    persona: Persona, traits: Tracks, pleasure: Floats, marks: list[Move], agenda: Agenda, seed: int
) -> list[tuple[str, Move]]:
    """Each cue that fires, by name. `traits` and `pleasure` are on the grid."""
    cues = {name: persona.cue(name) for name in CUES}
    levels = dict(zip(CUES, activations(traits, pleasure), strict=True))
    times, idle = traits["time"], traits["idle"]
    wanted = _on_marks(cues, levels, marks, traits, seed)
    spontaneous = []
    for name, cue in cues.items():
        if cue.timing != "never":
            rates, periodic = levels[name] * idle * cue.frequency / 60, cue.timing == "periodic"
            for time, side, size, pace in chance.moments(seed, name, rates, periodic):
                level = levels[name][times.searchsorted(time)]
                varied = (0.5, 0.5) if periodic else (size, pace)
                spontaneous.append((name, _move(cue, time, level, side, *varied)))
    # The regular ones book first, so that they keep their beat.
    wanted += sorted(spontaneous, key=lambda at: (cues[at[0]].timing != "periodic", at[1].start))
    return [(name, move) for name, move in wanted if agenda.book(cues[name].part, move)]


def _on_marks(
    cues: dict[str, Cue], levels: Tracks, marks: list[Move], traits: Tracks, seed: int
) -> list[tuple[str, Move]]:
    """Each mark picks one of its cues by how well they suit, timed to peak on it."""
    fired = []
    for mark, row in zip(marks, chance.draws(seed, "marks", len(marks), 4).tolist(), strict=True):
        (kind, force), at = next(iter(mark.pose.items())), traits["time"].searchsorted(mark.start)
        names = [name for name, cue in cues.items() if cue.marks in (kind, "both") and cue.strength]
        if names and (force := force * traits["idle"][at]):
            suited = [levels[name][at] + _TALKING.get(name, _TALKING_OTHERWISE) for name in names]
            odds = np.cumsum(suited)
            pick = int(odds.searchsorted(row[0] * odds[-1]))
            cue, size = cues[names[pick]], force * (1.0 if kind == "emphasis" else 0.55)
            move = _move(cue, 0.0, min(suited[pick], 1.0), *row[1:], force=size)
            peak = max(cue.course, key=lambda point: point[1])[0] * move.duration
            fired.append((names[pick], replace(move, start=max(mark.start - peak, 0.0))))
    return sorted(fired, key=lambda at: at[1].start)


def _move(
    cue: Cue,
    start: float,
    level: float,
    side: float,
    size: float,
    pace: float,
    *,
    force: float = 1.0,
) -> Move:
    strength = cue.strength
    if cue.part != "lids":  # a blink always shuts
        strength *= force * (_FAINTEST + (1 - _FAINTEST) * level) * (0.85 + 0.3 * size)
    pose = scaled(mirrored(cue.pose) if cue.either_side and side < 0.5 else cue.pose, strength)
    if cue.part in ("head", "neck"):
        pose = keeping_eye_contact(pose)
    if cue.part == "lids":
        pace = 0.5
    return Move(Kind.GESTURE, pose, start, cue.duration * (0.8 + 0.4 * pace), course=cue.course)
