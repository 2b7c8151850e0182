"""Measures acting on speakers who were left out: `python -m tools.benchmark_acting`."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from addon.behaviour.actor import Actor
from addon.behaviour.lip_sync import prosody
from addon.behaviour.performance import perform
from addon.blender.common import shutdown
from addon.blender.common.access import required
from addon.formats import textgrid
from addon.jobs import finish
from addon.maths import Floats
from addon.model.channels import HEAD
from addon.model.clip import Clip
from addon.model.events import Inputs
from addon.model.phones import is_vowel, phrases
from addon.model.sound import Line
from addon.model.timeline import Script, line_timeline

from . import lips
from .lips import Film

_SAMPLES = lips.PERFORMANCES.parent
_FPS, _MAX_OFFSET_FRAMES, _STILL_DEGREES_A_SECOND, _WINDOW_SECONDS = 25, 5, 2.0, 4
_RAVDESS = {"01": "neutral", "02": "calm", "03": "happy", "04": "sad", "05": "angry"}


def acted(line: Line, seed: int = 0) -> Clip:
    script = Script.fixed(line_timeline(line))
    return finish(perform([script], Actor(seed=seed), _FPS, Inputs(), print)).clip


def _is_spoken(line: Line, clip: Clip) -> np.ndarray:
    return np.ravel(phrases(required(line.analysis).phones)).searchsorted(clip.times) % 2 == 1


def lip_agreement(label: str, films: Iterable[Film], most: int = 0) -> None:
    """Correlate the lips' gaps while a speaker speaks, at the best offset of at `most` frames."""
    found, widths = [], []
    for film in films:
        ours, frames = lips.lips_of(acted(film.line).channels), np.flatnonzero(film.is_spoken)
        theirs = (film.lips[0].take(frames + lag, mode="clip") for lag in range(-most, most + 1))
        found.append(
            max(np.corrcoef(ours[0].take(frames, mode="clip"), own)[0, 1] for own in theirs)
        )
        widths.append([rows[1].take(frames, mode="clip").std() for rows in (ours, film.lips)])
    ratio = np.divide(*np.mean(widths, axis=0))
    print(f"{label}: {np.mean(found):.2f}", np.round(found, 2))
    print(f"  the mouth's width varies {ratio:.1f} times as much as theirs")


def head_motion(lines: Iterable[Line]) -> None:
    deviations, still, brows, size = [], [], [], _WINDOW_SECONDS * _FPS
    for line in lines:
        for seed in range(4):
            clip = acted(line, seed)
            angles = np.column_stack([clip.track(name) for name in HEAD])
            is_spoken, speeds = _is_spoken(line, clip), np.gradient(angles, 1 / _FPS, axis=0)
            still += list(np.linalg.norm(speeds[is_spoken], axis=1) < _STILL_DEGREES_A_SECOND)
            brows += list(clip.track("AU02_L")[is_spoken])
            deviations += [
                angles[at : at + size].std(0) for at in range(0, len(angles) - size, size)
            ]
    print("head: its SD over 4 s is", np.mean(deviations, axis=0).round(1))
    print(f"  it is still for {np.mean(still):.0%} of speech")
    print(f"brows: up by 0.1 or more for {np.mean(np.array(brows) > 0.1):.0%} of speech")


def stresses() -> None:
    """Find the head's dips, and look up the nearest vowel's stress in a recording's labels."""
    hits, chances, accents = [], [], []
    for path in sorted((_SAMPLES / "speech").glob("*.wav")):
        if (grid := path.with_suffix(".TextGrid")).exists() and re.search(
            r'[A-Z]1"', text := grid.read_text()
        ):
            vowels = [own for own in textgrid.parse(text, grid, print)[0] if is_vowel(own.name)]
            middles = np.array([(own.start + own.end) / 2 for own in vowels])
            is_stressed = np.array([own.stress > 0.9 for own in vowels])
            clip = acted(line := lips.heard(path))
            bend = np.gradient(np.gradient(clip.track("head_pitch"))) * _is_spoken(line, clip)
            is_dip = (bend > np.maximum(np.roll(bend, 1), np.roll(bend, -1))) & (bend > bend.std())
            hits += [is_stressed[np.abs(middles - time).argmin()] for time in clip.times[is_dip]]
            chosen = (
                vowel.start + 0.04 for vowel, _ in prosody.accents(required(line.analysis).phones)
            )
            accents += [is_stressed[np.abs(middles - time).argmin()] for time in chosen]
            chances += list(is_stressed)
    print(
        f"on a stressed vowel: {np.mean(hits):.0%} of {len(hits)} dips,",
        f"{np.mean(accents):.0%} of accents, {np.mean(chances):.0%} by chance",
    )


def _face(path: Path, seed: int = 0) -> Floats:
    """Return the mean smile, frown, and inner brows and drooping lips of sadness."""
    clip = acted(line := lips.heard(path), seed)
    mean = {
        name: clip.track(f"{name}_L")[_is_spoken(line, clip)].mean()
        for name in ("AU12", "AU04", "AU15", "AU09")
    }
    return np.array([mean["AU12"], mean["AU04"], mean["AU15"] - mean["AU09"]])


def heard_emotion() -> None:
    faces = defaultdict(list)
    for path in sorted((_SAMPLES / "emotional_speech" / "ravdess").glob("*.flac")):
        if name := _RAVDESS.get(path.stem.split("-")[2]):
            faces[name].append(_face(path))
    for over, under, column, sign in (
        ("happy", "angry", 0, "smile"),
        ("angry", "neutral", 1, "frown"),
        ("sad", "angry", 2, "droop"),
    ):
        wins = np.array(faces[over])[:, None, column] > np.array(faces[under])[:, column]
        print(
            f"{sign}, {over} over {under}:",
            f"{np.diag(wins).mean():.0%} of an actor's pairs, {wins.mean():.0%} of all",
        )
    faces["narrators"] = [*map(_face, sorted((_SAMPLES / "speech").glob("*.wav")))]
    for name, rows in faces.items():
        print(
            f"  {name}: smile, frown and droop are {np.mean(rows, axis=0).round(2)},",
            f"at most {np.max(rows, axis=0).round(2)}",
        )


if __name__ == "__main__":
    natural = [*lips.films("natural/*.mp4")]
    lip_agreement("GRID's other speakers", lips.films("grid/x_*.flac"))
    lip_agreement("the same without transcripts", lips.films("grid/x_*.flac", False))
    lip_agreement("natural speech", natural, _MAX_OFFSET_FRAMES)
    head_motion(film.line for film in natural)
    stresses()
    heard_emotion()
    shutdown.leave(0)
