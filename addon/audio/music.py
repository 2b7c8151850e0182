"""MusicFace: a piece's loudness, tempo, regularity, timbre and articulation as moods and beats."""

from typing import NamedTuple

import numpy as np

from ..maths import Floats, Ints, normalised, smoothstep
from ..model.sound import Audio, AudioAnalysis
from ..resources import PRESETS, table
from . import acoustics
from .acoustics import STEPS

_EDGES = np.unique((np.geomspace(60, 7800, 33) / 32).round()) * 32
_RULES = table(PRESETS / "music.json")
_MOOD_KERNEL = (0.3, 0.4, 0.3)  # A face that followed every second of the music would twitch.
# Each measure is taken from this range to 0 to 1.
_LEVEL_RANGE, _RELATIVE_LEVEL_RANGE, _SWELL_RANGE = (-42, -12), (-22, 0), (1.0, 4.0)
_PULSE_RANGE, _CENTROID_HERTZ, _FLATNESS_RANGE = (0.08, 0.6), (300, 1500), (0.35, 0.8)
# Music holds its partials more than this, and its level dips by fewer decibels.
_MIN_MUSIC_HOLD, _MAX_MUSIC_DIP = 0.28, 4.0
_MAX_NOISE_DIP = 2.0
_EXCERPT_STEPS = 60 * STEPS
_WINDOW_SECONDS = 4.0
# These beat periods, in steps, run from 200 beats a minute down to 50.
_PERIODS = np.arange(30, 121)
# The tempo is judged over a window of this many seconds.
_AROUND = np.hanning(13) / np.hanning(13).sum()
_DEFAULT_PERIOD = 52.0
# A higher value makes the beat keep the tempo, and a lower one follow the onsets.
_TIGHTNESS = 60.0


class Features(NamedTuple):
    """Each feature has a value for every second. All but the tempo run from 0 to 1."""

    loudness: Floats
    tempo: Floats  # This is in beats a minute.
    regularity: Floats
    brightness: Floats
    harshness: Floats
    detachment: Floats  # This runs from legato to staccato.


def analyse(audio: Audio, level: Floats) -> AudioAnalysis:
    power = acoustics.bands(audio, _EDGES)
    onsets = _onsets(power)
    found = features(level, power, onsets)
    seconds = np.arange(len(found.tempo), dtype=float)
    is_sounding = acoustics.above_noise(level)
    heard = acoustics.smoothed(is_sounding.astype(float), 1.0)[::STEPS]
    moods = np.column_stack([seconds, *(axis * smoothstep(0, 0.5, heard) for axis in mood(found))])
    steps = _beats(onsets, np.interp(np.arange(len(onsets)) / STEPS, seconds, found.tempo))
    steadiness = np.interp(
        steps / STEPS, seconds, (0.5 + 0.5 * found.regularity) * (0.35 + 0.65 * found.loudness)
    )
    beats = np.column_stack([steps / STEPS, steadiness])[is_sounding[steps]]
    return AudioAnalysis(
        moods=[*map(tuple, moods.round(3).tolist())], beats=[*map(tuple, beats.round(3).tolist())]
    )


def _onsets(power: Floats) -> Floats:
    loudness = np.log1p(power * 100 / max(float(np.percentile(power, 95)), 1e-12))
    rises = np.maximum(np.diff(loudness, axis=0, prepend=loudness[:1]), 0).sum(axis=1)
    rises = acoustics.smoothed(rises, 0.03) - acoustics.smoothed(rises, 0.6)
    return rises / max(rises.std(), 0.05)


def features(level: Floats, power: Floats, onsets: Floats) -> Features:
    def each_second(values: Floats, seconds: float = _WINDOW_SECONDS) -> Floats:
        return acoustics.smoothed(values, seconds)[::STEPS]

    # Recordings are mastered to any level, so half of loudness is against the piece's own peak.
    power_level = acoustics.decibels(each_second(10 ** (level / 10), 2.5))
    absolute = np.interp(power_level, _LEVEL_RANGE, [0, 1])
    loudness = (
        absolute + np.interp(power_level - power_level.max(), _RELATIVE_LEVEL_RANGE, [0, 1])
    ) / 2

    lags = np.arange(4 * _PERIODS[-1] + 4)
    echoes = np.array([_autocorrelation(onsets, lag) for lag in lags]) / (
        _autocorrelation(onsets, 0) + 0.05
    )
    # A true beat also echoes two and four beats on, which a syncopation's spacing does not.
    pulse = np.mean(
        [echoes[by * _PERIODS[:, None] + np.arange(by) - by // 2].max(axis=1) for by in (1, 2, 4)],
        axis=0,
    )
    pulse *= smoothstep(-0.05, 0.1, echoes[_PERIODS])  # Some onset must still fall on every beat.
    likely = np.exp(-0.5 * (np.log2(_PERIODS / _DEFAULT_PERIOD) / 0.7) ** 2)[:, None]
    best = ((pulse + pulse.mean(axis=1, keepdims=True)) * likely).argmax(axis=0)
    regularity = np.interp(pulse[best, np.arange(len(best))], _PULSE_RANGE, [0, 1])

    sizes = np.sqrt(power) + 1e-9
    octave = sizes @ np.log2(_EDGES[1:]) / sizes.sum(axis=1)
    density = sizes / np.sqrt(np.diff(_EDGES))
    flatness = np.exp(np.log(density).mean(axis=1)) / density.mean(axis=1)
    swell = np.abs(level - acoustics.smoothed(level, 0.7))
    return Features(
        loudness,
        60 * STEPS / _PERIODS[best],
        regularity,
        np.interp(each_second(octave), np.log2(_CENTROID_HERTZ), [0, 1]),
        np.interp(each_second(flatness), _FLATNESS_RANGE, [0, 1]),
        np.interp(each_second(swell), _SWELL_RANGE, [0, 1]),
    )


def _autocorrelation(onsets: Floats, lag: int) -> Floats:
    """Return for each second how well the onsets around it repeat after `lag` steps."""
    products = onsets * np.roll(onsets, lag)
    seconds = np.add.reduceat(products, np.arange(0, len(onsets), STEPS)) / STEPS
    return np.convolve(np.pad(seconds, len(_AROUND) // 2, "symmetric"), _AROUND, "valid")


def mood(heard: Features) -> tuple[Floats, Floats]:
    """Return valence and arousal, by the rules of the MusicFace paper in `presets/music.json`."""
    terms = heard._asdict() | {"roughness": heard.harshness**2}
    for name, (feature, start, end) in _RULES["terms"].items():
        terms[name] = smoothstep(start, end, terms[feature])
    terms |= {f"not {name}": 1 - values for name, values in terms.items()}

    def degree(condition: str | list[str]) -> Floats:
        names = [condition] if isinstance(condition, str) else condition
        return np.max([terms[name] for name in names], axis=0)

    moods = np.array(
        [
            sum(
                weight * (terms[name] - neutral) for name, (weight, neutral) in _RULES[axis].items()
            )
            for axis in ("valence", "arousal")
        ]
    )
    for rule in _RULES["rules"].values():
        fit = np.prod([degree(condition) for condition in rule["when"]], axis=0)
        moods += _RULES["pull"] * fit * (np.array(rule["mood"])[:, None] - moods)
    valence, arousal = (np.convolve(np.pad(row, 1, "edge"), _MOOD_KERNEL, "valid") for row in moods)
    return np.clip(valence, -1, 1), np.clip(arousal, -1, 1)


def _beats(onsets: Floats, tempo: Floats) -> Ints:
    """Return the chain of onsets that best keeps the tempo, by Ellis's dynamic programming."""
    periods = (60 * STEPS / tempo).round().astype(int).tolist()
    gaps = {period: np.arange(period // 2, 2 * period) for period in set(periods)}
    prices = {period: _TIGHTNESS * np.log(gap / period) ** 2 for period, gap in gaps.items()}
    lead = 2 * _PERIODS[-1]
    scores, before = np.append(np.zeros(lead), onsets), np.zeros(len(onsets), int)
    for step, period in enumerate(periods):
        choices = scores[lead + step - gaps[period]] - prices[period]
        best = choices.argmax()
        scores[lead + step] += choices[best]
        before[step] = step - gaps[period][best]
    chain = [max(len(onsets) - 1 - int(scores[::-1][: periods[-1]].argmax()), 0)]
    while before[chain[-1]] >= 0:
        chain.append(before[chain[-1]])
    return np.array(chain[::-1])


class Texture(NamedTuple):
    """What tells music from speech, which dips between syllables and never holds a note."""

    hold: float  # This is how alike the partials are from one moment to the next.
    dip: float  # This is how many decibels the level strays from its average.

    @property
    def holds_notes(self) -> bool:
        return self.hold > _MIN_MUSIC_HOLD

    @property
    def seldom_dips(self) -> bool:
        return self.dip < _MAX_MUSIC_DIP

    @property
    def is_music(self) -> bool:
        return self.holds_notes and self.seldom_dips


def texture(audio: Audio, level: Floats, first: int = 0, last: int | None = None) -> Texture:
    """Measure the sound between two steps, or the middle minute of it."""
    last = len(level) if last is None else last
    first = max((first + last - _EXCERPT_STEPS) // 2, first)
    last = min(first + _EXCERPT_STEPS, last)
    level = level[first:last]
    samples = audio.samples[first * audio.rate // STEPS : last * audio.rate // STEPS]
    bands = acoustics.bands(Audio(samples, audio.rate), np.arange(200, 3000, 8.0), 0.128, every=5)
    partials = np.log(bands + 1e-14)
    partials -= (np.roll(partials, 4, axis=1) + np.roll(partials, -4, axis=1)) / 2
    held = np.einsum("ij,ij->i", normalised(partials[3:]), normalised(partials[:-3]))
    held = held[(level[::5] > np.percentile(level, 40))[: len(held)]]
    return Texture(float(held.mean()) if len(held) else 0.0, _dip(level))


def is_steady(level: Floats) -> bool:
    """Tell whether a sound is as even as room tone, hiss or hum."""
    return _dip(level) < _MAX_NOISE_DIP


def _dip(level: Floats) -> float:
    strays = np.abs(level - acoustics.smoothed(level, 0.7))
    return float(strays[level >= np.percentile(level, 30)].mean())
