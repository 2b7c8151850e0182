"""Makes examples of the corpus, as other throats, rooms and microphones would have given it."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from addon.audio.speech import encoder
from addon.audio.speech.hearing import PIECE_SECONDS, SOUNDS
from addon.blender.sound.decoding import decode
from addon.model.phones import GLIDE_SPLIT, SILENCE, parts_of
from addon.model.sound import RATE

from .corpus import SAMPLES, Take, resampled

_SPEEDS = (0.84, 1.19)


class Example(NamedTuple):
    take: Take
    features: NDArray
    phones: NDArray  # Each row of the features has an index into `SOUNDS`.


def examples(takes: Sequence[Take], random: np.random.Generator) -> Iterator[Example]:
    """Yield each take once. Several are heard together, as the phrases of a line are."""
    waiting = sorted(takes, key=lambda take: (take.speaker, random.random()))
    while waiting:
        room, group = random.uniform(0, PIECE_SECONDS), [waiting.pop()]
        while waiting and sum(take.audio.seconds for take in [*group, waiting[-1]]) < room:
            group.append(waiting.pop())
        speed, size = np.exp(random.uniform(*np.log(_SPEEDS))), RATE // encoder.FRAMES
        sounds, labels = [], []
        for take in group:
            samples, before = resampled(take.audio, speed).samples, random.choice([0, 3, 10, 30])
            count = before + len(samples) // size + random.choice([1, 5, 20])
            sounds.append(np.pad(samples, (before * size, 30 * size))[: count * size])
            labels.append(_labels(take, (np.arange(count) - before) / encoder.FRAMES * speed))
        features = encoder.features(_recorded(np.concatenate(sounds), random)).astype(np.float16)
        parts = np.split(features, np.cumsum([*map(len, labels)]))
        yield from map(Example, group, parts, labels)


def _labels(take: Take, times: NDArray) -> NDArray:
    labels = np.full(len(times), SOUNDS.index(SILENCE))
    for phone in take.phones:
        starts = phone.start, phone.start + GLIDE_SPLIT * (phone.end - phone.start)
        for name, start in zip(parts_of(phone.name), starts, strict=False):
            labels[(times >= start) & (times < phone.end)] = SOUNDS.index(name)
    return labels


@cache
def _band() -> NDArray:
    return decode(SAMPLES / "music" / "brahms_hungarian_dance_5.ogg").samples


def _recorded(samples: NDArray, random: np.random.Generator) -> NDArray:
    size = 1 << int(len(samples) + RATE).bit_length()
    hertz, spectrum = np.fft.rfftfreq(size, 1 / RATE) + 1, np.fft.rfft(samples, size)

    def tone(decibels: float) -> NDArray:
        gains = np.interp(np.log(hertz), np.linspace(4, 9, 7), random.normal(0, decibels, 7))
        return 10 ** (gains / 20)

    if random.random() < 0.4:
        tail = random.normal(size=RATE) * np.exp(-np.arange(RATE) / random.uniform(300, 1500))
        spectrum *= 1 + np.fft.rfft(tail, size) / np.linalg.norm(tail) * random.uniform(0.1, 0.7)
    # A telephone or a strong compression leaves out the top, and the bottom too.
    top = random.choice([RATE, 3600, random.uniform(4000, 7500)], p=[0.75, 0.13, 0.12])
    is_passed = (hertz > random.uniform(50, 300) * (top < RATE)) & (hertz < top)
    voice = np.fft.irfft(spectrum * tone(4))[: len(samples)]
    noise = np.fft.irfft(np.fft.rfft(random.normal(size=size)) * tone(6) / hertz**0.4)
    if random.random() < 0.12:
        noise = np.roll(_band(), random.integers(len(_band())))
    noise = np.resize(noise, len(voice))
    voice += noise * voice.std() / noise.std() * 10 ** (random.uniform(-60, -10) / 20)
    return np.fft.irfft(np.fft.rfft(voice, size) * is_passed)[: len(voice)]
