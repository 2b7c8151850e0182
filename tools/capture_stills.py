"""Renders known poses for the capture tools, and says which faces are kept back for judging."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from bpy.types import Object
from numpy.typing import NDArray
from PIL import Image

from addon import api
from addon.blender.common.access import current_scene
from addon.formats import video_frames
from addon.model.channels import as_pose
from addon.model.clip import Clip, as_tracks
from addon.model.timeline import Script, clip_timeline
from addon.resources import ROOT

from .benchmark_emotions import rigged
from .finder.heads import HEADS

SAMPLES = ROOT.parent / "shared" / "samples"
FOLDER = ROOT / "dist" / "capture"  # What has been rendered here is used again.
FITTED_HEADS = ("built-in", "lee_perry_smith", "rocketbox", "nefertiti")
JUDGED_HEADS = ("valid_black_f1", "smplx_neutral", "ict_facekit")
# Each of GRID's speakers has a frame with a blank face, which is rigged as a portrait.
FITTED_SPEAKERS = {"brbk7n": 70, "lbax4n": 70, "lbbc2a": 56, "lrwp9a": 1}
JUDGED_SPEAKERS = {"lwbsza": 70, "sbia1a": 70, "sbwe5n": 70, "swiz3n": 2}
PUBLIC_SPEAKERS = ("speaker1", "speaker2", "speaker3")  # These too are only judged.
_FPS, _SIZE = 10, 360


def video_of(speaker: str) -> Path:
    if speaker in PUBLIC_SPEAKERS:
        return SAMPLES / "performances" / "natural" / f"{speaker}.mp4"
    return SAMPLES / "performances" / "grid" / f"x_{speaker}.mpg"


def stills(face: str, poses: Sequence[Mapping[str, float]], label: str) -> list[NDArray]:
    """Return a picture of a head, or of a speaker's portrait, in each pose."""
    folder = FOLDER / label / face
    if len(list(folder.glob("*.png"))) != len(poses):
        character, current_scene().render.fps = _opened(face), _FPS
        tracks = as_tracks([as_pose(pose) for pose in poses])
        timeline = clip_timeline(Clip(np.arange(len(poses)) / _FPS, tracks), is_mixed=True)
        api.bake(Script.fixed(timeline), character=character, persona=api.persona(idle=0))
        api.render_frames(folder / "###.png", character, size=_SIZE)
    return [np.array(Image.open(path).convert("RGB")) for path in sorted(folder.glob("*.png"))]


def _opened(face: str) -> Object:
    if face in HEADS or face == "built-in":
        return rigged(face)
    frames = [picture for _, picture in video_frames.read(video_of(face))]
    still = Image.fromarray(frames[(FITTED_SPEAKERS | JUDGED_SPEAKERS)[face]])
    FOLDER.mkdir(parents=True, exist_ok=True)
    still.resize((2 * still.width, 2 * still.height)).save(path := FOLDER / f"{face}.png")
    api.open_head(path)
    return api.rig(sets=["facs"])
