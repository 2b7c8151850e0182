"""What reaches a script from outside while it plays: events, and data."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from ..errors import MienError, quoted

MAX_SECONDS = 3600.0


class Event(NamedTuple):
    name: str
    value: str | float
    seconds: float = 0.0


@dataclass(frozen=True)
class Inputs:
    events: tuple[Event, ...] = ()
    data: tuple[Event, ...] = ()
    # While more events may come, a script is scheduled only as far as this.
    horizon: float | None = None

    def only_named(self, names: Collection[str]) -> "Inputs":
        """Return only the events and data with these names, which are in lower case."""
        events, data = (
            tuple(event for event in items if event.name.casefold() in names)
            for items in (self.events, self.data)
        )
        return Inputs(events, data, self.horizon)


def make_event(name: str, value: str | float, seconds: float = 0.0) -> Event:
    if not str(name).strip():
        raise MienError("an event or data item needs a name")
    if not (isinstance(seconds, int | float) and 0 <= seconds <= MAX_SECONDS):
        raise MienError(f"the time of {quoted(name)} must be between 0 and {MAX_SECONDS:g} s")
    return Event(str(name).strip(), str(value).strip(), float(seconds))


def parse_event(written: str) -> Event:
    """Read `NAME=VALUE@SECONDS`, or `NAME=VALUE` for an event at the start."""
    found = re.fullmatch(r"([^=]+)=([^@]*)(?:@\s*(\d{1,9}(?:\.\d*)?|\.\d+)\s*s?)?", written.strip())
    if not found:
        raise MienError(f"an event is written NAME=VALUE@SECONDS, not {quoted(written)}")
    return make_event(found[1], found[2], float(found[3] or 0))


def comparable(value: str | float) -> str | float:
    """Return a form in which `1`, `1.0` and `01` are equal, and so are `Yes` and `yes`."""
    try:
        return number if math.isfinite(number := float(value)) else str(value).casefold()
    except ValueError:
        return str(value).strip().casefold()
