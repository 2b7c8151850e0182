"""Moves the head and the brows with a line's melody, stresses and phrasing, and has it breathe.

The head rises and falls with the pitch and dips on a stress (Graf et al. 2002), takes up a new
posture as a phrase or a stress begins, and rests in pauses (Hadar et al. 1983).
"""

import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ..maths import Floats, smoothstep
from ..model.channels import as_pose
from ..model.clip import Tracks, add_to
from ..model.cues import CUES
from ..model.phones import Phone, is_vowel, phrases
from ..model.sound import AudioAnalysis, Noise
from . import random_timing
from .conversation import SAME_TURN, Span
from .gaze import keeping_eye_contact
from .lip_sync.prosody import accents

MARGIN_SECONDS = 2.0  # Nothing moves further than this from the words.
_STEP = 0.02
_CURVES = ("head_yaw", "head_pitch", "head_roll", "brows", "breath", "waiting")
_YAW, _PITCH, _ROLL, _BROWS, _BREATH, _WAITING = np.eye(len(_CURVES))
# These are degrees, but for the brows and the lips.
_POSTURE = 4.5 * _YAW + 3.2 * _PITCH + 4.0 * _ROLL
_SWAY = 1.1 * _YAW + 0.6 * _PITCH + 0.9 * _ROLL
_MELODY = 0.25 * _PITCH + 0.025 * _BROWS  # This is for each semitone.
_NOD, _LIFT, _SETTLE = -2.6 * _PITCH, 1.6 * _PITCH + 0.08 * _BROWS, -1.3 * _PITCH
_QUESTION, _QUESTION_TILT, _QUESTION_SEMITONES = 3.0 * _PITCH + 0.4 * _BROWS, 3.0 * _ROLL, 3.0
_SWING_CHANCE, _KEPT_POSTURES, _STROKE_SHARE = 0.6, 0.25, 0.68
_BREATH_SECONDS, _MIN_BREATH_SECONDS = 0.5, 0.25
_BREATHING = as_pose({"AU38": 0.5, "AU25": 0.25, "AU26": 0.12})
_PARTED, _MAX_WAIT = as_pose({"AU25": 0.5, "AU26": 0.15}), 1.6
_RAISED, _KNITTED = as_pose({"AU01": 0.9, "AU02": 1.0}), as_pose({"AU04": 0.5, "AU05": 0.6})
# Table 1 of Arya and DiPaola says which characters favour each of these.
_CUE_OF = {
    "head_yaw": "fast-turn", "head_pitch": "fast-nod", "head_roll": "fast-tilt",
    "brows": "fast-two-brow",
}  # fmt: skip
_SCORE_WEIGHT, _EXTRAVERSION_WEIGHT, _AROUSAL_WEIGHT = 0.1, 0.15, 0.45


def curves(heard: AudioAnalysis, seed: int, times: Floats) -> Tracks:
    """Return a line's motion, which is the same wherever the line is put."""
    phones, noises = heard.phones, heard.noises
    purpose = f"speech {zlib.crc32(' '.join(phone.name for phone in phones).encode())}"
    spans, stresses = phrases(phones), accents(phones)
    grid = np.arange(spans[0][0] - MARGIN_SECONDS, spans[-1][1] + MARGIN_SECONDS, _STEP)
    luck = random_timing.random_rows(seed, purpose, len(spans) + len(stresses), 6)
    vowels = [phone for phone in phones if is_vowel(phone.name)]
    bumps = [
        *_phrasing(spans, vowels, luck[: len(spans)]),
        *_stressing(stresses, luck[len(spans) :]),
        *_breathing(spans, noises),
        *_swaying(
            vowels, random_timing.random_rows(seed, f"{purpose} sway", len(vowels), len(_CURVES))
        ),
    ]
    motion = _postures(spans, stresses, luck, grid) + _melody(spans, vowels, grid)
    motion += _waiting(spans, grid)
    for time, seconds, peak in bumps:
        near = slice(*grid.searchsorted((time - 3.5 * seconds, time + 3.5 * seconds)))
        motion[near] += np.outer(np.exp(-(((grid[near] - time) / seconds) ** 2) / 2), peak)
    rows = (np.interp(times, grid, column, 0, 0) for column in motion.T)
    return dict(zip(_CURVES, rows, strict=True))


def shown(motion: Tracks, face: Tracks, traits: Tracks, arousal: Floats) -> Tracks:
    """Return the curves as channels, for this character and over this face."""
    tracks, vigour = {}, _EXTRAVERSION_WEIGHT * traits["extraversion"] + _AROUSAL_WEIGHT * arousal
    for name, cue in _CUE_OF.items():
        warmth, assurance = CUES[cue].scores
        suits = warmth * traits["affiliation"] + assurance * traits["dominance"]
        tracks[name] = motion[name] * np.exp(vigour + _SCORE_WEIGHT * suits)
    brows, none = tracks.pop("brows").clip(0, 1), 0 * arousal
    brows *= smoothstep(0.8, 0.1, face.get("AU02_L", none))  # A cue may have raised them already.
    # A frown deepens where a plain brow would rise.
    frowning = smoothstep(0.05, 0.3, face.get("AU04_L", none) - face.get("AU01_L", none))
    for pose, amount in (
        (_RAISED, brows * (1 - frowning)),
        (_KNITTED, brows * frowning),
        (_BREATHING, motion["breath"].clip(0, 1)),
        (_PARTED, motion["waiting"].clip(0, 1)),
    ):
        add_to(tracks, {name: value * amount for name, value in pose.items()})
    return keeping_eye_contact(tracks)


_Bump = tuple[float, float, Floats]  # It has a time, a deviation in seconds, and a peak.


def _phrasing(spans: list[Span], vowels: list[Phone], luck: Floats) -> Iterator[_Bump]:
    """Lift into each phrase. At its end settle, or if the voice rises, ask."""
    starts = np.array([vowel.start for vowel in vowels])
    for (start, end), (_, _, _, size, side, _) in zip(spans, luck, strict=True):
        yield start, 0.2, _LIFT * (0.6 + 0.8 * size)
        rise = _final_rise(vowels[slice(*starts.searchsorted((start, end)))])
        asks = smoothstep(_QUESTION_SEMITONES / 2, _QUESTION_SEMITONES * 1.5, rise)
        tilted = _QUESTION + _QUESTION_TILT * np.sign(side - 0.5)
        yield end + 0.05, 0.26, asks * tilted + (1 - asks) * _SETTLE


def _final_rise(vowels: list[Phone]) -> float:
    """Return how far a phrase ends above both its own last notes and the speaker's usual one."""
    if not vowels:
        return 0.0
    earlier = float(np.mean([vowel.pitch for vowel in vowels[-4:-1]] or 0))
    return vowels[-1].pitch + vowels[-1].glide - max(earlier, 0.0)


def _stressing(stresses: list[tuple[Phone, float]], luck: Floats) -> Iterator[_Bump]:
    """Nod on each stress, after a small lift. The brows join in on some, and most on high notes."""
    for (vowel, strength), (_, _, _, size, whether, _) in zip(stresses, luck, strict=True):
        time, nod = vowel.start + 0.08, _NOD * min(strength, 1.0) ** 1.5 * (0.5 + 0.8 * size)
        yield time - 0.24, 0.09, -0.4 * nod
        yield time, 0.1, nod
        flash = smoothstep(0.7, 1.5, strength + 0.06 * vowel.pitch + 0.6 * (whether - 0.3))
        yield time - 0.05, 0.12, 0.33 * flash * _BROWS
        yield time + 0.2, 0.2, 0.2 * flash * _BROWS


def _swaying(vowels: list[Phone], luck: Floats) -> Iterator[_Bump]:
    """Have every syllable jog the head a little."""
    for vowel, chances in zip(vowels, luck, strict=True):
        yield vowel.start, 0.17, _SWAY * (2 * chances - 1) * (0.4 + 0.6 * vowel.force)


def _breathing(spans: list[Span], noises: Sequence[Noise]) -> Iterator[_Bump]:
    """Breathe where a breath is heard, and before any other phrase that leaves time for one."""
    heard = [(noise.start, noise.end) for noise in noises if noise.kind == "breath"]
    ends = np.array([-np.inf, *(end for _, end in heard)])
    unheard = [
        (max(start - _BREATH_SECONDS, before), start)
        for (start, _), before in zip(spans, [-np.inf, *(end for _, end in spans)], strict=False)
        if start - before > _MIN_BREATH_SECONDS
        and ends[ends.searchsorted(start, "right") - 1] < max(before, start - 1)
    ]
    for start, end in (*heard, *unheard):
        depth = min((end - start) / _BREATH_SECONDS, 1.0)
        yield start + 0.65 * (end - start), (end - start) / 3.5, depth * (_BREATH + 0.8 * _PITCH)


def _postures(
    spans: list[Span], stresses: list[tuple[Phone, float]], luck: Floats, grid: Floats
) -> Floats:
    """Wander from posture to posture, and come back to face the listener as a turn ends."""
    changes = [(start - 0.1, 0.8) for start, _ in spans]
    changes += [(vowel.start, strength) for vowel, strength in stresses]
    # Each axis may swing to its other side, and goes there by a share of its reach.
    sides = np.cumprod(np.where(luck[:, :3] < _SWING_CHANCE, -1, 1), axis=0)
    draws = sides * (0.4 + 0.9 * (100 * luck[:, :3] % 1))
    events = [
        (time, size * _POSTURE * np.pad(draw, (0, len(_CURVES) - 3)), 0.0)
        for (time, size), draw, keeps in zip(sorted(changes), draws, luck[:, 5], strict=True)
        if keeps > _KEPT_POSTURES
    ]
    followers = [*(start for start, _ in spans[1:]), np.inf]
    for (_, end), following in zip(spans, followers, strict=True):
        if following - end > SAME_TURN:
            events += [(end, 0 * _YAW, 0.4), (end + 0.6, 0 * _YAW, 0.0)]
    steps, posture = np.zeros((len(grid), len(_CURVES))), 0 * _YAW
    for time, change, kept in sorted(events, key=lambda event: event[0]):
        step = change + (kept - 1) * posture
        steps[grid.searchsorted(time)] += step
        posture = posture + step
    held = steps.cumsum(axis=0)
    # A stroke does part of each move, and a slow drift the rest, so that no posture is frozen.
    return _STROKE_SHARE * _blurred(held, 0.13) + (1 - _STROKE_SHARE) * _blurred(held, 0.36)


def _melody(spans: list[Span], vowels: list[Phone], grid: Floats) -> Floats:
    middles = [(vowel.start + vowel.end) / 2 for vowel in vowels]
    notes = np.interp(grid, middles or [0], [vowel.pitch for vowel in vowels] or [0]).clip(-6, 8)
    is_spoken = np.ravel(spans).searchsorted(grid) % 2
    return _blurred(np.outer(notes * is_spoken, _MELODY), 0.13)


def _waiting(spans: list[Span], grid: Floats) -> Floats:
    """Keep the lips parted through a pause after which there is more to say."""
    pauses = [(end, start) for (_, end), (start, _) in pairwise(spans) if start - end < _MAX_WAIT]
    return _blurred(np.outer(np.ravel(pauses).searchsorted(grid) % 2, _WAITING), 0.05)


def _blurred(rows: Floats, seconds: float) -> Floats:
    kernel = np.exp(-(np.linspace(-3, 3, 2 * round(3 * seconds / _STEP) + 1) ** 2) / 2)
    return np.column_stack([np.convolve(own, kernel / kernel.sum(), "same") for own in rows.T])
