"""Hears how each phrase is felt, and with how much effort it is spoken."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ... import networks
from ...maths import Floats, smoothstep
from ...model.phones import Phone, is_vowel, phrases
from ...model.sound import Feeling
from ...model.vocal_emotions import HEARD_PLACES
from .. import acoustics

# The probe was fitted on a few actors, so on any other voice it is trusted half as far.
_TRUST, _CALM_ODDS = 0.5, 0.5
_FULL_STRENGTH = 0.8  # This is a directed line's, too.
_SADNESS_TRUST = 0.6
_DOUBT_SECONDS = 0.6  # A phrase that is so short is trusted half as far again.
_CONTEXT, _CONTEXT_SECONDS = np.arange(-3, 4), 2.0
_WHISPERED, _SPOKEN = 0.15, 0.4  # So much of the vowels' time has a pitch.
# A raised voice is plain even where joy and anger cannot be told apart. These are logarithms.
_EFFORTS, _WHISPER_EFFORT = np.array([0.0, 0.25, 0.33, -0.15]), 0.65


def felt(phones: list[Phone], scores: NDArray, pitch: Floats) -> tuple[list[Phone], list[Feeling]]:
    """Return the phones, larger in a shout and smaller in a whisper, and the phrases' feelings."""
    if not (spans := phrases(phones)):
        return phones, []
    starts, ends = np.transpose(spans)
    owners = starts.searchsorted([phone.start for phone in phones], "right") - 1
    sums = np.zeros((len(spans), scores.shape[1] + 3))
    np.add.at(sums, owners, list(_evidence(phones, scores, pitch)))
    # The phrases beside one count too, by how soon they follow.
    near = np.arange(len(spans))[:, None] + _CONTEXT
    others = near.clip(0, len(spans) - 1)
    gaps = np.maximum(starts[others] - ends[:, None], starts[:, None] - ends[others])
    shares = np.where(_CONTEXT, 0.4 * smoothstep(_CONTEXT_SECONDS, 0, gaps), 1) * (near == others)
    *totals, steps, vowels, voiced = np.einsum("pn,pnc->cp", shares, sums[others])
    is_spoken = smoothstep(_WHISPERED, _SPOKEN, (voiced + 3) / (vowels + 3))
    evidence = _TRUST * np.array(totals) / (steps + _DOUBT_SECONDS * acoustics.STEPS)
    evidence[0] += _CALM_ODDS
    pads = _FULL_STRENGTH * _strengths(chances := networks.softmax(evidence.T)) @ HEARD_PLACES
    pads *= (0.5 + 0.5 * is_spoken)[:, None]  # It has never heard a whisper.
    efforts = _WHISPER_EFFORT + (np.exp(chances @ _EFFORTS) - _WHISPER_EFFORT) * is_spoken
    return (
        [
            phone._replace(force=round(phone.force * effort, 3))
            for phone, effort in zip(phones, efforts[owners].tolist(), strict=True)
        ],
        [Feeling(*span, *pad) for span, pad in zip(spans, pads.round(4).tolist(), strict=True)],
    )


def _evidence(phones: list[Phone], scores: NDArray, pitch: Floats) -> Iterator[list[float]]:
    """Yield each phone's summed scores, and its steps: all, of a vowel, and of a voiced one."""
    for phone in phones:
        own = scores[span := acoustics.steps_of(phone)]
        notes = pitch[span] if is_vowel(phone.name) else pitch[:0]
        yield [*own.sum(axis=0), len(own), len(notes), np.isfinite(notes).sum()]


def _strengths(chances: Floats) -> Floats:
    """Return joy, anger and sadness, each weakened by the chances of calm and of its opposite."""
    calm, joy, anger, sadness = chances.T
    # The probe has heard no calm voice, which is as soft and as slow as a sad one.
    sadness_alone = _SADNESS_TRUST * sadness**3
    surely = np.column_stack([joy * (1 - anger - sadness), anger * (1 - joy), sadness_alone])
    return surely * np.sqrt(1 - calm)[:, None]
