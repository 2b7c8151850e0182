"""Makes small videos and recordings for tests."""

from fractions import Fraction

import av
import numpy as np

RATE = 16_000


def beep(at, seconds, pitch=440, rate=RATE):
    """Silence, with a tone for a fifth of a second from each of the times `at`."""
    times = np.arange(round(seconds * rate)) / rate
    is_on = sum((times >= start) & (times < start + 0.2) for start in np.atleast_1d(at))
    return (0.5 * np.sin(2 * np.pi * pitch * times) * is_on).astype(np.float32)


def onsets(samples, rate=RATE):
    loud = np.flatnonzero(np.abs(samples) > 0.15)
    return list(loud[np.diff(loud, prepend=-rate) > 0.1 * rate] / rate)


def film(
    path,
    pictures=(),
    sounds=(),
    *,
    fps=10,
    times=None,
    sound_start=0.0,
    gap=(0.0, 0.0),
    codec="mpeg4",
    sound_codec="aac",
    pixels="yuv420p",
    prepare=lambda file: None,
    options=None,
):
    """Write RGB pictures and mono sound tracks. Sound between the times `gap` is left out."""
    with av.open(str(path), "w", container_options=options or {}) as file:
        if len(pictures):
            video = file.add_stream(codec, rate=fps)
            encoder = video.codec_context
            encoder.height, encoder.width = pictures[0].shape[:2]
            encoder.pix_fmt, encoder.bit_rate = pixels, 4_000_000
            encoder.time_base = clock = Fraction(1, fps if times is None else 1000)
        # At the default bit rate, which is more than this sound can use, AAC's encoder may hang.
        mono = {"rate": RATE, "layout": "mono", "bit_rate": 32_000}
        tracks = [file.add_stream(sound_codec, **mono) for _ in sounds]
        prepare(file)
        packets = []
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame.pts = index if times is None else round(times[index] * 1000)
            frame.time_base = clock
            packets += video.encode(frame)
        packets += video.encode() if len(pictures) else []
        for track, samples in zip(tracks, sounds, strict=True):
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.sample_rate, frame.time_base = RATE, Fraction(1, RATE)
            frame.pts = round(sound_start * RATE)
            encoded = (*track.encode(frame), *track.encode())
            packets += [one for one in encoded if not gap[0] < _time(one) < gap[1]]
        file.mux(sorted(packets, key=_time))
    return path


def _time(packet):
    return (packet.dts or 0) * packet.time_base


def covered(path, samples, cover, tags):
    """Write an MP3 file with cover art and tags."""

    def prepare(file):
        file.streams.video[0].disposition = av.stream.Disposition.attached_pic.value
        file.metadata.update(tags)

    return film(
        path, [cover], [samples], codec="png", pixels="rgb24", sound_codec="mp3", prepare=prepare
    )


def set_matrix(path, matrix):
    """Set how an MP4's first track is turned and mirrored, as a phone does."""
    stored = bytearray(path.read_bytes())
    (a, b), (c, d) = np.array(matrix) * 65536
    at = stored.index(b"tkhd") + 44
    stored[at : at + 20] = np.array([a, b, 0, c, d], ">i4").tobytes()
    path.write_bytes(stored)
    return path
