"""Piper's neural voices, with the times that the voice itself gives each phoneme."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import MienError, quoted, unknown
from ...jobs import check_stopped
from ...model.events import MAX_SECONDS
from ...model.phones import Phone, from_ipa, ipa_symbols
from ...model.sound import Audio, Voice
from .. import models
from . import espeak, onnx_models

_START, _PAD, _END = "^", "_", "$"
_STRESS = "\u02c8"
_SENTENCE = re.compile(r"(?<=[.!?\u3002])\s+")
_CLAUSE = re.compile(r"(.+?)(?:([,;:.!?])[,;:.!?\"')]*(?:\s+|$)|$)")
_PAUSE_SECONDS, _MAX_PHONEMES = 0.15, 400
_LAG_SECONDS = 0.025  # The voices' own times run this far behind those that the aligner hears.
# A node of an ONNX graph has its output, its name and its kind, as the protobuf fields 2, 3 and 4.
_CEIL_OUTPUT = re.compile(rb'\x12[\x01-\x7f]([\w/.:]+)(?:\x1a[\x01-\x7f][\w/.:]+)?"\x04Ceil')


def is_own(voice: Voice) -> bool:
    return is_file(voice) or models.is_voice_name(voice.variant.strip())


def is_file(voice: Voice) -> bool:
    return voice.variant.strip().lower().endswith(".onnx")


def _path(voice: Voice) -> Path:
    if not is_file(voice):
        return models.named(voice.variant.strip()).required_paths()[0]
    if not (path := Path(voice.variant.strip())).is_file():
        raise MienError("there is no such voice", path)
    return path


def _settings(voice: Voice) -> dict[str, Any]:
    path = Path(f"{_path(voice)}.json")
    if is_file(voice) and not path.is_file():
        raise MienError("a Piper voice needs this file beside it", path)
    return onnx_models.settings(path, "audio", "espeak", "inference", "phoneme_id_map")


def language_of(voice: Voice) -> str:
    return _settings(voice)["espeak"]["voice"]


def speakers(voice: Voice) -> list[str]:
    return [*_settings(voice).get("speaker_id_map", {})]


def _speaker(voice: Voice) -> int:
    settings, name = _settings(voice), voice.speaker.strip() or "0"
    number = settings.get("speaker_id_map", {}).get(name, int(name) if name.isdecimal() else -1)
    if not 0 <= number < settings.get("num_speakers", 1):
        raise MienError(unknown("speaker", name, speakers(voice) or ["0"]))
    return number


def check(text: str, voice: Voice) -> None:
    espeak.check(text, Voice(language_of(voice), "none", voice.rate, voice.pitch))
    _speaker(voice)
    onnx_models.runtime()


@lru_cache(maxsize=64)
def speak(text: str, voice: Voice) -> tuple[Audio, list[Phone]]:
    check(text, voice)
    settings, path = _settings(voice), _path(voice)
    ids, rate, manner = (
        settings["phoneme_id_map"],
        settings["audio"]["sample_rate"],
        settings["inference"],
    )
    # The voice's noise is seeded as it is loaded, so only a fresh one says a line the same again.
    onnx_models.runtime().set_seed(1)
    session = onnx_models.session(
        _with_durations(path, path.stat().st_mtime_ns), path, is_reused=False
    )
    pace = manner["length_scale"] * Voice.rate / voice.rate
    given = {"scales": np.array([manner["noise_scale"], pace, manner["noise_w"]], np.float32)}
    if settings.get("num_speakers", 1) > 1:
        given["sid"] = np.array([_speaker(voice)], np.int64)
    blocks, phones, now = [], list[Phone](), 0.0
    for spelt in _sentences(text, language_of(voice)):
        check_stopped()
        letters = [letter for letter in spelt if letter in ids]
        tokens = [ids[own][0] for letter in (_START, *letters) for own in (letter, _PAD)] + ids[
            _END
        ]
        inputs = {
            "input": np.array([tokens], np.int64),
            "input_lengths": np.array([len(tokens)], np.int64),
        }
        samples, lengths = (own.ravel() for own in session.run(None, given | inputs))
        edges = now + np.append(0, np.cumsum(lengths)) / lengths.sum() * len(samples) / rate
        phones += _phones("".join(letters), edges, language_of(voice))
        blocks += [samples, np.zeros(round(_PAUSE_SECONDS * rate), np.float32)]
        if (now := edges[-1] + len(blocks[-1]) / rate) > MAX_SECONDS:
            raise MienError("this takes longer to say than the limit of one hour")
    if not phones:
        raise MienError(f"there is nothing to pronounce in {quoted(text)}")
    samples = np.concatenate(blocks[:-1])
    return Audio(
        (samples * 0.9 / max(np.abs(samples).max(), 0.01)).astype(np.float32), rate
    ), phones


def _sentences(text: str, language: str) -> Iterator[str]:
    """Yield each sentence's IPA with its punctuation, by which the voice shapes its tune."""
    for sentence in _SENTENCE.split(" ".join(text.split())):
        clauses = _CLAUSE.findall(sentence)
        spelt = espeak.transcribe([words for words, _ in clauses], language)
        whole = " ".join(own + mark for own, (_, mark) in zip(spelt, clauses, strict=True) if own)
        # Memory grows with the square of a sentence's length, so a rambling one is cut up.
        yield from re.findall(
            rf"\S.{{0,{_MAX_PHONEMES}}}(?!\S)", unicodedata.normalize("NFD", whole)
        )


def _phones(spelt: str, edges: np.ndarray, language: str) -> Iterator[Phone]:
    """Each letter is followed by a pad, with which the next sound begins."""
    starts = np.maximum(edges[1:-2:2] - _LAG_SECONDS, edges[0])
    spelt, place = espeak.corrected(spelt, language), 0
    for symbol in ipa_symbols(spelt):
        if (first := spelt.find(symbol, place)) < 0:
            continue
        marks = re.match(r"[\u02d0\u02d1\u0300-\u036f]*", spelt[first + len(symbol) :])
        place = first + len(symbol) + (marks.end() if marks else 0)
        first -= spelt[first - 1 : first] in (_STRESS, "\u02cc") and first > 0
        yield from from_ipa(spelt[first:place], float(starts[first]), float(starts[place]))


@lru_cache(maxsize=2)
def _with_durations(path: Path, changed: int) -> bytes:
    """Return the model with one more output: the frames that it gives each token.

    Protobuf merges a field that is repeated, so the output can simply be put on the end.
    """
    content = onnx_models.read(path)
    if (found := _CEIL_OUTPUT.search(content)) is None:
        raise models.damaged(path)
    addition = found[1]
    for tag in (b"\x0a", b"\x62", b"\x3a"):  # These are a value's name, an output and the graph.
        addition = tag + bytes([len(addition)]) + addition
    return content + addition
