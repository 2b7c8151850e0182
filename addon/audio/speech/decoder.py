"""Whisper-tiny's decoder: the words of up to 30 seconds of speech, and their language."""

import json
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import networks
from ...model.sound import RATE
from ...networks import Weights, linear, standardised
from ...resources import BUILT
from . import encoder

WEIGHTS, TOKENS = BUILT / "whisper_decoder.npz", BUILT / "whisper_tokens.json"
BLOCKS, SECONDS = 4, 30
_MAX_NO_SPEECH = 0.6  # This is the threshold of OpenAI's own decoder.
_TOKENS_A_SECOND, _MAX_TOKENS = 10, 224
_QUIET_SECONDS, _WORDS_AT_ONCE = 1, 256


class Transcript(NamedTuple):
    text: str
    language: str | None  # Where there is no speech it stays unknown.
    is_stuck: bool = False  # The model repeated itself, or never came to an end.


@cache
def _tokens() -> dict[str, Any]:
    """Return each token's bytes as Latin-1 under `pieces`, and the numbers of special tokens."""
    return json.loads(TOKENS.read_bytes())


def languages() -> dict[str, int]:
    return _tokens()["languages"]


def transcribe(samples: NDArray, language: str | None) -> Transcript:
    """Hear the words, in `language` or else in the likeliest."""
    tokens, reader = _tokens(), _Reader(networks.weights(WEIGHTS), _states(samples))
    odds = networks.softmax(reader.scores_after([tokens["start"]]))
    if odds[tokens["no_speech"]] > _MAX_NO_SPEECH:
        return Transcript("", language)
    language = language or max(languages(), key=lambda name: odds[languages()[name]])
    latest, said, end = [languages()[language], *tokens["task"]], list[int](), len(tokens["pieces"])
    limit = min(round(len(samples) / RATE * _TOKENS_A_SECOND) + 5, _MAX_TOKENS)
    while not (is_stuck := len(said) >= limit or _is_looping(said)):
        scores = reader.scores_after(latest)[: end + 1]
        scores[tokens["suppressed"]] = -np.inf
        if (latest := [int(scores.argmax())]) == [end]:
            break
        said += latest
    text = "".join(tokens["pieces"][token] for token in said).encode("latin-1")
    return Transcript(text.decode(errors="replace").strip(), language, is_stuck)


def _states(samples: NDArray) -> NDArray:
    """Return the encoder's last outputs. The model expects 30 seconds, so silence fills them up."""
    own = encoder.features(np.pad(samples, (0, _QUIET_SECONDS * RATE))[: SECONDS * RATE - 1])
    silence = networks.weights(WEIGHTS)["silence"]
    return np.vstack([own[:, -silence.shape[1] :], silence[len(own) :]])


class _Reader:
    """Takes tokens in turn, and keeps what attention needs of the earlier ones."""

    def __init__(self, model: Weights, states: NDArray) -> None:
        self._model, self._count = model, 0
        self._heard = [
            np.ascontiguousarray(networks.heads(linear(states, model, f"{block}.heard"), 2))
            for block in range(BLOCKS)
        ]
        self._said = np.zeros((BLOCKS, *self._heard[0][:, :, : _MAX_TOKENS + 4].shape), "f")

    def scores_after(self, tokens: list[int]) -> NDArray:
        model = self._model
        for token in tokens:
            row = model["words"][None, token] * model["sizes"][token] + model["places"][self._count]
            self._count += 1
            for block, (said, heard) in enumerate(zip(self._said, self._heard, strict=True)):
                own = networks.heads(linear(standardised(row), model, f"{block}.qkv"), 3)
                said[:, :, self._count - 1] = own[1:, :, 0]
                mixed = networks.attention(own[0], *said[:, :, : self._count])
                row = row + linear(mixed, model, f"{block}.out")
                (query,) = networks.heads(linear(standardised(row), model, f"{block}.query"), 1)
                row += linear(networks.attention(query, *heard), model, f"{block}.listened")
                row += networks.fed_forward(row, model, block)
        last, words = standardised(row)[0] * model["gain"] + model["shift"], model["words"]
        # As floats, all the words at once would take 80 MB, and longer to read.
        parts = (words[at : at + _WORDS_AT_ONCE] for at in range(0, len(words), _WORDS_AT_ONCE))
        return np.concatenate([part.astype(np.float32) @ last for part in parts]) * model["sizes"]


def _is_looping(tokens: list[int]) -> bool:
    """Say whether the tokens end in a run that repeats too often to be speech.

    People repeat a word several times, but seldom a whole phrase.
    """
    repeats = {size: 4 if size < 8 else 2 for size in range(2, 30)}
    return bool(tokens) and any(
        tokens[-size * count :] == tokens[-size:] * count for size, count in repeats.items()
    )
