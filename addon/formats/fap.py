"""MPEG-4's ASCII .fap streams, in every dialect that has been seen."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..errors import MienError, Warn, located, quoted
from ..maths import Floats, normalised
from ..model import conversion
from ..model.binding import bone_faps
from ..model.channels import RANGES, SHAPE_CHANNELS
from ..model.clip import Clip, Tracks, add_to
from ..model.faps import FAPS, LIP_TWINS
from ..model.presets import ALIASES, EXPRESSIONS
from ..model.units import VISEMES
from .capture_clock import MAX_RECORDING_SECONDS
from .csv_table import MAX_ROWS
from .files import read_lines

_COUNT, _FULL = 68, 63
_VISEME, _EXPRESSION, _LOW = slice(0, 4), slice(4, 10), 10  # These are the columns of a frame.
_UNIVERSALS = [EXPRESSIONS[ALIASES[str(number)]] for number in range(1, 7)]
_JAW_SHARE = 0.8  # In a file that never names the jaw, it makes this share of the lower lip's drop.
_RECOGNISABLE = 0.9  # A face within this cosine of a universal expression is written as FAP 2 too.
_Line = tuple[int, list[str]]


class _ShortLineError(MienError):
    """A line has too little on it. At the end of a file, that means that the file was cut off."""


def read(path: Path, warn: Warn) -> Clip:
    lines = (
        (number, line.replace(",", ".").split())
        for number, line in read_lines(path)
        if not line.lstrip().startswith("#") and line.strip()
    )
    number, header = next(lines, (1, []))
    try:
        fps, promised = float(header[-2]), int(header[-1])
        is_header = 0 < float(header[0]) < 10 and len(header) < _COUNT and 0.1 <= fps <= 1000
    except (ValueError, IndexError):
        is_header = False
    if not is_header:
        raise MienError("expected a header such as: 2.1 name 25 100", path, number)
    frames: list[float] = []
    rows = []
    for number, frame, row in _frames(lines, path, warn):
        if frames and frame <= frames[-1]:
            raise MienError(f"frame {frame:g} follows frame {frames[-1]:g}", path, number)
        if frame / fps > MAX_RECORDING_SECONDS or len(frames) >= MAX_ROWS:
            raise MienError("this frame comes after the limit of two hours", path, number)
        frames.append(frame)
        rows.append(row)
    if not rows:
        raise MienError("there are no frames in it", path, number)
    if len(rows) < promised and frames[-1] < promised - 1:
        warn(located(f"it has {len(rows)} of the {promised} frames that its header promises", path))
    times = (np.array(frames) - min(frames[0], 1)) / fps
    values = _held(np.array(rows))
    channels = _whole_lips(
        {
            name: track
            for name, track in zip(FAPS, values[:, _LOW:].T, strict=True)
            if not np.isnan(track).all()
        }
    )
    add_to(channels, _high_level(np.nan_to_num(values[:, :_LOW])))
    return Clip(times, channels)


def _held(values: Floats) -> Floats:
    """Give a FAP that is masked off its last value, as MPEG-4 says. Until it has one it is NaN."""
    given_on = np.where(np.isnan(values), 0, np.arange(len(values))[:, None])
    return np.take_along_axis(values, np.maximum.accumulate(given_on), axis=0)


def _frames(lines: Iterator[_Line], path: Path, warn: Warn) -> Iterator[tuple[int, float, Floats]]:
    """Yield each frame's line, number and values. A FAP that is masked off is NaN."""
    for count, mask in enumerate(lines):
        values = next(lines, (mask[0], []))
        try:
            frame = _frame(mask, values, path)
        except _ShortLineError as error:
            if not count or next(lines, None):
                raise
            warn(located("the last frame is cut off, and is left out", path, error.line))
            return
        yield values[0], *frame


def _frame(mask_line: _Line, value_line: _Line, path: Path) -> tuple[float, Floats]:
    number, mask = mask_line
    if len(mask) not in (_COUNT, _COUNT + 1) or not set(mask) <= {"0", "1"}:
        fault = _ShortLineError if len(mask) < _COUNT and not value_line[1] else MienError
        raise fault(f"expected a mask of {_COUNT} zeros and ones", path, number)
    number, written = value_line
    low = [column for column, bit in enumerate(mask[2:_COUNT], _LOW) if bit == "1"]
    high = [part for part, bit in zip((_VISEME, _EXPRESSION), mask, strict=False) if bit == "1"]
    expanded = [column for part in high for column in range(part.start, part.stop)]
    spare = mask[_COUNT:] == ["1"]
    try:
        frame, *values = map(float, written)
    except ValueError as error:
        cause = (
            f"expected numbers, not {quoted(' '.join(written))}"
            if written
            else "the file ends before this mask's values"
        )
        is_short = not written or written[-1] == "-"
        raise (_ShortLineError if is_short else MienError)(cause, path, number) from error
    row = np.full(_LOW + len(FAPS), np.nan)
    if len(values) - spare == len(expanded) + len(low):
        row[expanded + low] = values[: len(values) - spare]
    # Greta and Xface write only the choice of viseme or expression.
    elif len(values) - spare == len(high) + len(low):
        row[[part.start for part in high] + low] = values[: len(values) - spare]
        row[[2, 5]] = _FULL
    else:
        cause = f"its mask calls for {len(expanded) + len(low)} values, not {len(values)}"
        is_short = len(values) < len(expanded) + len(low)
        raise (_ShortLineError if is_short else MienError)(cause, path, number)
    if not all(abs(value) < 1e9 for value in values) or not 0 <= frame < 1e9:
        raise MienError("a value here is out of all range", path, number)
    if (
        (row[:2] > len(VISEMES)).any()
        or (row[[4, 6]] > len(_UNIVERSALS)).any()
        or (row[:_LOW] < 0).any()
    ):
        raise MienError("visemes run from 0 to 14, and expressions from 0 to 6", path, number)
    return frame, row


def _high_level(values: Floats) -> Tracks:
    """Return the tracks of FAPs 1 and 2, except where `def` says that other FAPs spell them out."""
    first, second, blend, is_spelled = values[:, _VISEME].T
    blend = np.minimum(blend / _FULL, 1)
    tracks = {
        name: ((first == number) * blend + (second == number) * (1 - blend)) * (is_spelled == 0)
        for number, name in enumerate(VISEMES, 1)
    }
    first, first_level, second, second_level, _, is_spelled = values[:, _EXPRESSION].T
    for number, pose in enumerate(_UNIVERSALS, 1):
        level = ((first == number) * first_level + (second == number) * second_level) / _FULL
        add_to(tracks, {name: value * level * (is_spelled == 0) for name, value in pose.items()})
    return {name: track for name, track in tracks.items() if track.any()}


def _whole_lips(given: Tracks) -> Tracks:
    """Have a contour that the file never names follow the other, and the jaw the lower lip."""
    tracks = {name: np.nan_to_num(values) for name, values in given.items()}
    inner, outer = [*LIP_TWINS], [*LIP_TWINS.values()]
    for contour, other in ((inner, outer), (outer, inner)):
        if not given.keys() & set(contour):
            tracks |= {
                name: tracks[twin]
                for name, twin in zip(contour, other, strict=True)
                if twin in given
            }
    if "FAP03" not in given and "FAP05" in tracks:
        tracks["FAP03"] = _JAW_SHARE * np.maximum(-tracks["FAP05"], 0)
    return tracks


def write(clip: Clip, path: Path) -> None:
    """Write a stream. Every frame names the same FAPs, so readers that hold and that zero agree."""
    tracks = conversion.to_faps(
        {name: clip.channels[name] for name in SHAPE_CHANNELS if name in clip.channels}
    )
    add_to(tracks, {name: values for name, values in clip.channels.items() if name in FAPS})
    add_to(tracks, bone_faps(clip))
    tracks = {name: np.clip(values, *RANGES[name]).round() for name, values in tracks.items()}
    used = {name for name, values in tracks.items() if values.any()}
    if used & (lips := {"FAP03", *LIP_TWINS, *LIP_TWINS.values()}):
        used |= lips
    mask = " ".join("1" if name in used else "0" for name in FAPS)
    low = np.array([tracks.get(name, 0 * clip.times) for name in FAPS if name in used]).reshape(
        -1, len(clip.times)
    )
    fps = (len(clip.times) - 1) / clip.times[-1] if clip.times[-1] else 25
    name = "".join(letter if letter.isascii() and letter.isalnum() else "_" for letter in path.stem)
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.write(f"2.1 {name}.fap {fps:.10g} {len(clip.times)}\n")
        visemes = _on_every_frame(list(_visemes(clip)), [0, 0, _FULL, 1])
        expressions = _on_every_frame(list(_expressions(clip)), [0, 0, 0, 0, 0, 1])
        frames = zip(visemes, expressions, low.T.astype(int).tolist(), strict=True)
        for frame, (viseme, expression, values) in enumerate(frames):
            file.write(f"{int(bool(viseme))} {int(bool(expression))} {mask}\n")
            file.write(" ".join(map(str, [frame, *viseme, *expression, *values])) + "\n")


def _on_every_frame(rows: list[list[int]], neutral: list[int]) -> list[list[int]]:
    """Fill in the frames that show nothing, or a reader would hold the last shape through them."""
    return [row or neutral for row in rows] if any(rows) else rows


def _visemes(clip: Clip) -> Iterator[list[int]]:
    weights = np.array([clip.track(name) for name in VISEMES])
    weights = np.vstack([np.maximum(1 - weights.sum(axis=0), 0), weights]).T
    for row, (second, first) in zip(weights, weights.argsort(axis=1)[:, -2:].tolist(), strict=True):
        blend = round(_FULL * row[first] / (row[first] + row[second]))
        yield [first, second if row[second] else 0, blend, 1] if row[0] < 0.99 else []


def _expressions(clip: Clip) -> Iterator[list[int]]:
    units = [name for name in SHAPE_CHANNELS if any(name in pose for pose in _UNIVERSALS)]
    faces = np.array([[pose.get(name, 0.0) for name in units] for pose in _UNIVERSALS])
    shown = np.array([clip.track(name) for name in units]).T
    for row, cosines in zip(shown, normalised(shown) @ normalised(faces).T, strict=True):
        face = faces[best := int(cosines.argmax())]
        level = min(round(_FULL * (row @ face) / (face @ face)), _FULL)
        yield [best + 1, level, 0, 0, 0, 1] if cosines[best] > _RECOGNISABLE and level else []
