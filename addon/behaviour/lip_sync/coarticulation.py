"""Turns phones into a moving mouth, by Cohen and Massaro's dominance functions.

The mouth's shape, the lips' rounding and the jaw each take a mean of the nearby phones' targets,
weighted by how firmly each phone holds that articulator and how near it is. Closures then override
the result, since a mean would never quite shut the lips or bring the tongue to the teeth.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...maths import Floats, smoothstep
from ...model.clip import Tracks
from ...model.phones import GLIDE_SPLIT, PAUSE_SECONDS, SILENCE, TABLE, UNMEASURED, Phone, parts_of
from ...model.timeline import RESTING_SECONDS
from ...resources import RIGS, table

_ROWS = TABLE["phones"]
_INDEX = {name: index for index, name in enumerate(_ROWS)}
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
_NEIGHBOURS = np.arange(-4, 6)
_HOLDS = np.array([row["holds"] for row in _ROWS.values()])
_JAW = np.array([row["jaw"] for row in _ROWS.values()])
_TOUCHES = {_INDEX[name]: row["touches"] for name, row in _ROWS.items() if "touches" in row}
_PARTS = ("shape", "round", "jaw")
_MAX_CORE_MARGIN = 0.06  # A long phone has its full hold for all but these seconds at each end.
# These scale the lips and the jaw for mumbled, ordinary and over-pronounced speech.
_LIP_GAINS, _JAW_GAINS = (0.5, 1.0, 1.3), (0.3, 1.0, 1.6)
_LEAST_FORCE, _VOICE_REACH = 0.1, 8  # The voice is the greatest force within so many phones.
_VOICE_POWERS = np.array([0.6, 1.4])  # Nobody was filmed shouting, so these are not fitted.
_ROUNDING_COVER, _CLOSED_POUT, _TOUCH_UNROUNDING = 0.75, 0.35, 0.4


class Fit(NamedTuple):
    """The numbers that `python -m tools.fit_lips` fits to filmed lips. Times are seconds."""

    # These have a row for each phone, by which its entries in the table are multiplied.
    sizes: Floats  # Of its shape.
    jaws: Floats
    holds: Floats
    # These have a row for each of the shape, the rounding and the jaw.
    reaches: Floats  # A phone's hold fades over so long before it, and so long after.
    leads: Floats  # It moves so long before the sound.
    core: Floats  # A phone has its full hold for this part of its length each side of its middle.
    settling: Floats  # The mouth rests so long after a phrase, and is ready so long before one.
    contact: Floats  # The lips take so long to shut, and to part.
    release: Floats  # They part at most this part of a closure before its end, and at most so long.
    loudness: (
        Floats  # A vowel's shape, and then its jaw, go by its share of the voice to these powers.
    )


@cache
def _stored_fit() -> Fit:
    stored = table(RIGS / "lip_fit.json")
    rows = np.array([stored["phones"][name] for name in _ROWS])
    return Fit(
        rows[:, 0], rows[:, 1], rows[:, 2:], *(np.array(stored[name]) for name in Fit._fields[3:])
    )


def mouth(
    phones: list[Phone], times: Floats, articulation: Floats, fps: float, fit: Fit | None = None
) -> Tracks:
    """Return the mouth's tracks. `articulation` runs from -1, mumbled, to 1, over-pronounced."""
    fit = fit or _stored_fit()
    rows, starts, ends, stress, force = _segments(phones)
    halves, is_rest = (ends - starts) / 2, rows == _INDEX[SILENCE]
    # Each phone has its full hold from one of these times to the other.
    margins = np.minimum(halves * (1 - 2 * fit.core), _MAX_CORE_MARGIN)
    margins = np.where(is_rest, np.minimum(fit.settling[:, None], halves), margins)
    firsts, lasts = starts + margins[0], ends - margins[1]
    near = np.clip(starts.searchsorted(times)[:, None] - 1 + _NEIGHBOURS, 0, len(rows) - 1)
    before, after = firsts[near] - times[:, None], times[:, None] - lasts[near]
    briskness = 1 + 0.25 * articulation[:, None]

    def blended(part: str, targets: Floats) -> Floats:
        column = _PARTS.index(part)
        (ahead, behind), lead = fit.reaches[column], fit.leads[column]
        distances = np.maximum(np.maximum((before - lead) / ahead, (after + lead) / behind), 0)
        holds = (_HOLDS * fit.holds)[rows, column][near] * np.exp(
            -((distances * briskness) ** 2)
        ) + 1e-30
        return np.einsum("tn,tnc->ct", holds / holds.sum(axis=1, keepdims=True), targets[near])

    # A syllable stands out from its neighbours, and a shout or a whisper scales them all.
    if all(phone.force == UNMEASURED for phone in phones):  # Timings came without their sound.
        force = force / UNMEASURED
    force = np.maximum(force, _LEAST_FORCE)[:, None]
    voice = sliding_window_view(np.pad(force[:, 0], _VOICE_REACH), 2 * _VOICE_REACH + 1).max(1)[
        :, None
    ]
    loud = (force / voice) ** fit.loudness * voice**_VOICE_POWERS
    effort = np.where(_IS_VOWEL[rows], loud[:, 0] * (0.85 + 0.2 * stress), 1.0)[:, None]
    lips = np.interp(articulation, [-1, 0, 1], _LIP_GAINS)
    shape = blended("shape", _TARGETS["shape"][rows] * fit.sizes[rows, None] * effort) * lips
    rounding = blended("round", _TARGETS["round"][rows] * np.sqrt(effort)) * np.sqrt(lips)
    rounding /= np.maximum(rounding.sum(axis=0), 1.0)
    drop = (_JAW * fit.jaws)[rows] * loud[:, 1] * (0.5 + 0.6 * stress)
    (jaw,) = blended("jaw", drop[:, None]) * np.interp(articulation, [-1, 0, 1], _JAW_GAINS)

    for row, share in _TOUCHES.items():
        touch = share * _contact(starts[rows == row], ends[rows == row], times, 1 / fps, fit)
        shape += touch * (np.outer(_TARGETS["shape"][row], lips) - shape)
        jaw, rounding = jaw * (1 - touch), rounding * (1 - _TOUCH_UNROUNDING * touch)

    shut, bitten = (
        _contact(starts[_CLOSES[rows] == name], ends[_CLOSES[rows] == name], times, 1 / fps, fit)
        for name in ("PP", "FF")
    )
    bitten *= 1 - shut
    # However far a sound reaches, the mouth is at rest soon after the last.
    resting = smoothstep(RESTING_SECONDS / 2, RESTING_SECONDS, times - phones[-1].end)
    free = (1 - shut - bitten) * (1 - resting)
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


def _contact(starts: Floats, ends: Floats, times: Floats, step: float, fit: Fit) -> Floats:
    """Return 1 while the lips touch. A contact shorter than a frame is moved to the nearest one."""
    contact, (shutting, parting), (share, most) = np.zeros(len(times)), fit.contact, fit.release
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        length = end - start
        first, last = start + min(0.15 * length, 0.015), end - min(share * length, most)
        frame = round((first + last) / 2 / step) * step
        if not first <= frame <= last:
            first = last = frame
        span = slice(*times.searchsorted((first - shutting, last + parting)))
        closing = smoothstep(first - shutting, first, times[span])
        opening = smoothstep(last + parting, last, times[span])
        contact[span] = np.maximum(contact[span], closing * opening)
    return contact
