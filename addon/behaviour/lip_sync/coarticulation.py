"""Turns phones into a moving mouth, by Cohen and Massaro's dominance functions.

The mouth's shape, the lips' rounding and the jaw each take a mean of the nearby phones' targets,
weighted by how firmly each phone holds that articulator and how near it is. Closures then override
the result, since a mean would never quite shut the lips.
"""

import numpy as np
from numpy.typing import NDArray

from ...maths import Floats, smoothstep
from ...model.clip import Tracks
from ...model.phones import GLIDE_SPLIT, PAUSE_SECONDS, SILENCE, TABLE, Phone, parts_of

_ROWS = TABLE["phones"]
_INDEX = {name: index for index, name in enumerate(_ROWS)}
_HOLDS = np.array([row["holds"] for row in _ROWS.values()])
_JAW = np.array([row["jaw"] for row in _ROWS.values()])
_IS_VOWEL = np.array([row.get("vowel", False) for row in _ROWS.values()])
_CLOSES = np.array([row.get("closes", "") for row in _ROWS.values()])
_VISEMES = {
    part: sorted({name for row in _ROWS.values() for name in row.get(part, ())})
    for part in ("shape", "round")
}
_TARGETS = {
    part: np.array([[row.get(part, {}).get(name, 0.0) for name in names] for row in _ROWS.values()])
    for part, names in _VISEMES.items()
}
# A phone's hold fades over these seconds before and after it. Rounding anticipates most.
_REACH = {"shape": (0.05, 0.045), "round": (0.11, 0.06), "jaw": (0.05, 0.05)}
_NEIGHBOURS = np.arange(-4, 6)
_CORE = 0.2  # A phone has its full hold for this part of its length on either side of its middle.
_LEAD = 0.015  # Lips move before the sound that they shape.
_SETTLING_SECONDS = 0.09  # The mouth is ready this long before a phrase, and rests so long after.
_CLOSING_SECONDS, _OPENING_SECONDS = 0.075, 0.06
# These scale the lips and the jaw for mumbled, ordinary and over-pronounced speech.
_LIP_GAINS, _JAW_GAINS = (0.5, 1.0, 1.3), (0.3, 1.0, 1.6)
_ROUNDING_COVER, _CLOSED_POUT = 0.75, 0.35


def mouth(phones: list[Phone], times: Floats, articulation: Floats, fps: float) -> Tracks:
    """Return the mouth's tracks. `articulation` runs from -1, mumbled, to 1, over-pronounced."""
    rows, starts, ends, stress, force = _segments(phones)
    middles, cores = (starts + ends) / 2 - _LEAD, (ends - starts) * _CORE
    is_rest = rows == _INDEX[SILENCE]
    cores = np.where(
        is_rest,
        np.maximum((ends - starts) / 2 - _SETTLING_SECONDS, 0),
        np.maximum(cores, (ends - starts) / 2 - 0.06),
    )
    near = np.clip(starts.searchsorted(times)[:, None] - 1 + _NEIGHBOURS, 0, len(rows) - 1)
    offsets = times[:, None] - middles[near]
    distances = np.maximum(np.abs(offsets) - cores[near], 0) * (1 + 0.25 * articulation[:, None])

    def blended(column: int, part: str, targets: Floats) -> Floats:
        reach = np.where(offsets < 0, *_REACH[part])
        holds = _HOLDS[rows, column][near] * np.exp(-((distances / reach) ** 2)) + 1e-30
        return np.einsum("tn,tnc->ct", holds / holds.sum(axis=1, keepdims=True), targets[near])

    effort = np.where(_IS_VOWEL[rows], 0.55 + 0.35 * force + 0.2 * stress, 1.0)[:, None]
    lips = np.interp(articulation, [-1, 0, 1], _LIP_GAINS)
    shape = blended(0, "shape", _TARGETS["shape"][rows] * effort) * lips
    rounding = blended(1, "round", _TARGETS["round"][rows] * np.sqrt(effort)) * np.sqrt(lips)
    rounding /= np.maximum(rounding.sum(axis=0), 1.0)
    drop = _JAW[rows] * force**1.5 * (0.6 + 0.7 * stress)
    (jaw,) = blended(2, "jaw", drop[:, None]) * np.interp(articulation, [-1, 0, 1], _JAW_GAINS)

    shut, bitten = (
        _contact(starts[_CLOSES[rows] == name], ends[_CLOSES[rows] == name], times, 1 / fps)
        for name in ("PP", "FF")
    )
    bitten *= 1 - shut
    free = 1 - shut - bitten
    shape *= free * (1 - _ROUNDING_COVER * rounding.sum(axis=0))
    rounded = rounding.sum(axis=0)
    tracks = dict(zip(_VISEMES["shape"], shape, strict=True))
    tracks |= dict(zip(_VISEMES["round"], rounding * free, strict=True))
    tracks = {f"viseme_{name}": values for name, values in tracks.items()}
    # Shut lips still pout for a rounded vowel to come.
    tracks |= {
        "viseme_PP": shut + tracks["viseme_PP"],
        "viseme_FF": bitten,
        "AU26": jaw * free,
        "AU18": _CLOSED_POUT * rounded * shut,
    }
    return {name: np.where(values > 0.004, values, 0.0) for name, values in tracks.items()}


def _segments(phones: list[Phone]) -> tuple[NDArray, ...]:
    """Return columns of table row, start, end, stress and force, with glides split and rests put
    in.
    """
    segments, reached = [], phones[0].start - 2
    for phone in (*phones, Phone(SILENCE, phones[-1].end + 2, phones[-1].end + 3)):
        if phone.start - reached > PAUSE_SECONDS:
            segments.append((_INDEX[SILENCE], reached, phone.start, 0.0, 0.0))
        parts = parts_of(phone.name)
        edges = [
            phone.start,
            *[phone.start + GLIDE_SPLIT * (phone.end - phone.start)] * (len(parts) - 1),
            phone.end,
        ]
        for index, part in enumerate(parts):
            segments.append(
                (_INDEX[part], edges[index], edges[index + 1], phone.stress, phone.force)
            )
        reached = max(reached, phone.end)
    rows, *columns = np.array(sorted(segments, key=lambda segment: segment[1])).T
    return rows.astype(int), *columns


def _contact(starts: Floats, ends: Floats, times: Floats, step: float) -> Floats:
    """Return 1 while the lips touch. A contact shorter than a frame is moved to the nearest one."""
    contact = np.zeros(len(times))
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        length = end - start
        first, last = start + min(0.15 * length, 0.015), end - min(0.4 * length, 0.04)
        frame = round((first + last) / 2 / step) * step
        if not first <= frame <= last:
            first = last = frame
        span = slice(*times.searchsorted((first - _CLOSING_SECONDS, last + _OPENING_SECONDS)))
        closing = smoothstep(first - _CLOSING_SECONDS, first, times[span])
        opening = smoothstep(last + _OPENING_SECONDS, last, times[span])
        contact[span] = np.maximum(contact[span], closing * opening)
    return contact
