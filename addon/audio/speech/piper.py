"""Piper's neural voices, with the times that the voice itself gives each phoneme."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import MienError, quoted, unknown
from ...maths import Floats
from ...model.phones import Phone, from_ipa
from ...model.sound import Audio, Voice
from .. import models
from . import espeak, neural_speech, onnx_models

# The other kinds, such as pinyin, need large libraries and models of their own.
_FROM_PHONEMES, _FROM_LETTERS = "espeak", "text"
_LAG_SECONDS = 0.025  # The voices' own times run this far behind those that the aligner hears.


def is_piper_voice(voice: Voice) -> bool:
    return is_file(voice) or models.is_voice_name(voice.variant.strip())


def is_file(voice: Voice) -> bool:
    return voice.variant.strip().lower().endswith(".onnx")


def _path(voice: Voice) -> Path:
    if not is_file(voice):
        return models.named(voice.variant.strip()).required_paths()[0]
    if not (path := Path(voice.variant.strip())).is_file():
        raise MienError("there is no such voice", path)
    return path


def _config(voice: Voice) -> Any:
    path = Path(f"{_path(voice)}.json")
    if is_file(voice) and not path.is_file():
        raise MienError("a Piper voice needs this file beside it", path)
    with onnx_models.loading(path):
        settings = json.loads(path.read_bytes())
        # Some voices were saved with the name of Piper's enum in place of its value.
        kind = str(settings.get("phoneme_type", _FROM_PHONEMES)).rpartition(".")[2].lower()
        if kind not in (_FROM_PHONEMES, _FROM_LETTERS):
            cause = f"Mien cannot use a voice whose phoneme_type is {quoted(kind)}; choose another"
            raise MienError(cause, path)
        return onnx_models.library("piper").PiperConfig.from_dict(settings | {"phoneme_type": kind})


def language_of(voice: Voice) -> str:
    return _config(voice).espeak_voice


def speakers(voice: Voice) -> list[str]:
    return [*_config(voice).speaker_id_map]


def _speaker(voice: Voice) -> int:
    config, name = _config(voice), voice.speaker.strip() or "0"
    number = config.speaker_id_map.get(name, int(name) if name.isdecimal() else -1)
    if not 0 <= number < config.num_speakers:
        raise MienError(unknown("speaker", name, speakers(voice) or ["0"]))
    return number


def check(text: str, voice: Voice) -> None:
    espeak.check(text, Voice(language_of(voice), "none", voice.rate, voice.pitch))
    _speaker(voice)


@lru_cache(maxsize=64)
def speak(text: str, voice: Voice) -> tuple[Audio, list[Phone]]:
    check(text, voice)
    model = _load(voice)
    spoken = (_said(model, phonemes, voice) for phonemes in _sentences(model, text))
    return neural_speech.joined(spoken, model.config.sample_rate, text)


def _said(model: Any, phonemes: list[str], voice: Voice) -> tuple[NDArray, Iterator[Phone]]:
    config = model.config
    manner = onnx_models.library("piper").SynthesisConfig(
        speaker_id=_speaker(voice), length_scale=config.length_scale * Voice.rate / voice.rate
    )
    timed = _letters_as_phones if config.phoneme_type == _FROM_LETTERS else neural_speech.phones_of
    samples, lengths = model.phoneme_ids_to_audio(
        model.phonemes_to_ids(phonemes), manner, include_alignments=True
    )
    # Each phoneme follows a pad, with which its sound begins.
    pads = 1 + np.cumsum([0, *(len(config.phoneme_id_map[sign]) + 1 for sign in phonemes)])
    starts = np.cumsum(lengths)[pads - 1] / config.sample_rate
    # A cluster of vowels is one phoneme of several letters.
    letters = np.cumsum([0, *map(len, phonemes)])
    starts = np.interp(np.arange(letters[-1] + 1), letters, starts) - _LAG_SECONDS
    return samples, timed("".join(phonemes), np.maximum(starts, 0), config.espeak_voice)


def _load(voice: Voice) -> Any:
    """Load a voice afresh.

    Its noise is seeded then, so only a fresh one says a line the same.
    """
    path, runtime = _path(voice), onnx_models.library("onnxruntime")
    runtime.set_seed(1)
    with onnx_models.loading(path):
        session = runtime.InferenceSession(
            _with_alignments(path, path.stat().st_mtime_ns),
            **onnx_models.session_settings(is_reused=False),
        )
    return onnx_models.library("piper").PiperVoice(
        session, _config(voice), espeak.data_folder(), use_tashkeel=False
    )


@lru_cache(maxsize=2)
def _with_alignments(path: Path, changed: int) -> bytes:
    """Return the model with one more output: the frames that it gives each phoneme."""
    model = onnx_models.library("onnx").load_from_string(path.read_bytes())
    if len(model.graph.output) < 2:
        onnx_models.library("piper.patch_voice_with_alignment").add_alignment_output(model)
    return model.SerializeToString()


def _sentences(model: Any, text: str) -> Iterator[list[str]]:
    known = model.config.phoneme_id_map
    if model.config.phoneme_type == _FROM_LETTERS:
        if number := re.search(r"\d+", text):
            raise MienError(f"this voice reads only letters; write {number[0]} in words")
        text = "".join(letter if letter in known else letter.lower() for letter in text)
    return neural_speech.pieces(model.phonemize(neural_speech.repunctuated(text)), known)


def _letters_as_phones(text: str, starts: Floats, language: str) -> Iterator[Phone]:
    """Spread each word's phones over the time that its letters take."""
    words = [*re.finditer(r"[\w'\u0300-\u036f]+", text)]
    spellings = espeak.transcribe([word[0] for word in words], language)
    for word, ipa in zip(words, spellings, strict=True):
        span = float(starts[word.start()]), float(starts[word.end()])
        yield from from_ipa(espeak.corrected(ipa, language), *span)
