"""A capture's column of times: seconds or smaller units, timecodes, dates or frame numbers."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from ..errors import MienError, quoted
from ..maths import Floats, Ints
from ..model.events import MAX_SECONDS
from .csv_table import Row, Table

MAX_RECORDING_SECONDS = 2 * MAX_SECONDS
_UNITS = {
    "seconds": (1.0, "s|secs?|seconds?"),
    "milliseconds": (1e-3, "ms|msecs?|millis|milliseconds?"),
    "microseconds": (1e-6, "[uµ]s|usecs?|micros|microseconds?"),
    "nanoseconds": (1e-9, "ns|nsecs?|nanos|nanoseconds?"),
}
_JOINT = r"[ _(\[-]*"
_TIME = r"(?:(?:frame|elapsed|unix|epoch)[ _]?)?(?:time[ _]?(?:code|stamp)?|t)"
_UNIT = "|".join(spellings for _, spellings in _UNITS.values())
TIME_NAME = rf"(?:{_TIME}(?:{_JOINT}(?:{_UNIT})[)\]]?)?|(?:milli)?seconds|ms)"
FRAME_NAME = r"frames?[ _]?(?:number|num|no|index|idx|id|#)?"
_STATED_RATE = re.compile(
    r"(?:fps|frame[ _]?rate)\W{1,4}(\d+(?:\.\d+)?)|(\d+(?:\.\d+)?) ?fps", re.I
)
_TIMECODE = re.compile(r"(\d\d?):([0-5]\d):([0-5]\d)[:;](\d{1,3}(?:\.\d{0,9})?)")
_TIME_OF_DAY = re.compile(r"(?:(\d\d?):)?([0-5]?\d):([0-5]\d)(\.\d*)?")
_RATES = np.array([24, 25, 30, 48, 50, 60, 120, 240, 1000])
_DAY = 86_400
_TRACKED_STEPS = (1 / 250, 1 / 8)  # A tracker's rows are between these many seconds apart.
_MIN_ROWS = 10  # Fewer rows are as likely to be poses that somebody has typed.


class Rows(NamedTuple):
    lines: Ints
    times: Floats
    values: Floats
    has_timecodes: bool = False

    def only(self, chosen: np.ndarray) -> "Rows":
        return self._replace(
            lines=self.lines[chosen], times=self.times[chosen], values=self.values[chosen]
        )


def column_of(names: Collection[str]) -> str | None:
    """Return which of these lower-case names is the clock. Times count for more than frames."""
    patterns = ("timecode", "timestamp", "time", TIME_NAME, FRAME_NAME)
    return next((name for one in patterns for name in names if re.fullmatch(one, name)), None)


def is_clock(name: str) -> bool:
    return column_of([name]) is not None


def read_rows(
    table: Table, rows: Iterator[Row], columns: Sequence[int], fps: float, is_typed: bool = False
) -> Rows:
    """Read these columns, and each row's time in seconds.

    Frames are at `fps` unless the file states a rate. Rows that may have been typed, and not
    tracked, can be any number of seconds apart.
    """
    name, written = column_of(table.columns), list[str]()
    column = table.columns[name] if name else None

    def noting_times() -> Iterator[Row]:
        for number, cells in rows:
            time = str(len(written)) if column is None else "".join(cells[column : column + 1])
            written.append(time.strip())
            yield number, cells

    lines, values = table.numbers(noting_times(), columns)
    if not re.search("[:T]", written[0]):
        numbers = _parsed(table, lines, written, float, "a number")
        is_counted = name is None or re.fullmatch(FRAME_NAME, name)
        unit = 1 / _rate(table, fps) if is_counted else _unit(table, name or "", numbers, is_typed)
        return Rows(lines, (numbers - numbers[0]) * unit, values)
    if re.match(r"\d{4}-", written[0]):
        seconds = _parsed(table, lines, written, _date, "a date such as 2025-01-31T13:05:59.5")
    elif _TIME_OF_DAY.fullmatch(written[0]):
        seconds = _over_midnight(_parsed(table, lines, written, _time, "a time such as 13:05:59.5"))
    else:
        parts = _parsed(table, lines, written, _timecode, "a timecode such as 13:05:59:30.5")
        seconds = _from_timecodes(*parts.T)
    return Rows(lines, seconds - seconds[0], values, bool(_TIMECODE.fullmatch(written[0])))


def checked(table: Table, rows: Rows) -> Floats:
    """Return the times from the first row's, if they rise and are within the limit."""
    lines, times = rows.lines, rows.times - rows.times[0]
    if (back := np.diff(times) < 0).any():
        raise MienError("the time goes backwards here", table.path, int(lines[back.argmax() + 1]))
    if (late := times > MAX_RECORDING_SECONDS).any():
        cause = "this row comes after the limit of two hours; are its times in seconds?"
        raise MienError(cause, table.path, int(lines[late.argmax()]))
    return times


def _parsed(
    table: Table, lines: Ints, written: list[str], parse: Callable[[str], object], form: str
) -> Floats:
    parsed = []
    for line, text in zip(lines.tolist(), written, strict=True):
        try:
            parsed.append(parse(text))
        except ValueError as error:
            cause = (
                f"its time must be {form}, not {quoted(text)}" if text else "this row has no time"
            )
            raise MienError(cause, table.path, line) from error
    times = np.array(parsed, float)
    if (missing := ~(np.abs(times) < 1e20).reshape(len(lines), -1).all(axis=1)).any():
        raise MienError("this row has no time", table.path, int(lines[missing.argmax()]))
    return times


def _date(text: str) -> float:
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _time(text: str) -> float:
    return sum(_parts(_TIME_OF_DAY, text))


def _timecode(text: str) -> tuple[float, float]:
    return _parts(_TIMECODE, text)


def _parts(pattern: re.Pattern[str], text: str) -> tuple[float, float]:
    """Return a time's whole seconds, and the number that follows them."""
    if not (found := pattern.fullmatch(text)):
        raise ValueError(text)
    hours, minutes, seconds, rest = (float(part or 0) for part in found.groups())
    return 3600 * hours + 60 * minutes + seconds, rest


def _over_midnight(seconds: Floats) -> Floats:
    return seconds + _DAY * np.cumsum(np.diff(seconds, prepend=seconds[0]) < -_DAY / 2)


def _from_timecodes(whole: Floats, frames: Floats) -> Floats:
    """Turn timecodes into seconds. Their rate shows in where the count of frames wraps."""
    wraps = np.diff(whole).any() and (frames[whole != whole[-1]].max() > 20 or np.ptp(whole) > 1)
    least = frames.max() if wraps else max(frames.max(), 59)
    rate = _RATES[min(_RATES.searchsorted(least, "right"), len(_RATES) - 1)]
    return _over_midnight(whole) + frames / rate


def _rate(table: Table, fps: float) -> float:
    if (stated := _STATED_RATE.search(table.titles)) and float(stated[1] or stated[2]):
        return float(stated[1] or stated[2])
    table.warn(
        f"it counts frames, which play at {fps:.4g} a second; for another rate, put a line such as "
        "'fps 30' above its header"
    )
    return fps


def _unit(table: Table, name: str, numbers: Floats, is_typed: bool) -> float:
    """Return the seconds in a unit: the one in the column's name, or the only one that fits."""
    for seconds, spellings in _UNITS.values():
        if re.fullmatch(rf"(?:{_TIME}{_JOINT})?(?:{spellings})[)\]]?", name):
            return seconds
    steps = np.diff(numbers)
    step = float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0
    is_few = len(numbers) < _MIN_ROWS
    is_a_frame = np.isclose(step, 1000 / _RATES[:6], rtol=0.05).any()  # That is in milliseconds.
    if step < 1 or (is_typed and (is_few or not is_a_frame)):
        if step == 1 and not is_few:
            table.warn("its rows are a second apart; if they are frames, name the column frame")
        return 1.0
    # Typed rows may well be 20 or 40 s apart, but not 33.
    for unit, (seconds, _) in () if is_typed and step % 10 == 0 else _UNITS.items():
        if _TRACKED_STEPS[0] <= step * seconds <= _TRACKED_STEPS[1]:
            table.warn(f"its rows are {step:g} apart, so its times are read as {unit}")
            return seconds
    if is_few:
        return 1.0
    cause = (
        f"its rows are {step:g} apart, in no clear unit; name the column time_s, time_ms or frame"
    )
    raise MienError(cause, table.path, table.line)
