"""The sound of a recording or a video, decoded and encoded by PyAV."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from ..audio.channels import Track
from ..errors import MienError, Warn
from . import media, wav

UNDECODABLE = "this is not audio that Mien can decode"
_DRIFT_SECONDS = 0.03  # Sound follows its timestamps once it is this far from them.
_SILENCE = 1e-3
_FLAC_BLOCK = 2**16


def read(path: Path, rate: int | None, as_strip: bool, warn: Warn) -> Track:
    """Return the sound, at `rate` or else at its own.

    It is the default track, or if that is silent the next, timed by the file's clock. With
    `as_strip` it is what Blender's sequencer plays: the first track, from its own first sample.
    """
    with media.opened(path) as file:
        if not file.sounds and file.is_video:
            cause = "this video has no sound; to capture its face, use Import Video or --capture"
            raise MienError(cause, path)
        if not file.sounds:
            raise media.UndecodableError(UNDECODABLE, path)
        indices = [stream.index for stream in file.sounds]
        stated, seconds = file.stated_length(), file.length()
    wav.require_within_limit(seconds, path)
    wav.warn_if_cut_off(seconds, stated, path, warn)
    for index in [min(indices)] if as_strip else indices:
        with media.opened(path) as file:
            stream = next(stream for stream in file.sounds if stream.index == index)
            track = _decoded(file.frames(stream), rate, file.is_video and not as_strip, path)
        if track.samples.max(initial=0) > _SILENCE:
            break
    return track


def _decoded(
    frames: Iterator[tuple[float | None, Any]], rate: int | None, is_timed: bool, path: Path
) -> Track:
    samples, layout = bytearray(), None
    # A broadcast, or files that were joined, may change format on the way.
    for _, alike in groupby(_with_gaps(frames, is_timed, path), lambda row: _format_of(row[1])):
        resampler = None
        for gap, frame in alike:
            layout, rate = layout or frame.layout, rate or frame.sample_rate
            resampler = resampler or media.pyav().AudioResampler("flt", layout, rate)
            samples += bytes(round(gap * rate) * layout.nb_channels * 4)
            frame.pts = None
            samples += _as_bytes(resampler.resample(frame))
        samples += _as_bytes(resampler.resample(None)) if resampler else b""
    columns = np.frombuffer(samples, np.float32).reshape(-1, layout.nb_channels if layout else 1)
    return Track(columns, rate or 1)


def _format_of(frame: Any) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate


def _as_bytes(frames: list[Any]) -> bytes:
    return b"".join(frame.to_ndarray().tobytes() for frame in frames)


def _with_gaps(
    frames: Iterator[tuple[float | None, Any]], is_timed: bool, path: Path
) -> Iterator[tuple[float, Any]]:
    """Yield each frame with the seconds of silence before it, and leave out those that overlap.

    Unless `is_timed`, there is no silence before the first.
    """
    done = shift = 0.0
    for time, frame in frames:
        gap = 0.0 if time is None else time + shift - done
        if gap < -media.RESTART_SECONDS or not (done or is_timed):
            shift, gap = shift - gap, 0.0
        seconds = frame.samples / frame.sample_rate
        if gap < -max(_DRIFT_SECONDS, seconds):
            continue
        gap = gap if gap > (_DRIFT_SECONDS if done else 0) else 0.0
        wav.require_within_limit(done := done + gap + seconds, path)
        yield gap, frame


def write_flac(track: Track, path: Path) -> None:
    """Write up to eight channels, in 16 bits."""
    av = media.pyav()
    layout = f"{track.samples.shape[1]}c"
    with av.open(str(path), "w") as file:
        stream = file.add_stream("flac", rate=track.rate, layout=layout, format="s16")
        for first in range(0, len(track.samples), _FLAC_BLOCK):
            block = wav.as_integers(track.samples[first : first + _FLAC_BLOCK])
            frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), "s16", layout)
            frame.sample_rate, frame.pts = track.rate, first
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
