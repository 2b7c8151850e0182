"""Retimes the words and mouth shapes of a line, and swaps a shape, leaving the rest as it is."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from .phones import KNOWN, TABLE, is_vowel, parts_of
from .sound import AudioAnalysis

_MIN_SECONDS = 0.015
_MAX_STRETCH = 0.3  # A neighbour further off than this is beyond a pause, and is not stretched.
_PHONE_OF = {
    "PP": "P", "FF": "F", "TH": "TH", "DD": "D", "KK": "K", "CH": "CH", "SS": "S", "NN": "N",
    "RR": "R", "AA": "AA", "E": "EH", "I": "IY", "O": "AO", "U": "UW",
}  # fmt: skip


def shape_of(phone: str) -> str:
    """Return the viseme that a phone shows most of."""
    row = TABLE["phones"][parts_of(phone)[0]]
    shapes = row.get("shape", {}) | {name: 1.5 * by for name, by in row.get("round", {}).items()}
    return row.get("closes") or max(
        shapes, key=shapes.__getitem__, default="aa" if is_vowel(phone) else "kk"
    )


def phone_for(written: str) -> str | None:
    """Return the phone for a viseme's name, or for an ARPAbet one."""
    name = written.strip().upper().removeprefix("VISEME_")
    return _PHONE_OF.get(name, name if name in KNOWN else None)


def swapped(analysis: AudioAnalysis, phones: Mapping[int, str]) -> AudioAnalysis:
    renamed = [
        phone._replace(name=phones.get(index, phone.name))
        for index, phone in enumerate(analysis.phones)
    ]
    return replace(analysis, phones=renamed)


def retimed(analysis: AudioAnalysis, kind: str, shifts: Mapping[int, float]) -> AudioAnalysis:
    """Move some of the `words` or `phones` by so many seconds. Only their neighbours give way."""
    spans = getattr(analysis, kind)
    knots = []
    for index, span in enumerate(spans):
        shift = shifts.get(index, 0.0)
        knots.append((span.start, span.start + shift))
        following = spans[index + 1].start if index + 1 < len(spans) else np.inf
        if following - span.end > (_MAX_STRETCH if shift or index + 1 in shifts else _MIN_SECONDS):
            knots.append((span.end, span.end + shift))
    before, after = np.array(knots).T
    is_moved = before != after
    steps = _MIN_SECONDS * np.arange(len(after))
    # Nothing may pass a neighbour that stays, so a span that is dragged too far stops short of it.
    low = np.maximum.accumulate(np.where(is_moved, -np.inf, after - steps))
    high = np.minimum.accumulate(np.where(is_moved, np.inf, after - steps)[::-1])[::-1]
    after = np.where(
        is_moved,
        np.maximum.accumulate(np.clip(after - steps, low, np.maximum(low, high))) + steps,
        after,
    )

    def moved(rows: list) -> list:
        times = np.array([row[1:3] for row in rows]).reshape(-1, 2)
        times = times + np.interp(times, before, after - before)
        return [
            row._replace(start=start, end=end)
            for row, (start, end) in zip(rows, times.tolist(), strict=True)
        ]

    return replace(analysis, phones=moved(analysis.phones), words=moved(analysis.words))
