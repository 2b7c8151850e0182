"""Kokoro's neural voices, with the times that the model itself gives each phoneme."""

import json
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import MienError, unknown
from ...model.phones import Phone
from ...model.sound import Audio, Voice
from .. import models
from . import espeak, neural_speech, onnx_models

NAME = "kokoro"
_RATE, _FRAME_SECONDS, _STYLE_SIZE = 24_000, 0.025, 256
_DURATIONS = "/encoder/Clip_output_0"  # This inner value has the frames of each phoneme.
_LAG_SECONDS = 0.065  # Its own times run this far behind those that the aligner hears.
_LANGUAGES = {"a": "en-us", "b": "en"}  # A speaker's name begins with one of these.


def is_kokoro_voice(voice: Voice) -> bool:
    return voice.variant.strip().lower() == NAME


def speakers(voice: Voice) -> list[str]:
    return [Path(file.name).stem for file in models.named(NAME).files[2:]]


def _speaker(voice: Voice) -> str:
    if (name := voice.speaker.strip().lower() or speakers(voice)[0]) not in speakers(voice):
        raise MienError(unknown("speaker", voice.speaker, speakers(voice)))
    return name


def language_of(voice: Voice) -> str:
    return _LANGUAGES[_speaker(voice)[0]]


def check(text: str, voice: Voice) -> None:
    models.named(NAME).required_paths()
    espeak.check(text, Voice(language_of(voice), "none", voice.rate, voice.pitch))


@lru_cache(maxsize=64)
def speak(text: str, voice: Voice) -> tuple[Audio, list[Phone]]:
    check(text, voice)
    weights, tokens, *styles = models.named(NAME).required_paths()
    with onnx_models.loading(weights.parent):
        session = _session(weights, weights.stat().st_mtime_ns)
        numbers = json.loads(tokens.read_bytes())["model"]["vocab"]
        path = styles[speakers(voice).index(_speaker(voice))]
        style = np.fromfile(path, "<f4").reshape(-1, 1, _STYLE_SIZE)

    def said(phonemes: list[str]) -> tuple[NDArray, Iterator[Phone]]:
        inputs = {
            "input_ids": np.array([[0, *(numbers[sign] for sign in phonemes), 0]], np.int64),
            "style": style[len(phonemes)],
            "speed": np.array([voice.rate / Voice.rate], np.float32),
        }
        samples, frames = (own.ravel() for own in session.run(None, inputs))
        starts = np.maximum(np.cumsum(frames)[:-1] * _FRAME_SECONDS - _LAG_SECONDS, 0)
        return samples, neural_speech.phones_of("".join(phonemes), starts, language_of(voice))

    reader = onnx_models.library("piper.phonemize_espeak").EspeakPhonemizer(espeak.data_folder())
    sentences = reader.phonemize(language_of(voice), neural_speech.repunctuated(text))
    letters = ([*"".join(sentence)] for sentence in sentences)
    return neural_speech.joined(map(said, neural_speech.pieces(letters, numbers)), _RATE, text)


@lru_cache(maxsize=1)
def _session(path: Path, changed: int) -> Any:
    model = onnx_models.library("onnx").load_from_string(path.read_bytes())
    model.graph.output.add().name = _DURATIONS
    runtime = onnx_models.library("onnxruntime")
    return runtime.InferenceSession(model.SerializeToString(), **onnx_models.session_settings())
