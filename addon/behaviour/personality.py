"""Wiggins' affiliation and dominance, shown by the cues that people read them from."""

from dataclasses import replace

import numpy as np

from ..maths import Floats
from ..model.channels import scaled
from ..model.clip import Tracks, add_to
from ..model.cues import CUES, Cue
from ..model.emotions import EMOTIONS
from ..model.expressions import mirrored
from ..model.moves import Gesture, Mark
from ..model.persona import WIGGINS, Persona
from . import random_timing
from .gaze import keeping_eye_contact
from .traits import columns

_FULL_MEMBERSHIP_SCORE = 3.6  # A cue that scores this is a full member of its set.
_SCORES = np.array([cue.scores for cue in CUES.values()]) / _FULL_MEMBERSHIP_SCORE
_EVERYDAY = np.array([cue.everyday for cue in CUES.values()])
# Which way the mood must lean for a cue's expression to come easily.
_VALENCES = np.array([np.sign(EMOTIONS[name].pad[0]) if name in EMOTIONS else 0 for name in CUES])
_MIN_STRENGTH = 0.45  # A cue that hardly suits is rare, but still has to be seen.
_CHIN_DEGREES = 5.0  # iFACE raises or lowers the head by this much at full dominance.
# Anyone who talks moves a little, so a mark may fire these cues even if they don't suit.
_TALKING = {"fast-nod": 0.45, "fast-two-brow": 0.3}
_TALKING_OTHERWISE = 0.1
_IMPULSE_SIZE = 0.55  # An impulse's cue is this large beside an emphasis's.
_RECENT_NEWS_WEIGHT, _MOOD_FIT_SLOPE = 1.2, 3.0
_FORESIGHT = 0.5  # A mark's cue is chosen this many seconds before it.


def memberships(value: Floats) -> tuple[Floats, Floats, Floats]:
    """Return how far a trait is low, medium and high."""
    return np.maximum(-value, 0), 1 - np.abs(value), np.maximum(value, 0)


def activations(traits: Tracks, pleasure: Floats, everyday: Floats | float) -> Floats:
    """Return a row for each cue.

    A score's sign puts the cue in the high or low set of that trait, and it is activated by its own
    set's membership, less the opposite one's.
    """
    low, medium, high = memberships(columns(traits, WIGGINS).T)
    levels = _SCORES @ (high - low) + np.outer(_EVERYDAY, everyday * medium.min(axis=0))
    # Recent news counts over again, so that even a sunny character stops smiling after bad news.
    outlook = pleasure + _RECENT_NEWS_WEIGHT * (pleasure - traits["valence"])
    suits_mood = np.clip(1 + _MOOD_FIT_SLOPE * np.outer(_VALENCES, outlook), 0, 1)
    return np.clip(levels, 0, 1) * suits_mood


def resting_cues(persona: Persona, traits: Tracks, pleasure: Floats) -> Tracks:
    """Return what stays of the cues on the face and in the carriage of the head."""
    if not any(traits[name].any() for name in WIGGINS):
        return {}
    tracks = {"head_pitch": _CHIN_DEGREES * traits["dominance"]}
    for name, level in zip(CUES, activations(traits, pleasure, everyday=0), strict=True):
        if CUES[name].held and level.any() and (cue := persona.cue(name)).timing != "never":
            amount = level * cue.held * cue.strength
            add_to(tracks, {channel: value * amount for channel, value in cue.pose.items()})
    return {name: values * traits["idle"] for name, values in keeping_eye_contact(tracks).items()}


def cue_moves(
    persona: Persona, traits: Tracks, pleasure: Floats, marks: list[Mark], seed: int
) -> tuple[list[tuple[str, Gesture]], list[tuple[str, Gesture]]]:
    """Return the cues that have a time to keep, and the random ones, each with its part of the
    face.

    `traits` and `pleasure` are sampled on the timing grid.
    """
    cues = {name: persona.cue(name) for name in CUES}
    levels = dict(zip(CUES, activations(traits, pleasure, traits["unrecorded"]), strict=True))
    punctual = [
        fired for mark in marks if (fired := _on_mark(mark, cues, levels, traits["idle"], seed))
    ]
    random: list[tuple[str, Gesture]] = []
    for name in ("slow-nod", "fast-nod"):  # An upset listener agrees with nobody.
        levels[name] = levels[name] * traits["goodwill"]
    for name, cue in cues.items():
        if cue.timing != "never":
            rates, periodic = (
                levels[name] * traits["idle"] * cue.frequency / 60,
                cue.timing == "periodic",
            )
            for time, side, size, pace in random_timing.random_times(seed, name, rates, periodic):
                varied = (0.5, 0.5) if periodic else (size, pace)
                move = _move(cue, time, random_timing.on_grid(levels[name], time), side, *varied)
                (punctual if periodic else random).append((cue.part, move))
    return punctual, random


def _on_mark(
    mark: Mark, cues: dict[str, Cue], levels: Tracks, idle: Floats, seed: int
) -> tuple[str, Gesture] | None:
    """Pick one of a mark's cues by how well each suits, and time it to peak on the mark."""
    kind, before = mark.kind, max(mark.start - _FORESIGHT, mark.decided_at)
    names = [name for name, cue in cues.items() if cue.marks in (kind, "both") and cue.strength]
    if not names or not (force := mark.strength * random_timing.on_grid(idle, mark.start)):
        return None
    suited = [
        random_timing.on_grid(levels[name], before) + _TALKING.get(name, _TALKING_OTHERWISE)
        for name in names
    ]
    luck, *variety = random_timing.random_rows(seed, f"mark {mark.start:.2f}", 1, 4)[0].tolist()
    pick = int(np.cumsum(suited).searchsorted(luck * sum(suited)))
    cue, size = cues[names[pick]], force * (1.0 if kind == "emphasis" else _IMPULSE_SIZE)
    move = _move(cue, 0.0, min(suited[pick], 1.0), *variety, force=size)
    peak = max(cue.envelope, key=lambda point: point[1])[0] * move.duration
    start = max(mark.start - peak, mark.decided_at)
    return cue.part, replace(move, start=start, decided_at=mark.decided_at)


def _move(
    cue: Cue,
    start: float,
    level: float,
    side: float,
    size: float,
    pace: float,
    *,
    force: float = 1.0,
) -> Gesture:
    strength = cue.strength
    if cue.part != "lids":  # A blink always shuts.
        strength *= force * (_MIN_STRENGTH + (1 - _MIN_STRENGTH) * level) * (0.85 + 0.3 * size)
    pose = scaled(mirrored(cue.pose) if cue.either_side and side < 0.5 else cue.pose, strength)
    if cue.part in ("head", "neck"):
        pose = keeping_eye_contact(pose)
    if cue.part == "lids":
        pace = 0.5
    duration = cue.duration * (0.8 + 0.4 * pace)
    return Gesture(pose=pose, envelope=cue.envelope, start=start, duration=duration)
