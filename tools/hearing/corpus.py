"""The speech that hearing is fitted on, with its phones as the aligner times them."""

import pickle
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np

from addon.audio import analysis
from addon.audio.speech import sphinx, synthesis
from addon.blender.sound.decoding import decode
from addon.jobs import finish
from addon.model.phones import Phone
from addon.model.sound import RATE, Audio, Line, Voice
from addon.resources import ROOT

from . import made_up

SAMPLES = ROOT.parent / "shared" / "samples"
_CACHE = ROOT / "dist" / "hearing"
_EMODB = {
    "a01": "Der Lappen liegt auf dem Eisschrank",
    "a02": "Das will sie am Mittwoch abgeben",
    "a04": "Heute abend könnte ich es ihm sagen",
    "a05": "Das schwarze Stück Papier befindet sich da oben neben dem Holzstück",
    "a07": "In sieben Stunden wird es soweit sein",
    "b01": "Was sind denn das für Tüten die da unter dem Tisch stehen",
    "b02": "Sie haben es gerade hochgetragen und jetzt gehen sie wieder runter",
    "b03": "An den Wochenenden bin ich jetzt immer nach Hause gefahren und habe Agnes besucht",
    "b09": "Ich will das eben wegbringen und dann mit Karl was trinken gehen",
    "b10": "Die wird auf dem Platz sein wo wir sie immer hinlegen",
}
_FEELINGS = {"F": "joy", "W": "anger", "T": "sadness", "N": "neutral"}
_TEXTS = ("subtitles/elephants_dream_dashes.vtt", "screenplays/podcast_two_speakers.txt")
_LANGUAGES = ("fr", "de", "es", "it", "pt", "ru", "nl", "tr", "pl", "id", "fi", "sw")
_VARIANTS = ("f2", "f3", "f4", "m1", "m3", "m4", "m7")


class Take(NamedTuple):
    name: str
    speaker: str
    audio: Audio
    phones: list[Phone]  # There are none if the words did not fit.
    feeling: str = "neutral"


def aligned(audio: Audio, words: str, language: str = "en-us") -> list[Phone]:
    line, misfits = Line(audio.seconds, audio=audio, transcript=words), list[str]()
    heard = finish(analysis.analyse_lines([line], language, misfits.append))[line].analysis
    return heard.phones if heard and not misfits else []


def resampled(audio: Audio, speed: float = 1.0) -> Audio:
    """Return it at the rate of analysis, and played so much faster."""
    count = round(audio.seconds * RATE / speed)
    samples = np.fft.irfft(np.fft.rfft(audio.samples), count) * count / len(audio.samples)
    return Audio(samples.astype(np.float32), RATE)


def _grid() -> Iterator[Take]:
    for path in sorted((SAMPLES / "performances" / "grid").glob("s1_*.flac")):
        audio = decode(path)
        yield Take(path.stem, "s1", audio, aligned(audio, path.with_suffix(".txt").read_text()))


def _emodb() -> Iterator[Take]:
    for path in sorted((SAMPLES / "emotional_speech" / "emodb").glob("*.flac")):
        phones = aligned(audio := decode(path), _EMODB[path.stem[2:5]], "de")
        yield Take(path.stem, path.stem[:2], audio, phones, _FEELINGS[path.stem[5]])


def _sentences(count: int, random: np.random.Generator) -> Iterator[str]:
    """Yield nonsense: runs of everyday words, with rare ones between them."""
    text = " ".join(Path(SAMPLES, "dialogue", name).read_text("utf-8") for name in _TEXTS)
    everyday = [word for word in re.findall(r"[a-z']+", text.lower()) if word != "speaker"]
    rare = re.findall(r"\n([a-z]{3,9}) ", sphinx.dictionary())
    for _ in range(count):
        parts = [
            " ".join([*everyday[first : first + 3], rare[random.integers(len(rare))]])
            for first in random.integers(len(everyday), size=4)
        ]
        yield "{} {}, {} {}".format(*parts) + random.choice(list("..?!"))


def _neural(name: str, count: int) -> Iterator[Take]:
    random, voice = np.random.default_rng(list(name.encode())), Voice(variant=name)
    speakers = cycle(synthesis.speakers(voice) or [""])
    for number, (text, speaker) in enumerate(
        zip(_sentences(count, random), speakers, strict=False)
    ):
        own = replace(voice, rate=random.uniform(140, 230), speaker=speaker)
        if (line := synthesis.synthesize_line(text, own)).audio:
            audio = resampled(line.audio)
            yield Take(f"{name} {number}", name + speaker, audio, aligned(audio, text))


def _espeak() -> Iterator[Take]:
    """Have other languages' rules read the nonsense, for the sounds that English lacks."""
    random = np.random.default_rng(0)
    for number, text in enumerate(_sentences(48, random)):
        how = random.choice(_VARIANTS), random.uniform(150, 220), random.uniform(25, 75)
        line = synthesis.synthesize_line(text, Voice(_LANGUAGES[number % len(_LANGUAGES)], *how))
        if line.audio and line.analysis:
            yield Take(f"espeak {number}", "espeak", resampled(line.audio), line.analysis.phones)


def _others() -> Iterator[Take]:
    random = np.random.default_rng(0)
    spoken = [
        take for take in (*takes("emodb"), *takes("john")[:30], *takes("grid")[:30]) if take.phones
    ]
    for kind, count in (("laugh", 260), ("sigh", 160), ("note", 90), ("whisper", 70)):
        for take in (spoken[index] for index in random.integers(len(spoken), size=count)):
            if kind == "whisper":
                yield take._replace(audio=made_up.whispered(take.audio, random), speaker=kind)
            else:
                audio, phones = made_up.with_sound(kind, take.audio, take.phones, random)
                yield take._replace(audio=audio, phones=phones)


SOURCES: dict[str, Callable[[], Iterator[Take]]] = {
    "grid": _grid,
    "emodb": _emodb,
    "espeak": _espeak,
    "ljspeech": partial(_neural, "en_US-ljspeech-medium", 90),
    "john": partial(_neural, "en_US-john-medium", 110),
    "cori": partial(_neural, "en_GB-cori-high", 40),
    "kokoro": partial(_neural, "kokoro", 128),
    "others": _others,
}


def takes(source: str) -> list[Take]:
    """Return a source's takes, which are kept in `dist/hearing` once they are made."""
    if not (path := _CACHE / f"{source}.pickle").exists():
        made = list(SOURCES[source]())
        _CACHE.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(made))
    return pickle.loads(path.read_bytes())
