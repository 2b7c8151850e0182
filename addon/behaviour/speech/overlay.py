"""Speech laid over a face: the emotion stays, but gives way wherever the words need the lips."""

import numpy as np

from ...face.clip import Tracks, add_to
from ...face.expressions import REGIONS
from ...face.units import SHAPES
from ...maths import Floats, smoothstep

_EASING_SECONDS = 0.2


def _shares(**by_shape: float) -> dict[str, float]:
    return {channel: share for name, share in by_shape.items() for channel in SHAPES[name].channels}


# How much of each is given up: throughout a phrase, while the lips are rounded, and as they shut.
_TO_TALKING = _shares(
    AU26=0.8, AU27=0.8, jawOpen=0.8, AU25=0.7, AU17=0.7, AU24=0.9, AU23=0.7, AU28=0.9, AU18=0.7,
    AU22=0.7, AU32=1, AU19=1, AU34=0.8, AU33=0.8, AU16=0.4, AU10=0.3, AU20=0.35, AU12=0.15,
)  # fmt: skip
_TO_ROUNDING = _shares(AU12=0.55, AU20=0.8, AU14=0.6, AU13=0.6, AU15=0.3, mouthSmile=0.55, mouthStretch=0.8)
_TO_CLOSING = dict.fromkeys(REGIONS["mouth"], 1.0) | _shares(
    AU12=0.3, mouthSmile=0.3, AU15=0.3, mouthFrown=0.3, AU20=0.6, AU14=0, AU09=0.6, AU38=0, AU11=0.5
)


def over(face: Tracks, mouth: Tracks, phrases: list[tuple[float, float]], times: Floats) -> Tracks:
    talking = np.zeros(len(times))
    for start, end in phrases:
        span = slice(*times.searchsorted((start - _EASING_SECONDS, end + 2 * _EASING_SECONDS)))
        begun = smoothstep(start - _EASING_SECONDS, start, times[span])
        going = smoothstep(end + 2 * _EASING_SECONDS, end, times[span])
        talking[span] = np.maximum(talking[span], begun * going)
    closing = np.minimum(mouth["viseme_PP"] + mouth["viseme_FF"], 1.0)
    rounding = np.minimum(mouth["viseme_O"] + mouth["viseme_U"], 1.0)
    tracks = dict(face)
    for shares, amount in ((_TO_TALKING, talking), (_TO_ROUNDING, rounding), (_TO_CLOSING, closing)):
        tracks |= {name: tracks[name] * (1 - shares[name] * amount) for name in face if name in shares}
    add_to(tracks, mouth)
    return tracks
