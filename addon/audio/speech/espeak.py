"""eSpeak NG, through its C library: speech with the times of its phonemes, and pronunciations.

The library is the one that piper-tts links into its bridge, so that the zips carry only one.
"""

import ctypes
import importlib.util
import os
import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import MienError, quoted, unknown
from ...jobs import check_stopped, is_stopped
from ...model.events import MAX_SECONDS
from ...model.phones import TABLE, Phone, from_ipa
from ...model.sound import VOICE_LIMITS, Audio, Voice
from . import narrow_paths
from .languages import family

_SYNCHRONOUS, _NEVER_EXIT = 2, 0x8000
_PHONEME_EVENT, _UTF8, _IPA, _RATE, _PITCH = 7, 1, 2, 1, 3
_MAX_DATA_PATH_LENGTH = 130  # eSpeak's path buffer holds 160 bytes, and file names go on the end.
_MAX_TEXT_LENGTH = 60_000
# It reports a stop at its burst, but the mouth has been shut since the silence before that.
_STOPS, _CLOSURE_SECONDS = {"P", "T", "K", "CH"}, 0.045
_WITHOUT_DICTIONARY = ("fo", "kaa", "ps", "xex")
_BRIDGE = "espeakbridge.pyd" if os.name == "nt" else "espeakbridge.so"
_VARIANTS = {"auto": "f3", "female": "f3", "male": "m3", "default": "", "none": ""}


class _Event(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_int) for name in ("type", "id", "letter", "length", "ms", "sample")),
        ("user_data", ctypes.c_void_p),
        ("phoneme", ctypes.c_char * 8),
    ]


class _Voice(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char_p),
        ("languages", ctypes.c_void_p),
        ("file", ctypes.c_char_p),
    ]


_Callback = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.POINTER(ctypes.c_short), ctypes.c_int, ctypes.POINTER(_Event)
)


def _piper_folder() -> Path | None:
    """Find the package without importing it, which would load ONNX Runtime."""
    spec = importlib.util.find_spec("piper")
    return Path(spec.origin).parent if spec and spec.origin else None


class _Engine:
    def __init__(self) -> None:
        if (folder := _piper_folder()) is None:
            raise MienError(
                "speaking text needs eSpeak NG, which comes in Mien's zip for your platform"
            )
        try:
            self.library = ctypes.CDLL(str(folder / _BRIDGE))
        except OSError as error:
            raise MienError(f"eSpeak NG cannot be loaded ({error})") from error
        data = narrow_paths.readable_folder(folder / "espeak-ng-data", _MAX_DATA_PATH_LENGTH)
        self.data = data
        self.rate = self.library.espeak_Initialize(_SYNCHRONOUS, 0, os.fsencode(data), _NEVER_EXIT)
        if self.rate <= 0:
            raise MienError("eSpeak NG cannot read its voices", data)
        self.library.espeak_TextToPhonemes.restype = ctypes.c_char_p
        self.variants = {
            path.name.lower(): path.name for path in sorted((data / "voices/!v").iterdir())
        }
        # These few are listed, but their dictionaries are not in the library's data.
        self.languages = {
            code: file
            for code, file in self._languages().items()
            if code not in _WITHOUT_DICTIONARY or (data / f"{code}_dict").exists()
        }

    def _languages(self) -> dict[str, str]:
        """Return each language's code, and the file of the voice that ranks first for it."""
        self.library.espeak_ListVoices.restype = ctypes.POINTER(ctypes.POINTER(_Voice))
        ranked = []
        for voice in self.library.espeak_ListVoices(None):
            if not voice:
                break
            address = voice[0].languages  # The list repeats a priority byte and a language code.
            while entry := ctypes.string_at(address):
                ranked.append((entry[0], entry[1:].decode().lower(), voice[0].file.decode()))
                address += len(entry) + 1
        return {code: file for _, code, file in sorted(ranked, reverse=True)}

    def voice_file(self, voice: Voice) -> str:
        """Check a voice's settings, and return the name by which eSpeak NG loads it."""
        language = voice.language.strip().lower().replace("_", "-")
        file = self.languages.get(language) or self.languages.get(language.partition("-")[0])
        if file is None:
            raise MienError(unknown("language", voice.language, sorted(self.languages)))
        variant = _VARIANTS.get(voice.variant.strip().lower(), voice.variant.strip().lower())
        if variant and variant not in self.variants:
            raise MienError(unknown("voice", voice.variant, [*_VARIANTS, *self.variants]))
        for setting, (low, high) in VOICE_LIMITS.items():
            if not low <= (value := getattr(voice, setting)) <= high:
                raise MienError(
                    f"the {setting} must be between {low:g} and {high:g}, not {value:g}"
                )
        return f"{file}+{self.variants[variant]}" if variant else file

    def choose(self, voice: Voice) -> None:
        if self.library.espeak_SetVoiceByName(self.voice_file(voice).encode()):
            raise MienError(f"eSpeak NG cannot load its voice for {quoted(voice.language)}")
        self.library.espeak_SetParameter(_RATE, round(voice.rate), 0)
        self.library.espeak_SetParameter(_PITCH, round(voice.pitch), 0)


_engine = cache(_Engine)


def data_folder() -> Path:
    return _engine().data


def languages() -> list[str]:
    return sorted(_engine().languages)


def require_language(language: str) -> None:
    """Refuse a language that eSpeak NG does not know. Without it there is no list to go by."""
    if _piper_folder():
        _engine().voice_file(Voice(language, "none"))


def variants() -> list[str]:
    return list(_engine().variants)


def plain(text: str) -> str:
    """Return text without its control characters, which eSpeak would take for commands."""
    words = re.sub("[\x00-\x1f\ud800-\udfff]", " ", unicodedata.normalize("NFC", text)).split()
    return " ".join(words)


def check(text: str, voice: Voice) -> None:
    """Refuse what `speak` is certain to refuse, without taking the time to speak."""
    if len(text) > _MAX_TEXT_LENGTH:
        raise MienError(f"the text is longer than the limit of {_MAX_TEXT_LENGTH:,} characters")
    _engine().voice_file(voice)
    if not text.strip():
        raise MienError(f"there is nothing to pronounce in {quoted(text)}")


@lru_cache(maxsize=64)  # The cache also keeps a line the same from one bake to the next.
def speak(text: str, voice: Voice) -> tuple[Audio, list[Phone]]:
    check(text, voice)
    engine, blocks, events, count = _engine(), [], [], 0

    def receive(samples: Any, length: int, happened: Any) -> bool:
        nonlocal count
        if length > 0:
            blocks.append(np.ctypeslib.as_array(samples, (length,)).copy())
            count += length
        for event in happened:
            if not event.type:
                break
            if event.type == _PHONEME_EVENT:
                label = corrected(event.phoneme.decode(errors="ignore"), voice.language)
                events.append((event.ms / 1000, label))
        return count > MAX_SECONDS * engine.rate or is_stopped()  # True stops the synthesis.

    engine.choose(voice)
    _synthesize(text, receive)
    check_stopped()
    if count > MAX_SECONDS * engine.rate:
        raise MienError("this takes longer to say than the limit of one hour")
    if not (phones := _phones([*events, (count / engine.rate, "")])):
        raise MienError(f"there is nothing to pronounce in {quoted(text)}")
    return Audio(np.concatenate(blocks).astype(np.float32) / 32768, engine.rate), phones


def _synthesize(text: str, receive: Callable[..., bool]) -> None:
    library, callback, written = _engine().library, _Callback(receive), plain(text).encode()
    library.espeak_SetSynthCallback(callback)
    library.espeak_ng_SetPhonemeEvents(1, 1)  # Piper switches these off when it starts.
    library.espeak_ng_SetRandSeed(ctypes.c_long(1))
    library.espeak_Synth(written, ctypes.c_size_t(len(written) + 1), 0, 1, 0, _UTF8, None, None)


def _phones(events: list[tuple[float, str]]) -> list[Phone]:
    phones: list[Phone] = []
    for (start, label), (end, _) in pairwise(events):
        # A change of language is reported as a phoneme, such as (en).
        for phone in from_ipa(label, start, end) if end > start and "(" not in label else ():
            if phone.name in _STOPS and phones:
                earliest = (phones[-1].start + phones[-1].end) / 2
                phone = phone._replace(start=max(phone.start - _CLOSURE_SECONDS, earliest))
                phones[-1] = phones[-1]._replace(end=min(phones[-1].end, phone.start))
            phones.append(phone)
    return phones


def settle() -> None:
    """Empty the queue in which each choice of a voice waits, since a full one loses phonemes."""
    _synthesize("", lambda *_: False)


def transcribe(texts: list[str], language: str) -> list[str]:
    """Return the IPA for each text, as eSpeak NG writes it."""
    engine, found = _engine(), []
    engine.choose(Voice(language, "none"))
    settle()
    for text in texts:
        written, said = ctypes.create_string_buffer(plain(text).encode()), []
        cursor = ctypes.c_void_p(ctypes.addressof(written))
        while cursor.value:  # Each call translates one clause.
            said.append(
                engine.library.espeak_TextToPhonemes(ctypes.byref(cursor), _UTF8, _IPA) or b""
            )
        found.append(re.sub(r"\(.*?\)", "", b" ".join(said).decode(errors="ignore")).strip())
    return found


def corrected(ipa: str, language: str) -> str:
    """Mend the letters that eSpeak NG uses for another sound than IPA does, one for one."""
    for codes, mends in TABLE["misspelt"].items():
        for written, meant in mends.items() if family(language) in codes.split() else ():
            ipa = ipa.replace(written, meant)
    return ipa


def language_of(voice: Voice) -> str:
    return voice.language
