"""Where a live face comes from: a camera, or a video in place of one."""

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
_NO_PICTURE = "camera {} gives no picture; is another program using it, or is it not allowed?"
_PATIENCE, _POLL = 5.0, 0.005  # These are seconds.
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
    """Return a camera's pictures, for this `program`. They may be read on any thread."""
    if sys.platform == "darwin" and os.getppid() == _LAUNCHD and not may_ask_for_camera(program):
        raise MienError(
            "macOS would close this Blender if it asked for the camera; start it from Terminal, "
            f"with {program}"
        )
    return _read(media.pyav(), number)


def may_ask_for_camera(program: Path) -> bool:
    """Say whether the app that holds this program states a reason for using the camera."""
    try:
        about = plistlib.loads((program.parent.parent / "Info.plist").read_bytes())
    except OSError:  # It is no app, so whatever started it asks in its place.
        return True
    return "NSCameraUsageDescription" in about


def _open(av: Any, number: int) -> Any:
    if sys.platform == "darwin":  # Its cameras refuse FFmpeg's default of 29.97 frames a second.
        # FFmpeg numbers the screens after the cameras, so on a Mac without one, 0 is its screen.
        return av.open(str(number or "default"), format="avfoundation", options={"framerate": "30"})
    if sys.platform == "win32":
        cameras = [
            device
            for device in av.enumerate_input_devices("dshow")
            if "video" in device.media_types
        ]
        return av.open(f"video={cameras[number].name}", format="dshow")
    return av.open(f"/dev/video{number}", format="v4l2")


def _read(av: Any, number: int) -> Pictures:
    with suppress(av.FFmpegError, IndexError), _open(av, number) as device:
        last = time.monotonic()
        while time.monotonic() - last < _PATIENCE:
            with suppress(BlockingIOError):  # AVFoundation does not wait for the next frame.
                for frame in device.decode(video=0):
                    yield (last := time.monotonic()), frame.to_ndarray(format="rgb24")
                break
            time.sleep(_POLL)
    raise MienError(_NO_PICTURE.format(number))
