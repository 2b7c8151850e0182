"""Encodes the stream's frames as H.264 with AAC. Each viewer has an encoder of its own."""

import logging
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from ..formats.media import pyav
from .broadcast import Frame
from .performer import FPS, RATE, SAMPLES

_log = logging.getLogger(__name__)

_MUXERS = {
    "mpegts": {},
    "rtp_mpegts": {},
    "mp4": {"movflags": "empty_moov+default_base_moof", "frag_duration": "80000"},
}
_H264 = {"preset": "veryfast", "tune": "zerolatency", "profile": "baseline", "crf": "20"}


def encode(frames: Iterable[Frame], target: Any, muxer: str) -> None:
    """Write to a file object or an address, for as long as frames come and it takes them."""
    av, options = pyav(), {"flush_packets": "1", **_MUXERS[muxer]}
    try:
        with av.open(target, "w", format=muxer, options=options) as out:
            _mux(frames, out)
    except (av.FFmpegError, OSError) as error:  # Mostly the viewer has just gone.
        _log.debug("the %s encoder has stopped: %s: %s", muxer, type(error).__name__, error)


def _mux(frames: Iterable[Frame], out: Any) -> None:
    av, first = pyav(), None
    for frame in (due for due in frames if due.picture is not None):
        picture = av.VideoFrame.from_ndarray(frame.picture, format="rgb24")
        if first is None:
            first, (video, audio) = frame.number, _streams(out, picture)
        picture = picture.reformat(format="yuv420p", dst_colorspace="ITU709")
        sound = av.AudioFrame.from_ndarray(frame.sound[None], format="fltp", layout="mono")
        # Both times are counted from the frame's number, so they cannot drift apart.
        picture.pts, picture.time_base = frame.number - first, Fraction(1, FPS)
        sound.pts, sound.time_base, sound.rate = picture.pts * SAMPLES, Fraction(1, RATE), RATE
        out.mux([*video.encode(picture), *audio.encode(sound)])


def _streams(out: Any, picture: Any) -> tuple[Any, Any]:
    video = out.add_stream("libx264", FPS, options=_H264)
    codec = video.codec_context
    codec.width, codec.height, codec.pix_fmt = picture.width, picture.height, "yuv420p"
    codec.gop_size, codec.thread_count, codec.colorspace = FPS, 1, 1  # That colour space is 709.
    return video, out.add_stream("aac", RATE, layout="mono")
