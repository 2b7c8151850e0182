"""onnx-asr's Whisper, made to tell the language that it heard, and whether it heard speech at all.

Importing this loads ONNX Runtime.
"""

import json
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx_asr.models.whisper import WhisperHf
from onnx_asr.preprocessors.numpy_preprocessor import WhisperPreprocessorNumpy

from ...model.sound import RATE

_MAX_NO_SPEECH = 0.6  # This is the threshold of OpenAI's own decoder.
_TOKENS_A_SECOND, _MAX_TOKENS = 10, 224


class Hearing(NamedTuple):
    text: str
    language: str | None  # Where there is no speech it stays unknown.
    is_stuck: bool = False  # The model repeated itself, or never came to an end.


class Whisper(WhisperHf):
    def __init__(
        self, encoder: Path, decoder: Path, vocabulary: Path, config: Path, settings: Any
    ) -> None:
        generation = json.loads(config.read_bytes())
        self.languages = {name[2:-2]: token for name, token in generation["lang_to_id"].items()}
        self._suppressed = generation["suppress_tokens"]
        self._no_speech = generation["no_timestamps_token_id"] - 1
        special = {
            "<|startoftranscript|>": generation["decoder_start_token_id"],
            "<|transcribe|>": generation["task_to_id"]["transcribe"],
            "<|notimestamps|>": generation["no_timestamps_token_id"],
        }
        with tempfile.TemporaryDirectory() as folder:  # onnx-asr wants these in a file apart.
            (added := Path(folder, "tokens.json")).write_text(json.dumps(special))
            files = {"encoder": encoder, "decoder": decoder, "vocab": vocabulary}
            super().__init__(files | {"added_tokens": added}, WhisperPreprocessorNumpy, settings)

    def hear(self, samples: NDArray, language: str | None) -> Hearing:
        """Hear up to 30 seconds, in `language` or else in the likeliest."""
        states = self._encode(samples[None], np.array([len(samples)]))
        logits, _ = super()._decode(self._detect_lang_input, self._create_state(), states)
        odds = np.exp(logits[0, -1] - logits.max())
        if odds[self._no_speech] > _MAX_NO_SPEECH * odds.sum():
            return Hearing("", language)
        language = language or max(self.languages, key=lambda name: odds[self.languages[name]])
        prompt = self._transcribe_input.copy()
        prompt[0, 1] = self.languages[language]
        limit = min(round(len(samples) / RATE * _TOKENS_A_SECOND) + 5, _MAX_TOKENS)
        said = self._decoding(states, prompt, prompt.size + limit)[0, prompt.size :].tolist()
        is_stuck = said[-1] != self._eos_token_id or _is_looping(said[:-1])
        return Hearing(self._decode_tokens(said).text.strip(), language, is_stuck)

    def _decode(self, tokens: NDArray, prev_state: Any, encoder_out: Any) -> tuple[NDArray, Any]:
        """Allow only the tokens of words, and only the end once the model repeats itself."""
        logits, state = super()._decode(tokens, prev_state, encoder_out)
        logits = logits[:, -1:, : self._eos_token_id + 1].copy()
        logits[..., [token for token in self._suppressed if token < self._eos_token_id]] = -np.inf
        if _is_looping(tokens[0].tolist()):
            logits[..., self._eos_token_id] = np.inf
        return logits, state


def _is_looping(tokens: list[int]) -> bool:
    """Say whether the tokens end in a run that repeats too often to be speech.

    People repeat a word several times, but seldom a whole phrase.
    """
    repeats = {size: 4 if size < 8 else 2 for size in range(2, 30)}
    return any(tokens[-size * count :] == tokens[-size:] * count for size, count in repeats.items())
