"""Measures capture where it is apt to fail. `tools.benchmark_capture` prints these."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from addon import api
from addon.audio.acoustics import runs
from addon.blender.common.access import required
from addon.capture import video
from addon.capture.tracking import Tracker
from addon.formats import video_frames
from addon.maths import Floats
from addon.model.clip import Clip

from .capture_stills import FOLDER, stills, video_of

_FPS = 25
_UNITS = ("AU01_L", "AU02_L", "AU04_L", "AU12_L", "AU12_R", "AU15_L", "AU18")


def written(path: Path, pictures: Iterable[NDArray], fps: int = _FPS) -> Path:
    writer = None
    path.parent.mkdir(parents=True, exist_ok=True)
    for picture in pictures:
        size = picture.shape[1::-1]
        writer = writer or cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"mp4v"), fps, size)
        writer.write(np.ascontiguousarray(picture[..., ::-1]))
    required(writer).release()
    return path


def with_glasses(pictures: Iterable[NDArray]) -> Iterator[NDArray]:
    """Draw dark rims on a face, with glare on its left lens."""
    tracker = Tracker()
    for picture in pictures:
        points = required(tracker.track(picture))[:, :2]
        right, left = points[[33, 133]].mean(axis=0), points[[263, 362]].mean(axis=0)
        span, tilt = np.linalg.norm(left - right), np.degrees(np.arctan2(*(left - right)[::-1]))
        glare, drawn = np.zeros(picture.shape[:2], np.float32), picture.copy()
        for eye in (left, right):
            rim = tuple(eye), (0.9 * span, 0.6 * span), tilt
            cv2.ellipse(drawn, rim, (25, 20, 20), max(round(span / 20), 1), cv2.LINE_AA)
        cv2.ellipse(glare, (tuple(left), (0.5 * span, 0.35 * span), tilt - 20), 0.6, -1)
        glare = cv2.GaussianBlur(glare, (0, 0), span / 40)[..., None]
        yield (drawn * (1 - glare) + glare * [215, 235, 245]).astype(np.uint8)


@cache
def _captured(path: Path) -> Clip:
    return video.capture(path, None, print)


def _reference(speaker: str, *names: str) -> Floats:
    """Return the mean of these shapes, as MediaPipe's newer and larger models see them."""
    track = np.load(video_of(speaker).with_suffix(".npz"))
    return track["shapes"][:, np.isin(track["names"], names)].mean(axis=1)


def blinks(speakers: Sequence[str], has_glasses: bool) -> str:
    peaks, false = [], 0
    for speaker in speakers:
        path = video_of(speaker)
        if has_glasses:
            frames = (picture for _, picture in video_frames.read(path))
            path = written(FOLDER / "glasses" / f"{speaker}.mp4", with_glasses(frames))
        lids = np.array([_captured(path).track(f"AU45_{side}") for side in "LR"])
        true = _reference(speaker, "eyeBlinkLeft", "eyeBlinkRight")
        true -= np.median(true)
        peaks += [lids[:, first:end].max(axis=1) for first, end in runs(true > 0.35)]
        false += sum(true[first:end].max() < 0.15 for first, end in runs(lids.max(axis=0) > 0.5))
    winks, shut = np.ptp(peaks, axis=1) > 0.25, np.min(peaks, axis=1) > 0.8
    return f"of {len(peaks)}, {winks.sum()} are lopsided and {shut.sum()} shut; {false} are false"


def rounded_vowels(speakers: Sequence[str]) -> str:
    rounded, spread, frowns = [], [], []
    for path in map(video_of, speakers):
        line = api.read(path.with_suffix(".flac"), transcript=path.with_suffix(".txt").read_text())
        said, seen = api.perform(line, fps=_FPS), _captured(path)
        visemes = {
            name: np.interp(seen.times, said.times, said.track(f"viseme_{name}"))
            for name in ("U", "aa", "E", "I")
        }
        is_rounded = visemes.pop("U") > 0.5
        rounded += [*seen.track("AU18")[is_rounded]]
        frowns += [*seen.track("AU15_L")[is_rounded]]
        spread += [*seen.track("AU18")[sum(visemes.values(), 0 * seen.times) > 0.5]]
    return (
        f"AU18 is {np.mean(rounded):.2f} on oo and {np.mean(spread):.2f} on other vowels; "
        f"AU15 is {np.mean(frowns):.2f} on oo"
    )


def natural_puckers(speakers: Sequence[str]) -> str:
    seen = np.concatenate([_captured(video_of(one)).track("AU18") for one in speakers])
    true = np.concatenate([_reference(one, "mouthPucker") for one in speakers])
    return (
        f"AU18 is {seen[true > 0.6].mean():.2f} in the {np.sum(true > 0.6)} frames that pucker, "
        f"and {seen[true < 0.1].mean():.2f} in those that do not"
    )


def false_moves(speakers: Sequence[str]) -> str:
    """Return the mean smile and frown where the reference has none, and the smile looking down."""
    smiles, lowered, frowns = [], [], []
    for speaker in speakers:
        seen = _captured(video_of(speaker))
        smile, pitch = (seen.track("AU12_L") + seen.track("AU12_R")) / 2, seen.track("head_pitch")
        is_straight = _reference(speaker, "mouthSmileLeft", "mouthSmileRight") < 0.05
        smiles += [*smile[is_straight]]
        lowered += [*smile[is_straight & (pitch < np.median(pitch) - 2)]]
        frown = _reference(speaker, "browDownLeft", "browDownRight")
        frowns += [*seen.track("AU04_L")[frown <= np.median(frown)]]
    return (
        f"AU12 {np.mean(smiles):.2f}, and {np.mean(lowered or [np.nan]):.2f} in {len(lowered)} "
        f"lowered frames; AU04 {np.mean(frowns):.2f}"
    )


def _staged(face: str, label: str, poses: list[dict], counts: list[int]) -> list[dict[str, float]]:
    """Hold each pose for so many fifths of a second, and return what is captured of it."""
    pictures = np.repeat(stills(face, poses, label), counts, axis=0)
    clip = video.capture(written(FOLDER / "staged.mp4", pictures, 5), None, print)
    return [clip.pose(end - 2) for end in np.cumsum(counts)]


def held_frowns(faces: Sequence[str]) -> str:
    """Describe how a frown is captured that fills the first or last four fifths of a take."""
    frown, rows = {"AU04": 0.8, "AU15": 0.6}, []
    for face in faces:
        blank, after = _staged(face, "frown last", [{}, frown], [5, 20])
        before, relaxed = _staged(face, "frown first", [frown, {}], [20, 5])
        brief = _staged(face, "frown last", [{}, frown], [20, 5])[1]
        held = [after["AU04_L"], blank["AU02_L"], before["AU04_L"], relaxed["AU02_L"]]
        rows.append([*held, brief["AU04_L"]])
    return (
        "a frown of 0.8 is {:.2f} after a blank face, whose brows rise {:.2f}; "
        "it is {:.2f} before one, whose brows rise {:.2f}; a brief one is {:.2f}"
    ).format(*np.mean(rows, axis=0))


def _corners(faces: Sequence[str], unit: str, label: str) -> Floats:
    seen = [_staged(face, label, [{}, {unit: 1}], [20, 5])[1] for face in faces]
    return np.mean([[pose["AU18"], pose["AU15_L"]] for pose in seen], axis=0)


def puckers(faces: Sequence[str]) -> str:
    pucker, false_frown = _corners(faces, "AU18", "pucker")
    false_pucker, frown = _corners(faces, "AU15", "mouth frown")
    return (
        f"a full AU18 gives {pucker:.2f}, with {false_frown:.2f} of AU15; "
        f"a full AU15 gives {frown:.2f}, with {false_pucker:.2f} of AU18"
    )


def nods(heads: Sequence[str]) -> str:
    """Describe what is captured of a blank face that looks 20 degrees down, and as far up."""
    poses: list[dict] = [{}, {"head_pitch": -20}, {"head_pitch": 20}]
    seen = np.array(
        [
            [
                [pose[name] for name in _UNITS]
                for pose in _staged(head, "nod", poses, [15, 4, 4])[1:]
            ]
            for head in heads
        ]
    )
    down, up = seen.max(axis=2).mean(axis=0)
    smile = seen[:, 0, _UNITS.index("AU12_L")].mean()
    return (
        f"the largest false unit is {down:.2f} looking down, with AU12 {smile:.2f}, and {up:.2f} up"
    )
