"""PocketSphinx: the words in a piece of English speech, and the times of their phones."""

import ctypes
import importlib.util
import math
import os
import re
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import MienError
from ...model.phones import KNOWN, SILENCE, Phone, spread
from . import narrow_paths

_STEP = 0.01
# A transcript's model may also hear bare phones, which is how it shows where it does not fit.
STRAY = "+"
_STRAYS = "AA AE AH AO AY B D EH ER EY F IH IY K L M N OW P R S SH T TH UW V W Z".split()  # noqa: SIM905
_STRAY_LOG_ODDS, _SKIP_LOG_ODDS = -2.0, -1.0
_START, _END = "<s>", "</s>"


class HeardWord(NamedTuple):
    text: str
    phones: list[Phone]
    misfit: float = 0.0  # This is how much worse its phones score than the best sounds would.

    @property
    def start(self) -> float:
        return self.phones[0].start

    @property
    def end(self) -> float:
        return self.phones[-1].end


def is_installed() -> bool:
    return importlib.util.find_spec("pocketsphinx") is not None


@cache
def _library() -> Any:
    """Import PocketSphinx so that it binds to its own functions.

    Debian's FFmpeg brings an older copy into Blender.
    """
    if sys.platform != "linux" or not hasattr(ctypes.CDLL(None), "ps_init"):
        return _imported()
    flags = sys.getdlopenflags()
    sys.setdlopenflags(flags | os.RTLD_DEEPBIND)
    try:
        return _imported()
    finally:
        sys.setdlopenflags(flags)


def _imported() -> Any:
    try:
        return importlib.import_module("pocketsphinx")
    except ImportError as error:
        cause = f"PocketSphinx cannot be loaded ({error}); try installing Mien again"
        raise MienError(cause) from error


def _acoustic_model() -> str:
    return str(narrow_paths.readable_folder(Path(_library().get_model_path("en-us"))) / "en-us")


@cache
def dictionary() -> str:
    path = Path(_library().get_model_path("en-us/cmudict-en-us.dict"))
    return "\n" + path.read_text(encoding="utf-8")


def pronunciations(word: str) -> list[str]:
    """Look a word up. For the few words of a transcript, searching the text beats loading it."""
    text = dictionary()
    if (offset := text.find(f"\n{word} ")) < 0:
        return []
    return re.findall(rf"\n{re.escape(word)}(?:\(\d\))? (.*)", text[offset : offset + 600])


class Recogniser:
    def __init__(self, **settings: Any) -> None:
        try:
            self._decoder = _library().Decoder(
                loglevel="FATAL", bestpath=False, fwdflat=False, hmm=_acoustic_model(), **settings
            )
        except RuntimeError as error:
            raise MienError("PocketSphinx cannot start; try installing Mien again") from error
        self._search = self._decoder.current_search()

    @classmethod
    def expecting(
        cls, words: Sequence[str], spoken: Mapping[str, list[str]], may_stray: bool = True
    ) -> "Recogniser":
        """Make a recogniser that expects these words in order, but can start anywhere, skip and
        stray.
        """
        return cls._knowing(spoken, _language_model(words, may_stray), maxhmmpf=3000)

    @classmethod
    def for_forcing(cls, spoken: Mapping[str, list[str]], is_scored: bool) -> "Recogniser":
        """Make a recogniser that aligns given words to the sound.

        One that `is_scored` works out every sound on every step, so that misfits compare.
        """
        beams = dict.fromkeys(("beam", "wbeam", "pbeam"), 1e-100)
        return cls._knowing(
            spoken, _language_model([*spoken][:1], True), compallsen=is_scored, **beams
        )

    @classmethod
    def _knowing(cls, spoken: Mapping[str, list[str]], grams: str, **settings: Any) -> "Recogniser":
        entries = [
            f"{word}{f'({index + 1})' * bool(index)} {phones}"
            for word, ways in spoken.items()
            for index, phones in enumerate(ways)
        ]
        entries += [f"{STRAY}{name} {name}" for name in _STRAYS]
        with narrow_paths.temporary_folder() as folder:
            lexicon, model = Path(folder, "words.dict"), Path(folder, "words.lm")
            lexicon.write_text("\n".join(entries) + "\n", encoding="utf-8")
            model.write_text(grams, encoding="utf-8")
            return cls(dict=str(lexicon), lm=str(model), **settings)

    def hear(self, pcm: bytes, start: float) -> list[HeardWord]:
        """Recognise the words in `pcm`, which is 16-bit sound at 16 kHz that begins at `start`."""
        self._decoder.activate_search(self._search)
        return self._words(pcm, start)

    def force(self, pcm: bytes, start: float, words: Sequence[str]) -> list[HeardWord]:
        """Align exactly these words, or return none if they cannot be made to fit."""
        self._decoder.set_align_text(" ".join(words))
        found = self._words(pcm, start)
        return found if len(found) == len(words) else []

    def _words(self, pcm: bytes, start: float) -> list[HeardWord]:
        self._decode(pcm)
        rough = [
            (found.word, start + found.start_frame * _STEP, start + (found.end_frame + 1) * _STEP)
            for found in self._decoder.seg() or ()
            if found.word[0] not in "<[("
        ]
        if not rough:
            return []
        try:
            self._decoder.set_alignment()
            self._decode(pcm)
        except RuntimeError:  # The phones could not be aligned, but the words' own times are known.
            return [
                HeardWord(_spelling(word), spread(self._decoder.lookup_word(word).split(), *span))
                for word, *span in rough
            ]
        return [
            HeardWord(_spelling(word.name), phones, -word.score)
            for word in self._decoder.get_alignment()
            if (
                phones := [
                    _phone(entry, start) for entry in word if entry.name in KNOWN - {SILENCE}
                ]
            )
        ]

    def _decode(self, pcm: bytes) -> None:
        self._decoder.start_utt()
        self._decoder.process_raw(pcm, full_utt=True)
        self._decoder.end_utt()


def _spelling(word: str) -> str:
    return word.partition("(")[0]


def _phone(entry: Any, start: float) -> Phone:
    begins = start + entry.start * _STEP
    return Phone(entry.name, begins, begins + entry.duration * _STEP)


def _language_model(words: Sequence[str], may_stray: bool) -> str:
    """Return trigrams in the ARPA format, with a fixed price for leaving them."""
    text = [_START, *words, _END]
    grams = [
        Counter(zip(*(text[offset:] for offset in range(size)), strict=False)) for size in (1, 2, 3)
    ]
    first = [
        f"{math.log10(count / len(text)):.3f} {word} {_SKIP_LOG_ODDS}"
        for (word,), count in grams[0].items()
    ]
    first += [f"{_STRAY_LOG_ODDS} {STRAY}{name} 0" for name in _STRAYS if may_stray]
    sections = [first]
    for size in (1, 2):
        price = f" {_SKIP_LOG_ODDS / 2}" * (size == 1)
        odds = {
            gram: 0.9 * count / grams[size - 1][gram[:-1]] for gram, count in grams[size].items()
        }
        sections.append(
            [f"{math.log10(chance):.3f} {' '.join(gram)}{price}" for gram, chance in odds.items()]
        )
    lines = ["\\data\\", *(f"ngram {size}={len(rows)}" for size, rows in enumerate(sections, 1))]
    for size, rows in enumerate(sections, 1):
        lines += ["", f"\\{size}-grams:", *rows]
    return "\n".join([*lines, "", "\\end\\", ""])
