"""Where a live face comes from: a camera, through OpenCV, or a video in place of one."""

import os
import plistlib
import sys
import time
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ..errors import MienError
from ..formats import video_frames
from ..vision import face_models

# Each picture comes with the reading of `time.monotonic` at which it is to be shown.
Pictures = Generator[tuple[float, NDArray], None, None]
_LAUNCHD = 1  # This process is the parent of whatever the Finder or the Dock starts.


def from_video(path: Path) -> Pictures:
    video_frames.whole_length(path)

    def pictures() -> Pictures:
        began = time.monotonic()
        with closing(video_frames.read(path)) as frames:
            for seconds, picture in frames:
                yield began + seconds, picture

    return pictures()


def from_camera(number: int, program: Path) -> Pictures:
    """Return a camera's pictures. Call this on the main thread of `program`, and read on any."""
    cv2 = face_models.opencv()
    if sys.platform != "darwin":
        return _read(number, None)
    if os.getppid() == _LAUNCHD and not may_ask_for_camera(program):
        raise MienError(
            "macOS would close this Blender if it asked for the camera; start it from Terminal, "
            f"with {program}"
        )
    # OpenCV can ask for permission only from the main thread, and fails until it is given.
    if not (device := cv2.VideoCapture(number)).isOpened():
        raise MienError(
            f"camera {number} cannot be opened; allow it when macOS asks, or in System Settings > "
            "Privacy & Security > Camera, and start again"
        )
    return _read(number, device)


def may_ask_for_camera(program: Path) -> bool:
    """Say whether the app that holds this program states a reason for using the camera."""
    try:
        about = plistlib.loads((program.parent.parent / "Info.plist").read_bytes())
    except OSError:  # It is no app, so whatever started it asks in its place.
        return True
    return "NSCameraUsageDescription" in about


def _read(number: int, device: Any) -> Pictures:
    cv2 = face_models.opencv()
    # Windows's default, Media Foundation, takes minutes to open some cameras.
    backend = cv2.CAP_DSHOW if sys.platform == "win32" else cv2.CAP_ANY
    device = device or cv2.VideoCapture(number, backend)
    try:
        while (read := device.read())[0]:
            yield time.monotonic(), cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB)
    finally:
        device.release()
    raise MienError(f"camera {number} gives no picture; is another program using it?")
