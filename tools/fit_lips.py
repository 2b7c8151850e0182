"""Fits the coarticulation to one GRID speaker's filmed lips: `python -m tools.fit_lips`."""

import json
from collections.abc import Sequence

import numpy as np

from addon.behaviour.lip_sync.coarticulation import Fit, mouth
from addon.blender.common import shutdown
from addon.blender.common.access import required
from addon.maths import Floats
from addon.model.phones import TABLE
from addon.resources import RIGS

from . import lips
from .lips import Film

# GRID has few words, so each number is drawn towards what phonetics would have it be.
_PRIOR = Fit(
    sizes=np.ones(len(TABLE["phones"])),
    jaws=np.ones(len(TABLE["phones"])),
    holds=np.ones((len(TABLE["phones"]), 3)),
    reaches=np.array([[0.05, 0.045], [0.11, 0.06], [0.05, 0.05]]),
    leads=np.full(3, 0.015),
    core=np.array(0.2),
    settling=np.array([0.09, 0.09]),
    contact=np.array([0.075, 0.06]),
    release=np.array([0.4, 0.04]),
    loudness=np.array([0.35, 1.5]),
)
# What all phones share is seen often, and may stray further than any one phone's numbers.
# The tracker sees no tongue and little rounding, so it has little say in either.
_SIZE_FREEDOM = np.where(np.isin([*TABLE["phones"]], ["TH", "L", "T"]), 0.08, 0.25)
_FREEDOM: tuple[Floats | float, ...] = (_SIZE_FREEDOM, 0.35, np.array([0.5, 0.3, 0.5]), *[1.0] * 7)
_FIRMNESS, _WIDTH_WEIGHT, _ROUNDS, _MARGIN_SECONDS = 4e-4, 0.4, 8, 0.12


def _with(steps: Floats) -> Fit:
    """Return the prior, with a step for each of its numbers."""
    own = np.split(steps, np.cumsum([np.size(part) for part in _PRIOR]))
    return Fit._make(
        prior * np.exp(freedom * step.reshape(np.shape(prior)))
        for prior, freedom, step in zip(_PRIOR, _FREEDOM, own, strict=False)
    )


def fitted(films: Sequence[Film], firmness: float = _FIRMNESS) -> Fit:
    """Find the least squares by Gauss and Newton, with the films end to end as one line."""
    phones, times, truths = [], [], []
    for film, start in zip(films, 10.0 * np.arange(len(films)), strict=True):
        own = required(film.line.analysis).phones
        phones += [
            phone._replace(start=phone.start + start, end=phone.end + start) for phone in own
        ]
        is_used = (film.times > own[0].start - _MARGIN_SECONDS) & (
            film.times < own[-1].end + _MARGIN_SECONDS
        )
        times.append(film.times[is_used] + start)
        truths.append(film.lips[:, is_used])
    frames, (gap, width) = np.concatenate(times), np.hstack(truths)
    fps, width = 1 / np.diff(frames)[0], (width - width.mean()) / width.std()

    def misses(steps: Floats) -> Floats:
        ours = lips.lips_of(mouth(phones, frames, 0 * frames, round(fps), _with(steps)))
        # The tracker understates how far lips round, so only the course of the width counts.
        course = (ours[1] - ours[1].mean()) / ours[1].std()
        errors = np.append((ours[0] - gap) / gap.std(), _WIDTH_WEIGHT * (course - width))
        return np.append(errors / np.sqrt(len(frames)), np.sqrt(firmness) * steps)

    steps = np.zeros(sum(map(np.size, _PRIOR)))
    for _ in range(_ROUNDS):
        now = misses(steps)
        slopes = np.transpose(
            [(misses(steps + 0.1 * unit) - now) / 0.1 for unit in np.eye(len(steps))]
        )
        way = np.linalg.lstsq(slopes, -now, rcond=None)[0]
        steps = min(
            (steps + by * way for by in (1, 0.5, 0.25, 0)), key=lambda at: np.sum(misses(at) ** 2)
        )
    return _with(steps)


def save(fit: Fit) -> None:
    about = (
        "Written by tools/fit_lips.py, from speaker s1 of the GRID corpus (Cooke, Barker, "
        "Cunningham and Shao; CC BY 4.0). A phone has factors for its shape, jaw and three holds."
    )
    rows = zip(TABLE["phones"], np.column_stack(fit[:3]).round(2).tolist(), strict=True)
    entries = {"version": 1, "about": about}
    entries |= {name: np.round(getattr(fit, name), 3).tolist() for name in Fit._fields[3:]}
    lines = [f"  {json.dumps(name)}: {json.dumps(value)}," for name, value in entries.items()]
    phones = ",\n".join(f'    "{name}": {row}' for name, row in rows)
    (RIGS / "lip_fit.json").write_text(
        "\n".join(["{", *lines, '  "phones": {', phones, "  }", "}\n"])
    )


if __name__ == "__main__":
    # The phones are timed a little differently with a transcript and without one.
    save(
        fitted(
            [
                film
                for has_words in (True, False)
                for film in lips.films("grid/s1_*.flac", has_words)
            ]
        )
    )
    shutdown.leave(0)
