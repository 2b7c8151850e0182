"""Has a voice speak with a feeling: in another pace, pitch and force."""

from dataclasses import replace

import numpy as np

from ...model.phones import Phone
from ...model.sound import VOICE_LIMITS, Audio, Voice
from ...model.vocal_emotions import vocal_effort

# These take PAD to the logarithm of the pace and to semitones, after Murray and Arnott (1993).
_PACE, _PITCH = (0.1, 0.3, 0.05), (3.0, 5.0, 0.0)
_MAX_SEMITONES = 2.5  # The throat's resonances move too, and any more would be another person.
_BRIGHTENING = 4.0


def _speed(voice: Voice) -> float:
    semitones = np.clip(np.dot(voice.feeling, _PITCH), -_MAX_SEMITONES, _MAX_SEMITONES)
    return float(2 ** (semitones / 12))


def paced(voice: Voice) -> Voice:
    """Return the voice to synthesise with, whose pace is right once its sound is `felt`."""
    rate = voice.rate * np.exp(np.dot(voice.feeling, _PACE)) / _speed(voice)
    return replace(voice, rate=float(np.clip(rate, *VOICE_LIMITS["rate"])), feeling=Voice.feeling)


def felt(audio: Audio, phones: list[Phone], voice: Voice) -> tuple[Audio, list[Phone]]:
    """Play the sound faster to raise it, and make it louder and brighter as an effort would."""
    if not any(voice.feeling):
        return audio, phones
    speed, effort = _speed(voice), float(vocal_effort(np.array(voice.feeling)))
    steps = np.arange(len(audio.samples))
    samples = np.interp(np.arange(0, len(steps), speed), steps, audio.samples)
    samples += max(_BRIGHTENING * (effort - 1), -0.5) * np.diff(samples, prepend=0)
    samples *= effort**1.5
    samples = np.tanh(samples) if effort > 1 else samples
    timed = [phone._replace(start=phone.start / speed, end=phone.end / speed) for phone in phones]
    return Audio(samples.astype(np.float32), audio.rate), timed
