"""Fits the probes that hear phones and feelings: `python -m tools.hearing.fit`.

It needs `../shared`, and the voices that `mien models` lists.
"""

from collections.abc import Sequence

import numpy as np

from addon import networks
from addon.audio.speech.hearing import FEELINGS, PROBE, SOUNDS
from addon.blender.common import shutdown
from addon.model.phones import SILENCE
from addon.networks import Weights

from .. import probes
from . import corpus
from .examples import Example, examples

_COPIES = {
    "emodb": 9,
    "grid": 3,
    "espeak": 2,
    "cori": 4,
    "john": 3,
    "ljspeech": 3,
    "kokoro": 6,
    "others": 2,
}
_EPOCHS = 6
# These did best on EmoDB's actors, left out two at a time.
_SHRINKAGE, _TEMPERATURE = 0.3, 4.0


def phone_probe(made: Sequence[Example]) -> Weights:
    features = np.concatenate([example.features for example in made])
    truths = np.eye(len(SOUNDS), dtype="f")[np.concatenate([example.phones for example in made])]

    def errors(outputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return networks.softmax(outputs) - truths[rows]

    return probes.fitted(features, np.zeros(len(SOUNDS)), errors, _EPOCHS)


def feeling_probe(acted: Sequence[Example], plain: Sequence[Example]) -> Weights:
    """Return Fisher's discriminant for the mean features of a take.

    Plain speech only adds to the spread that is ignored. As more examples of a neutral voice, it
    would teach that English has no feeling, since all of the acting is German.
    """
    means = [
        np.array([own.features[own.phones != SOUNDS.index(SILENCE)].mean(0, "f") for own in made])
        for made in (acted, plain)
    ]
    deviation = np.vstack(means).std(axis=0)
    ours, others = (rows / deviation for rows in means)
    kinds = np.array([FEELINGS.index(example.take.feeling) for example in acted])
    centres = np.array([ours[kinds == kind].mean(axis=0) for kind in range(len(FEELINGS))])
    misses = ours - centres[kinds], others - centres[FEELINGS.index("neutral")]
    spread = np.mean([rows.T @ rows / len(rows) for rows in misses], axis=0)
    matrix = np.linalg.solve(spread + _SHRINKAGE * np.eye(len(spread)), centres.T) / _TEMPERATURE
    bias = -(centres * matrix.T).sum(axis=1) / 2
    # Only differences count, and small numbers keep their digits in 16 bits.
    matrix, bias = matrix - matrix[:, :1], bias - bias[0]
    return {"feelings": matrix / deviation[:, None], "feelings.bias": bias}


if __name__ == "__main__":
    random, made = np.random.default_rng(0), {}
    for source, copies in _COPIES.items():
        takes = [take for take in corpus.takes(source) if take.phones]
        made[source] = [example for _ in range(copies) for example in examples(takes, random)]
    plain = [
        own for source in ("grid", "cori", "john", "ljspeech", "kokoro") for own in made[source]
    ]
    every = [example for own in made.values() for example in own]
    probes.save(phone_probe(every) | feeling_probe(made["emodb"], plain), PROBE)
    shutdown.leave(0)
