"""Lip closures and listening speed on ../shared/samples: `python -m tools.benchmark_speech`."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from addon.audio import acoustics, analysis
from addon.behaviour.actor import Actor
from addon.behaviour.performance import perform
from addon.blender.common.access import required
from addon.blender.sound.decoding import decode
from addon.formats import textgrid, wav
from addon.jobs import finish
from addon.model.clip import Clip
from addon.model.events import Inputs
from addon.model.sound import RATE, Audio, Line
from addon.model.timeline import Script, line_timeline
from addon.resources import ROOT

from . import lips

SPEECH = ROOT.parent / "shared" / "samples" / "speech"
_ARCTIC = "He turned sharply, and faced Gregson across the table."
_CLOSED, _SLACK = 0.7, 0.04
_ALONE_SECONDS = 8
_SHUT_GAP = 0.02  # This share of the distance between the eyes' outer corners is under 2 mm.


class Sample(NamedTuple):
    path: Path
    transcript: str
    closures: list[tuple[float, float]]
    language: str = "en-us"


def samples() -> Iterator[Sample]:
    for path in sorted(path for path in SPEECH.iterdir() if path.suffix in (".wav", ".flac")):
        if (grid := path.with_suffix(".TextGrid")).exists():
            text = grid.read_text(encoding="utf-8")
            words = re.findall(
                r'"(.*)"', text[text.index('"words"') + 7 : text.rindex('"IntervalTier"')]
            )
            phones, _ = textgrid.parse(text, grid, print)
            spans = [(phone.start, phone.end) for phone in phones if phone.name in ("P", "B", "M")]
            yield Sample(path, " ".join(words), spans)
        else:
            labels = path.with_name(f"{path.stem}_phone.lab").read_text()
            found = re.findall(r"^(\d+) (\d+) [^-]*-[pbm]\+", labels, re.MULTILINE)
            yield Sample(
                path, _ARCTIC, [(int(start) / 1e7, int(end) / 1e7) for start, end in found]
            )


def french_samples() -> Iterator[Sample]:
    for path in sorted((SPEECH.parent / "speech_other_languages").glob("fr_*.wav")):
        rows = [row.split("\t") for row in path.with_suffix(".phones.tsv").read_text().splitlines()]
        spans = [(float(start), float(end)) for start, end, name in rows if name in ("p", "b", "m")]
        yield Sample(path, path.with_suffix(".txt").read_text(encoding="utf-8"), spans, "fr")


def other_samples() -> Iterator[Sample]:
    """Yield German, Spanish and Japanese, with the aligner's closures as the true ones."""
    for path in sorted((SPEECH.parent / "speech_other_languages").glob("[dej]*.wav")):
        words, language = path.with_suffix(".txt").read_text(encoding="utf-8"), path.name[:2]
        phones = required(lips.heard(path, words, language).analysis).phones
        spans = [(phone.start, phone.end) for phone in phones if phone.name in ("P", "B", "M")]
        yield Sample(path, words, spans, language)


def acted(audio: Audio, transcript: str, warnings: list[str], language: str = "en-us") -> Clip:
    analysis.clear_cache()
    line = Line(
        audio.seconds, audio=audio, transcript=transcript, language=language if transcript else None
    )
    script = Script.fixed(line_timeline(line))
    return finish(perform([script], Actor(), 30, Inputs(), warnings.append)).clip


def tally(clip: Clip, closures: list[tuple[float, float]]) -> list[int]:
    """Count the labelled closures found and in all, and then Mien's that are correct and in all."""
    is_closed = clip.track("viseme_PP") >= _CLOSED
    spans = np.reshape(closures, (-1, 2, 1))
    is_near = (clip.times >= spans[:, 0] - _SLACK) & (clip.times <= spans[:, 1] + _SLACK)
    ours = acoustics.runs(is_closed)
    correct = sum(bool(is_near[:, first:last].any()) for first, last in ours)
    return [int((is_near & is_closed).any(axis=1).sum()), len(closures), correct, len(ours)]


def closures(chosen: Iterable[Sample], with_transcript: bool) -> None:
    totals, took, length = np.zeros(4, int), 0.0, 0.0
    for sample in chosen:
        began, audio, warnings = time.perf_counter(), decode(sample.path), list[str]()
        clip = acted(audio, sample.transcript * with_transcript, warnings, sample.language)
        seconds, counts = time.perf_counter() - began, tally(clip, sample.closures)
        print(
            f"  {sample.path.name}: {counts}, {seconds / audio.seconds:.2f} times",
            *warnings,
            sep="; ",
        )
        totals, took, length = totals + counts, took + seconds, length + audio.seconds
    print(
        f"{'with' if with_transcript else 'without'} a transcript: {totals[0] / totals[1]:.0%} of "
        f"{totals[1]} found, {totals[2] / totals[3]:.0%} of {totals[3]} correct, "
        f"in {took / length:.2f} times the audio's length"
    )


def over_music(chosen: Iterable[Sample]) -> None:
    """Lay each recording over music that is 12 dB quieter, and that plays alone on either side."""
    band = decode(SPEECH.parent / "music" / "sugar_plum_fairy.ogg")
    totals, moving = np.zeros(4, int), []
    for sample in chosen:
        voice = decode(sample.path)
        mixed = np.pad(voice.samples, _ALONE_SECONDS * voice.rate)
        under = band.samples[10 * band.rate :][: len(mixed)]
        mixed += under * voice.samples.std() / under.std() / 4
        clip = acted(Audio(mixed, voice.rate), sample.transcript, [], sample.language)
        totals += tally(
            clip, [(a + _ALONE_SECONDS, b + _ALONE_SECONDS) for a, b in sample.closures]
        )
        mouth = np.max([track for name, track in clip.channels.items() if "viseme" in name], axis=0)
        is_alone = np.abs(clip.times - _ALONE_SECONDS - voice.seconds / 2) > voice.seconds / 2
        moving += list(mouth[is_alone] > 0.2)
    print(
        f"over music: {totals[0] / totals[1]:.0%} found, {totals[2] / totals[3]:.0%} correct, and "
        f"the mouth moves in {np.mean(moving):.1%} of the frames of music alone"
    )


def against_video(with_transcript: bool, band: Audio | None = None, delay: float = 0.0) -> str:
    """Judge the closures on the eight of GRID's speakers to whom nothing was fitted.

    One is correct if the lips in the video are shut then. The transcript says how many are due.
    With the video's times off by a `delay`, it gives what chance alone would score.
    """
    due = found = made = correct = 0
    for path in sorted((SPEECH.parent / "performances" / "grid").glob("x_*.flac")):
        voice, words, track = (
            decode(path),
            path.with_suffix(".txt").read_text(),
            np.load(path.with_suffix(".npz")),
        )
        if band:
            under = band.samples[10 * band.rate :][: len(voice.samples)]
            voice = Audio(voice.samples + under * voice.samples.std() / under.std() / 4, voice.rate)
        shut = np.flatnonzero(track["lip_gap"] < _SHUT_GAP) / track["fps"] + delay
        counts = tally(acted(voice, words * with_transcript, []), [(at, at) for at in shut])
        wanted = len(re.findall("[pbm]", words.lower()))
        due, found = due + wanted, found + min(counts[2], wanted)
        correct, made = correct + counts[2], made + counts[3]
    return f"{found / due:.0%} of {due} found, {correct / made:.0%} of {made} correct"


def cost() -> None:
    """Bake a minute without a transcript in a process of its own, beside the same with one."""
    takes = [*samples()]
    audio = Audio(np.concatenate([decode(take.path).samples for take in takes]), RATE)
    with tempfile.TemporaryDirectory() as folder:
        wav.write(audio, recording := Path(folder, "a.wav"))
        (words := Path(folder, "words.txt")).write_text(" ".join(take.transcript for take in takes))
        for label, more in (("without", []), ("with", ["--transcript", str(words)])):
            command = [
                sys.executable,
                "-m",
                "addon",
                "bake",
                str(recording),
                "-o",
                f"{folder}/{label}.csv",
            ]
            began = time.perf_counter()
            usage = os.wait4(subprocess.Popen([*command, *more], cwd=ROOT).pid, 0)[2]
            share = (time.perf_counter() - began) / audio.seconds
            print(
                f"`mien bake` {label} a transcript: {share:.2f} times, {usage.ru_maxrss // 1024} MB"
            )


def growth() -> None:
    takes = [(decode(sample.path), sample.transcript) for sample in samples()]
    took = []
    for count in (1, 10):
        audio = Audio(np.concatenate([take.samples for take, _ in takes] * count), takes[0][0].rate)
        began = time.perf_counter()
        acted(audio, " ".join([words for _, words in takes] * count), [])
        took.append(time.perf_counter() - began)
    print(f"{audio.seconds:.0f} s of speech: {took[1] / took[0]:.1f} times a tenth of it")


if __name__ == "__main__":
    cost()
    for found in (samples, french_samples):
        closures(found(), with_transcript=True)
        closures(found(), with_transcript=False)
    closures(other_samples(), with_transcript=False)
    over_music([*samples(), *french_samples()])
    print("GRID with transcripts:", against_video(True))
    print("GRID by chance:", against_video(True, delay=0.3))
    print("GRID without:", against_video(False))
    print(
        "GRID over other music:",
        against_video(True, decode(SPEECH.parent / "music" / "vibe_ace.ogg")),
    )
    growth()
