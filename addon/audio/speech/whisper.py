"""Whisper, which hears a recording's words and its language."""

from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...jobs import Job
from ...maths import Floats
from ...model.sound import RATE, Audio
from .. import acoustics, models
from ..acoustics import STEPS
from . import onnx_models

_WINDOW, _HOP, _BANDS, _FRAMES = 400, 160, 80, 3000  # The model takes 30 seconds at a time.
_MAX_PIECE_STEPS, _RETRY_STEPS = 28 * STEPS, 9 * STEPS
_TOKENS_A_SECOND, _MAX_TOKENS = 10, 224
_ESPEAK_CODES = {"zh": "cmn", "no": "nb", "nn": "nb", "en": "en-us"}


class Heard(NamedTuple):
    text: str
    language: str


def fetched_model() -> models.Model | None:
    return next(iter(models.fetched(models.RECOGNISER)), None)


def hear(model: models.Model, audio: Audio, level: Floats, language: str | None) -> Job[Heard]:
    """Without a `language`, that of the first half minute is taken for the whole."""
    paths = model.required_paths()
    listener = _listener(
        *paths, changed=tuple(own.exists() and own.stat().st_mtime_ns for own in paths)
    )
    texts, code = [], listener.code_of(language)
    pieces = [*_pieces(level, _MAX_PIECE_STEPS)]
    while pieces:
        first, last = pieces.pop(0)
        yield first / len(level)
        samples = audio.samples[first * RATE // STEPS : last * RATE // STEPS]
        text, code, is_stuck = listener.hear(samples, code)
        if is_stuck and last - first > _RETRY_STEPS:
            # A model that repeats itself has lost its place, which is rarer in shorter pieces.
            shorter = _pieces(level[first:last], _RETRY_STEPS)
            pieces[:0] = [(first + start, first + end) for start, end in shorter]
        else:
            texts.append(text)
    found = code or "en"
    return Heard(" ".join(texts).strip(), language or _ESPEAK_CODES.get(found, found))


def _pieces(level: Floats, longest: int) -> Iterator[tuple[int, int]]:
    """Skip what is silent, in which the model would make words up."""
    is_sounding = acoustics.above_noise(level)
    pieces = acoustics.cut_at_pauses(level, longest // 2, longest)
    return ((first, last) for first, last in pieces if is_sounding[first:last].sum() > 4)


class _Listener:
    def __init__(self, encoder: Path, decoder: Path, vocabulary: Path, config: Path) -> None:
        self._config = onnx_models.settings(config, "lang_to_id", "task_to_id", "suppress_tokens")
        self._texts = {number: text for text, number in onnx_models.settings(vocabulary).items()}
        self._encoder, self._decoder = (
            onnx_models.session(onnx_models.read(own), own) for own in (encoder, decoder)
        )
        self._languages = {
            name[2:-2]: number for name, number in self._config["lang_to_id"].items()
        }

    def code_of(self, language: str | None) -> str | None:
        own = (language or "").lower().replace("_", "-").partition("-")[0]
        own = next((code for code, theirs in _ESPEAK_CODES.items() if theirs == own), own)
        return own if own in self._languages else None

    def hear(self, samples: NDArray, code: str | None) -> tuple[str, str, bool]:
        """Return the words, their language, and whether the model failed to reach an end."""
        config = self._config
        (states,) = self._encoder.run(
            ["last_hidden_state"], {"input_features": _log_mel(samples)[None]}
        )
        tokens, end = [config["decoder_start_token_id"]], config["eos_token_id"]
        odds, memory = self._step(states, tokens, None)
        code = code or max(self._languages, key=lambda name: odds[self._languages[name]])
        for token in (
            self._languages[code],
            config["task_to_id"]["transcribe"],
            config["no_timestamps_token_id"],
        ):
            odds, memory = self._step(states, [token], memory)
        said: list[int] = []
        for _ in range(min(round(len(samples) / RATE * _TOKENS_A_SECOND) + 5, _MAX_TOKENS)):
            odds[config["suppress_tokens"]] = -np.inf
            if (token := int(odds[: end + 1].argmax())) == end or _is_looping([*said, token]):
                break
            said.append(token)
            odds, memory = self._step(states, [token], memory)
        spelt = bytes(_bytes_of()[letter] for token in said for letter in self._texts[token])
        return spelt.decode(errors="ignore").strip(), code, token != end

    def _step(
        self, states: NDArray, tokens: list[int], memory: dict | None
    ) -> tuple[NDArray, dict]:
        """Return the odds of the next token, and what the decoder remembers for the next step."""
        pasts = [own for own in self._decoder.get_inputs() if own.name.startswith("past")]
        kept = memory or {
            own.name: np.zeros((1, own.shape[1], 0, own.shape[3]), np.float32) for own in pasts
        }
        names = ["logits", *(name.replace("past_key_values", "present") for name in kept)]
        given = {"input_ids": np.array([tokens], np.int64), "encoder_hidden_states": states}
        odds, *presents = self._decoder.run(
            names, given | kept | {"use_cache_branch": np.array([bool(memory)])}
        )
        fresh = zip(kept, presents, strict=True)
        return odds[0, -1], kept | {
            name: own for name, own in fresh if not memory or ".decoder." in name
        }


@lru_cache(maxsize=1)
def _listener(*paths: Path, changed: tuple[int, ...]) -> _Listener:
    return _Listener(*paths)


def _is_looping(tokens: list[int]) -> bool:
    """People repeat a word several times, but seldom a whole phrase."""
    repeats = {size: 4 if size < 8 else 2 for size in range(2, 30)}
    return any(tokens[-size * count :] == tokens[-size:] * count for size, count in repeats.items())


@cache
def _bytes_of() -> dict[str, int]:
    """The vocabulary spells each byte that is not printable as a letter past 255."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = (byte for byte in range(256) if byte not in printable)
    return {chr(byte): byte for byte in printable} | {
        chr(256 + n): byte for n, byte in enumerate(others)
    }


def _log_mel(samples: NDArray) -> NDArray:
    whole = np.pad(samples / max(np.abs(samples).max(), 1e-4) * 0.7, (_WINDOW // 2, _FRAMES * _HOP))
    windows = sliding_window_view(whole, _WINDOW)[::_HOP][:_FRAMES] * np.hanning(_WINDOW + 1)[:-1]
    logs = np.log10(np.maximum(_mel_filters() @ (np.abs(np.fft.rfft(windows)) ** 2).T, 1e-10))
    return ((np.maximum(logs, logs.max() - 8) + 4) / 4).astype(np.float32)


@cache
def _mel_filters() -> Floats:
    """Return Slaney's triangles, whose scale is linear up to 1 kHz, or 15 mels."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, _BANDS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))
    heard = np.fft.rfftfreq(_WINDOW, 1 / RATE)
    triples = sliding_window_view(edges, 3)
    return np.array([np.interp(heard, own, [0, 2 / np.ptp(own), 0]) for own in triples])
