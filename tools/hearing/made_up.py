"""Makes up laughs, sighs, held notes and whispers in a speaker's own vowels: no corpus has them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from numpy.typing import NDArray

from addon.maths import Floats, smoothstep
from addon.model.phones import Phone, is_vowel
from addon.model.sound import RATE, Audio

_WINDOW, _DETAIL = 512, 28  # A throat's resonances lie in so many cepstral coefficients.
_OPEN_VOWELS = ("AA", "AE", "AH", "EH", "AO", "IH")


def with_sound(
    kind: str, audio: Audio, phones: list[Phone], random: Generator
) -> tuple[Audio, list[Phone]]:
    """Return a `laugh`, a `sigh` or a `note`: alone, or before or after the speech."""
    vowels = [phone for phone in phones if is_vowel(phone.name)]
    fitting = [phone for phone in vowels if phone.name in _OPEN_VOWELS or kind == "note"] or vowels
    vowel = fitting[random.integers(len(fitting))]
    middle = int((vowel.start + vowel.end) / 2 * RATE)
    throat = _resonances(np.pad(audio.samples, _WINDOW // 2)[middle : middle + _WINDOW])
    hertz, voice, air = {"laugh": _laugh, "sigh": _sigh, "note": _note}[kind](random)
    hertz = hertz * (1 + _wobble(len(hertz), 60, random) * random.uniform(0, 0.03))
    pulses = np.diff(np.cumsum(hertz) // RATE, prepend=0) * np.sqrt(RATE / hertz)
    tilt = (1 + np.fft.rfftfreq(len(hertz), 1 / RATE) / 700) ** random.uniform(0, 1.5)
    gains = np.interp(np.linspace(0, 1, len(tilt)), np.linspace(0, 1, len(throat)), throat)
    voiced, breathed = (
        np.fft.irfft(np.fft.rfft(source) * shape, len(hertz))
        for source, shape in ((pulses, gains), (random.normal(size=len(hertz)), gains * tilt))
    )
    sound = voice * voiced / voiced.std() + air * breathed / breathed.std()
    sound *= audio.samples.std() / sound.std() * random.uniform(0.3, 1) / (1 + 2 * (kind == "sigh"))
    own = Phone(vowel.name if kind == "note" else kind, 0.0, len(sound) / RATE)
    parts = [(sound, [own]), (audio.samples, phones)][: random.integers(1, 3)]
    joined, timed = np.zeros(0), list[Phone]()
    for samples, rows in parts[:: random.choice([-1, 1])]:
        now = len(joined) / RATE
        timed += [row._replace(start=row.start + now, end=row.end + now) for row in rows]
        joined = np.concatenate([joined, samples, np.zeros(random.integers(RATE // 3))])
    return Audio(joined.astype(np.float32), RATE), timed


def whispered(audio: Audio, random: Generator) -> Audio:
    """Return the speech with noise in place of its voice."""
    hop, taper = _WINDOW // 4, np.hanning(_WINDOW)
    frames = sliding_window_view(np.pad(audio.samples, _WINDOW), _WINDOW)[::hop]
    hertz = np.fft.rfftfreq(_WINDOW, 1 / RATE)
    gains = _resonances(frames) * smoothstep(100, random.uniform(600, 1500), hertz)
    noise = np.fft.rfft(random.normal(size=frames.shape))
    whole = np.zeros(len(audio.samples) + 2 * _WINDOW)
    for index, frame in enumerate(np.fft.irfft(noise * gains) * taper):
        whole[index * hop : index * hop + _WINDOW] += frame
    return Audio((whole[_WINDOW:-_WINDOW] / np.abs(whole).max() / 4).astype(np.float32), RATE)


def _resonances(frames: NDArray) -> Floats:
    cepstra = np.fft.irfft(np.log(np.abs(np.fft.rfft(frames * np.hanning(_WINDOW))) + 1e-6))
    cepstra[..., _DETAIL : 1 - _DETAIL] = 0
    return np.exp(np.fft.rfft(cepstra).real)


def _wobble(count: int, rate: float, random: Generator) -> Floats:
    knots = random.normal(size=int(count / RATE * rate) + 2)
    return np.interp(np.linspace(0, len(knots) - 1, count), np.arange(len(knots)), knots)


def _laugh(random: Generator) -> tuple[Floats, Floats, Floats]:
    """Return the pitch, and the strengths of the voice and of the air, on each sample."""
    period, top, share = (
        random.uniform(0.13, 0.3),
        random.uniform(130, 520),
        random.uniform(0.3, 0.7),
    )
    voicing, puff = random.choice([0.0, 0.3, 1.0, 1.0]), 10 ** random.uniform(-1.3, -0.3)
    fading, falling, bursts = random.uniform(0.75, 1.02), random.uniform(0.92, 1.02), []
    for count in range(random.integers(3, 10)):
        stretch = random.uniform(0.85, 1.15) * (1.8 if random.random() < 0.1 else 1)
        along = np.linspace(0, 1, int(period * stretch * RATE))
        since, size = along - 0.2, fading**count * random.uniform(0.6, 1.2)
        burst = smoothstep(0, random.uniform(0.04, 0.2), since) * smoothstep(
            share, share / 5, since
        )
        air = puff * (burst + random.uniform(0.1, 0.6) * np.sin(np.pi * along))
        hertz = (
            top * falling**count * np.exp(random.normal(0, 0.07) - random.uniform(0, 0.6) * since)
        )
        bursts.append([hertz, size * voicing * burst, size * air])
    hertz, voice, air = np.hstack(bursts)
    return hertz, voice, air


def _sigh(random: Generator) -> tuple[NDArray, ...]:
    along = np.linspace(0, 1, int(random.uniform(0.55, 1.6) * RATE))
    air = smoothstep(0, random.uniform(0.05, 0.3), along) * (1.05 - along) ** random.uniform(0.8, 2)
    voice = air * smoothstep(random.uniform(0.3, 0.8), 0.1, along) * random.choice([0, 0.5, 1.5])
    hertz = random.uniform(110, 330) * np.exp(-random.uniform(0.3, 0.9) * along)
    return hertz, voice, air * (1 + 0.1 * _wobble(len(air), 12, random))


def _note(random: Generator) -> tuple[NDArray, ...]:
    """Return a vowel that is sung or cried, which is neither of the others."""
    times = np.arange(int(random.uniform(0.4, 2) * RATE)) / RATE
    vibrato = random.uniform(0, 0.04) * np.sin(2 * np.pi * random.uniform(4.5, 7) * times)
    hertz = random.uniform(90, 500) * np.exp(vibrato + random.normal(0, 0.15) * times)
    voice: Floats = smoothstep(0, 0.05, times) * smoothstep(times[-1], times[-1] - 0.1, times)
    return hertz, voice, random.uniform(0, 0.1) * voice
