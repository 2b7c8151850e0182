"""Hears the phones and the feeling in a voice of any language, by two probes on Whisper's encoder.

`python -m tools.hearing.fit` fits them.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import networks
from ...jobs import Job
from ...maths import Floats, Ints, Mask
from ...model.phones import SILENCE, TABLE, Phone
from ...model.sound import Audio
from ...resources import RIGS
from .. import acoustics
from ..acoustics import STEPS
from . import encoder

PROBE = RIGS / "voice_probe.npz"
NOISES = ("laugh", "sigh")
SOUNDS: tuple[str, ...] = (*TABLE["phones"], *NOISES)
FEELINGS = ("neutral", "joy", "anger", "sadness")
PIECE_SECONDS = 10
_SOFT_SECONDS = 0.15  # An f, or the silence of a p, may lie so far from any sound.
_CLOSURES = [index for index, row in enumerate(TABLE["phones"].values()) if "closes" in row]
_SPELLING_ODDS, _STRAY_COST, _NEVER = 5.0, 1.0, -99.0
_SWITCH_COST = 2.0  # A new phone must be likelier than the last by this much, in nats.


class Hearing(NamedTuple):
    """Each has a row for every step of the sound."""

    sounds: NDArray  # These are the logarithms of the chances of `SOUNDS`.
    feelings: NDArray  # These are scores for `FEELINGS`, whose mean over a phrase counts.


def listen(audio: Audio, level: Floats, is_background: Mask) -> Job[Hearing]:
    probe, longest = networks.weights(PROBE), PIECE_SECONDS * STEPS
    heard = Hearing(*(np.zeros((len(level), len(names)), "f") for names in (SOUNDS, FEELINGS)))
    for start, end in acoustics.runs(~is_background).tolist():
        for first, last in acoustics.cut_at_pauses(level[start:end], longest // 2, longest):
            yield (start + first) / len(level)
            steps = np.arange(start + first, start + last)
            features = encoder.features(acoustics.samples_of(audio, steps))
            rows = np.minimum((steps - steps[0] + 1) * encoder.FRAMES // STEPS, len(features) - 1)
            chances = networks.softmax(networks.probed(features, probe))
            heard.sounds[steps] = np.log(chances + 1e-9)[rows]
            heard.feelings[steps] = networks.linear(features, probe, "feelings")[rows]
    # Alone, the room's noise would be heard at the level of a voice.
    is_quiet = acoustics.smoothed(acoustics.above_noise(level) * 1.0, 2 * _SOFT_SECONDS) == 0
    heard.sounds[is_background | is_quiet] = np.where(np.array(SOUNDS) == SILENCE, 0, _NEVER)
    return heard


def phones_in(heard: Hearing, spelt: Sequence[Phone] = ()) -> list[Phone]:
    """Return the likeliest phones, whose lips shut only where those that are `spelt` do.

    The sound tells better than a dictionary how a word was said, but not an m from an n.
    """
    phones, step, every = [], 0, STEPS // encoder.FRAMES
    scores = heard.sounds[:, : -len(NOISES)].copy()
    if spelt:  # Between the words it takes more to shut them.
        scores[:, _CLOSURES] -= _STRAY_COST
    for phone in spelt:
        scores[acoustics.steps_of(phone), _CLOSURES] = _NEVER
        if (index := SOUNDS.index(phone.name)) in _CLOSURES:
            scores[acoustics.steps_of(phone), index] = _SPELLING_ODDS
    for index, run in groupby(_likeliest_path(scores[::every])):
        first, step = step, step + every * len(list(run))
        if SOUNDS[index] != SILENCE:
            phones.append(Phone(SOUNDS[index], max(first - 1, 0) / STEPS, (step - 1) / STEPS))
    return phones


def _likeliest_path(scores: NDArray) -> Ints:
    """Return a column for each row, by Viterbi's algorithm."""
    totals, path = np.zeros(scores.shape[1]), np.zeros(len(scores), int)
    stays = np.zeros(scores.shape, bool)
    for row, own in enumerate(scores):
        path[row] = best = totals.argmax()  # This is where any switch would come from.
        stays[row] = totals >= (floor := totals[best] - _SWITCH_COST)
        totals = np.maximum(totals, floor) + own
    column = totals.argmax()
    for row in range(len(scores) - 1, -1, -1):
        path[row], column = column, column if stays[row, column] else path[row]
    return path
