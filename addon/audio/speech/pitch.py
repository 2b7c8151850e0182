"""Follows a voice's pitch, by the autocorrelation of Boersma (1993)."""

import numpy as np

from ...maths import Floats
from ...model.phones import Phone, is_vowel
from ...model.sound import Audio
from .. import acoustics

_LOWEST, _HIGHEST, _WINDOW_SECONDS, _TOP = 65, 600, 0.046, 1500  # All but the third are hertz.
_MIN_STRENGTH, _OCTAVE_COST = 0.5, 0.04
_MAX_SEMITONES, _MAX_GLIDE = 12.0, 8.0  # Anything further is more often a slip of an octave.


def track(audio: Audio) -> Floats:
    """Return the pitch on each step in semitones, or NaN where there is no voice."""
    lags, found = np.arange(audio.rate // _HIGHEST, audio.rate // _LOWEST), []
    for block in acoustics.windows(audio, _WINDOW_SECONDS):
        taper, size = np.hanning(block.shape[1]), 1 << int(block.shape[1] + lags[-1]).bit_length()
        power = np.abs(np.fft.rfft((block - block.mean(axis=1, keepdims=True)) * taper, size)) ** 2
        # Flattening the spectrum keeps a whisper's formant, or a rumble, from passing for a note.
        kept = np.sqrt(power[:, : _TOP * size // audio.rate]) ** 1.3
        alike, own = (
            np.fft.irfft(rows, size) for rows in (kept, np.abs(np.fft.rfft(taper, size)) ** 2)
        )
        strengths = alike[:, lags] / (alike[:, :1] + 1e-20) * own[0] / own[lags]
        best = (strengths - _OCTAVE_COST * np.log2(lags)).argmax(axis=1)
        is_voiced = (strengths[np.arange(len(best)), best] > _MIN_STRENGTH) & (best > 0)
        found.append(np.where(is_voiced, 12 * np.log2(audio.rate / lags[best]), np.nan))
    return np.concatenate(found)


def with_pitch(phones: list[Phone], semitones: Floats) -> list[Phone]:
    """Give each vowel its pitch, against the speaker's usual one, and its glide."""
    notes = {
        index: voiced
        for index, phone in enumerate(phones)
        if is_vowel(phone.name)
        for own in [semitones[acoustics.steps_of(phone)]]
        if len(voiced := own[~np.isnan(own)]) > 2
    }
    usual, phones = np.median([*map(np.median, notes.values())] or 0), list(phones)
    for index, own in notes.items():
        early, late = map(np.median, np.array_split(own, 2))
        pitch = np.clip(np.median(own) - usual, -_MAX_SEMITONES, _MAX_SEMITONES)
        glide = 2 * (late - early) * (abs(late - early) < _MAX_GLIDE)
        phones[index] = phones[index]._replace(
            pitch=round(float(pitch), 1), glide=round(float(glide), 1)
        )
    return phones
