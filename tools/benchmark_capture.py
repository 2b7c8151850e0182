"""Captures known motion and real speakers, and scores it: `python -m tools.benchmark_capture`."""

import argparse
import time
import warnings
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from addon import api
from addon.blender.common import shutdown
from addon.blender.common.access import current_scene
from addon.capture import video
from addon.formats import video_frames
from addon.model.clip import Clip
from addon.model.timeline import Script, clip_timeline

from . import capture_faults as faults
from . import capture_stills
from .benchmark_emotions import rigged

_HEADS = ("built-in", "valid_black_f1", "sintel")
_FPS, _SECONDS, _ONE_SIDED_FROM = 12, 13, 10
_SIDED = (("AU12_L", "AU12_R"), ("AU45_L", "AU45_R"))
_JUDGED = {
    "jaw": ["AU27"], "blink": ["AU45_L", "AU45_R"], "smile": ["AU12_L", "AU12_R"],
    "brows": ["AU01_L", "AU01_R", "AU02_L", "AU02_R"],
    "yaw": ["head_yaw"], "pitch": ["head_pitch"], "roll": ["head_roll"], "gaze": ["gaze_yaw"],
}  # fmt: skip


def known_motion() -> Clip:
    """Return a clip in which each movement has its own period, so they overlap in many ways."""
    times = np.arange(_FPS * _SECONDS) / _FPS
    periods = dict(zip(_JUDGED, (1.7, 1.25, 2.9, 2.3, 4.3, 3.1, 5.3, 3.7), strict=True))
    waves = {name: -np.sin(2 * np.pi * times / period) for name, period in periods.items()}
    sizes = {"jaw": 0.6, "smile": 0.9, "brows": 0.9}
    tracks = {name: size * np.maximum(waves[name], 0) for name, size in sizes.items()}
    tracks |= {name: 12 * waves[name] for name in ("yaw", "pitch", "roll", "gaze")}
    tracks["blink"] = np.clip(8 * waves["blink"] - 6, 0, 1)
    channels = {channel: tracks[name] for name, row in _JUDGED.items() for channel in row}
    for pair in _SIDED:  # Near the end, only the left side moves.
        channels[pair[1]] = channels[pair[1]] * (times < _ONE_SIDED_FROM)
    return Clip(times, channels)


def measure(head: str, path: Path) -> str:
    known = known_motion()
    if not path.exists():
        face, current_scene().render.fps = rigged(head), _FPS
        api.bake(Script.fixed(clip_timeline(known)), character=face, persona=api.persona(idle=0))
        api.render_video(path, face, size=360)
    found, scores = video.capture(path, None, print), []
    for name, row in _JUDGED.items():
        ours, true = (np.mean([*map(clip.track, row)], axis=0) for clip in (found, known))
        scores.append(
            f"{name} {np.corrcoef(ours, true)[0, 1]:.2f} x{np.polyfit(true, ours, 1)[0]:.1f}"
        )
    for left, right in _SIDED:
        is_left = known.track(left) - known.track(right) > 0.5
        scores.append(
            f"{left} ahead by {(found.track(left) - found.track(right))[is_left].mean():.2f}"
        )
    return ", ".join(scores)


def speed(source: Path, path: Path) -> float:
    """Return how long a capture takes against its length, at 720p and 30 frames a second."""
    frames = (cv2.resize(one, (720, 720)) for _, one in video_frames.read(source))
    faults.written(path, (np.pad(one, [[0], [280], [0]], "edge") for one in frames), 30)
    began = time.perf_counter()
    seconds = video.capture(path, None, print).times[-1]
    return (time.perf_counter() - began) / seconds


def print_faults(heads: Sequence[str], readers: Sequence[str], others: Sequence[str]) -> None:
    print("blinks:", faults.blinks([*readers, *others], has_glasses=False))
    print("blinks behind glasses:", faults.blinks([*readers, *others], has_glasses=True))
    print("speech:", faults.rounded_vowels(readers))
    print("all speech:", faults.natural_puckers([*readers, *others]))
    print("unsmiling speech:", faults.false_moves([*readers, *others]))
    print("puckers:", faults.puckers([*heads, *readers]))
    print("held frowns:", faults.held_frowns([*heads, *readers]))
    print("nods:", faults.nods(heads), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=_HEADS)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=capture_stills.FOLDER,
        help="videos that are there are used again",
    )
    parser.add_argument(
        "--fitted", action="store_true", help="score the faces that it was fitted on"
    )
    chosen = parser.parse_args()
    chosen.output.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", api.MienWarning)
    for name in chosen.names:
        print(f"{name}: {measure(name, chosen.output / f'{name}.mp4')}", flush=True)
    ratio = speed(chosen.output / f"{chosen.names[0]}.mp4", chosen.output / "720p.mp4")
    print(f"720p takes {ratio:.2f} times its length", flush=True)
    if chosen.fitted:
        print_faults(capture_stills.FITTED_HEADS, [*capture_stills.FITTED_SPEAKERS], ())
    else:
        print_faults(
            capture_stills.JUDGED_HEADS,
            [*capture_stills.JUDGED_SPEAKERS],
            capture_stills.PUBLIC_SPEAKERS,
        )
    shutdown.leave(0)
