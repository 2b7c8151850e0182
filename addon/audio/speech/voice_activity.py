"""Finds where a recording has a voice, with Silero's detector, and where only music or noise."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...errors import MienError
from ...jobs import Job
from ...maths import Floats, Ints, Mask
from ...model.sound import RATE, Audio
from ...resources import BUILT
from .. import acoustics, music
from ..acoustics import STEPS
from . import onnx_models

_FRAME, _CONTEXT = 512, 64  # The model takes so many samples at a time, after so many earlier ones.
_PIECE_STEPS = 30 * STEPS
# A voice starts and stops at these odds, which are Silero's own.
_ONSET, _OFFSET = 0.5, 0.35
# An instrument can pass for a voice, so amid music this many frames must also reach these odds.
_SURE_FRAMES, _SURE = 6, 0.95
# The detector knows only talk, which singing is like once it is sped up at the same pitch.
_SONG_SPEEDS, _GRAIN_STEPS = (1, 2, 3), 5
_LAG_STEPS = 15  # It is this slow to notice the end of a voice, which speeding up multiplies.
_MARGIN = STEPS // 4  # Soft consonants lie this far outside what the detector hears.
_MIN_GAP_STEPS, _MAX_PAUSE_STEPS = STEPS // 2, 2 * STEPS


class Activity(NamedTuple):
    """What the voice detector makes of each step of a recording.

    What is neither voiced nor background may be a laugh, a whisper or a sigh.
    """

    is_voiced: Mask
    is_background: Mask


def is_available() -> bool:
    return _detector() is not None


def detect(audio: Audio, level: Floats, is_sung: bool) -> Job[Activity]:
    is_voiced, is_background = np.zeros((2, len(level)), bool)
    for first, last in acoustics.cut_at_pauses(level, _PIECE_STEPS // 2, _PIECE_STEPS):
        yield first / len(level)
        for speed in _SONG_SPEEDS if is_sung else (1,):
            for start, end, is_sure in _spans(audio, np.arange(first, last), speed):
                around = max(start - STEPS, 0), min(end + STEPS, len(level))
                if is_sure or not music.texture(audio, level, *around).holds_notes:
                    is_voiced[max(start - _MARGIN, 0) : end + _MARGIN] = True
    has_voice, is_sounding = is_voiced.any(), acoustics.above_noise(level)
    for first, last in acoustics.runs(~is_voiced):
        is_pause = has_voice and last - first <= _MAX_PAUSE_STEPS
        if is_sounding[first:last].sum() >= _MIN_GAP_STEPS:
            heard = music.texture(audio, level, first, last)
            is_background[first:last] = heard.holds_notes or (heard.seldom_dips and not is_pause)
        # A pause is part of the speech around it.
        is_voiced[first:last] = is_pause and not is_background[first]
    return Activity(is_voiced, is_background)


def _spans(audio: Audio, steps: Ints, speed: int) -> Iterator[tuple[int, int, bool]]:
    """Yield each stretch of voice among these steps, and whether the detector is sure of it."""
    steps = steps[(steps - steps[0]) // _GRAIN_STEPS % speed == 0]
    samples = acoustics.at_full_level(acoustics.samples_of(audio, steps))
    frames = sliding_window_view(np.pad(samples, (_CONTEXT, _FRAME)), _CONTEXT + _FRAME)[::_FRAME]
    state = np.zeros((1, 1, 128), np.float32)
    odds = _detector().run(None, {"input": frames.copy(), "h": state, "c": state})[0].ravel()
    edges = steps[np.minimum(np.arange(len(odds) + 1) * _FRAME * STEPS // RATE, len(steps) - 1)]
    for first, last in acoustics.runs(odds > _OFFSET):
        if odds[first:last].max() > _ONSET:
            end = max(edges[last] - _LAG_STEPS * (speed - 1), edges[first])
            yield edges[first], end, (odds[first:last] > _SURE).sum() >= _SURE_FRAMES


@cache
def _detector() -> Any:
    """Return the model, or None in the zip without libraries."""
    try:
        runtime = onnx_models.library("onnxruntime")
    except MienError:
        return None
    return runtime.InferenceSession(BUILT / "silero_vad.onnx", **onnx_models.session_settings())
