"""Where a live face comes from: a camera, or a video in place of one."""

import importlib
import os
import plistlib
import sys
import time
from collections.abc import Generator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ..errors import MienError
from ..formats import media, video_frames

# Each picture comes with the reading of `time.monotonic` at which it is to be shown.
Pictures = Generator[tuple[float, NDArray], None, None]
_NO_PICTURE = "camera {} gives no picture; is another program using it?"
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
    if sys.platform == "linux":
        return _read_on_linux(number)
    cv2 = _opencv()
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


def _opencv() -> Any:
    try:
        return importlib.import_module("cv2")
    except ImportError as error:
        raise MienError(
            "a camera needs OpenCV, which comes in Mien's zip for your platform"
        ) from error


def _read_on_linux(number: int) -> Pictures:
    """Read a camera through PyAV, since Linux's zips have no room for OpenCV."""
    av = media.pyav()
    with suppress(av.FFmpegError), av.open(f"/dev/video{number}", format="v4l2") as device:
        for frame in device.decode(video=0):
            yield time.monotonic(), frame.to_ndarray(format="rgb24")
    raise MienError(_NO_PICTURE.format(number))


def _read(number: int, device: Any) -> Pictures:
    cv2 = _opencv()
    # Windows's default, Media Foundation, takes minutes to open some cameras.
    backend = cv2.CAP_DSHOW if sys.platform == "win32" else cv2.CAP_ANY
    device = device or cv2.VideoCapture(number, backend)
    try:
        while (read := device.read())[0]:
            yield time.monotonic(), cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB)
    finally:
        device.release()
    raise MienError(_NO_PICTURE.format(number))
