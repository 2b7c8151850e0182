"""Compares the built-in head's lips with those of filmed speakers."""

import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from addon import api
from addon.audio import analysis
from addon.blender.common import meshes
from addon.blender.common.access import required
from addon.blender.io import open_save
from addon.blender.sound.decoding import decode
from addon.jobs import finish
from addon.maths import Floats, Mask, lengths
from addon.model import point_names as fp
from addon.model.clip import Tracks
from addon.model.sound import Line
from addon.resources import ROOT

PERFORMANCES = ROOT.parent / "shared" / "samples" / "performances"


class Film(NamedTuple):
    """A recording that has been heard, with its speaker's lips on each frame."""

    name: str
    line: Line
    times: Floats
    lips: Floats  # Its rows are their gap and width, as parts of the span of the eyes.

    @property
    def is_spoken(self) -> Mask:
        """Mark the frames from the first word to the last."""
        phones = required(self.line.analysis).phones
        return (self.times >= phones[0].start) & (self.times <= phones[-1].end)


def heard(path: Path, transcript: str = "", language: str = "en-us") -> Line:
    audio = decode(path)
    line = Line(audio.seconds, audio=audio, transcript=transcript, heard_as="speech")
    return finish(analysis.analyse_lines([line], language, print))[line]


def films(pattern: str, with_transcripts: bool = True) -> Iterator[Film]:
    for path in sorted(PERFORMANCES.glob(pattern)):
        words, track = path.with_suffix(".txt"), np.load(path.with_suffix(".npz"))
        line = heard(path, words.read_text() if with_transcripts and words.exists() else "")
        lips = np.array([track["lip_gap"], track["mouth_width"]], float)
        yield Film(path.stem, line, np.arange(lips.shape[1]) / track["fps"], lips)


@cache
def _effects() -> dict[str, Floats]:
    """Return what each of the built-in head's keys adds to the gap and the width of its lips."""
    open_save.new_scene()
    with warnings.catch_warnings(action="ignore"):
        face = api.add_head(sets=["facs", "visemes"])
    vertex = {name: point.vertex for name, point in api.feature_points(face).items()}
    rest = meshes.rest_points(face)
    span = lengths(rest[vertex[fp.LEFT_EYE_OUTER]] - rest[vertex[fp.RIGHT_EYE_OUTER]])
    effects = {}
    for name, key in meshes.key_blocks(face).items():
        moved = meshes.key_offsets(key) / span
        gap = moved[vertex[fp.UPPER_LIP_INNER]] - moved[vertex[fp.LOWER_LIP_INNER]]
        width = moved[vertex[fp.LEFT_MOUTH_CORNER]] - moved[vertex[fp.RIGHT_MOUTH_CORNER]]
        effects[name] = np.array([gap[2], width[0]])
    return effects


def lips_of(tracks: Tracks) -> Floats:
    """Return a row of the gap between the lips, and one of how much wider than at rest they are."""
    known = tracks.keys() & _effects().keys()
    gap, width = np.sum(
        [np.outer(_effects()[name], np.minimum(tracks[name], 1)) for name in known], axis=0
    )
    return np.array([np.maximum(gap, 0), width])
