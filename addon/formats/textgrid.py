"""Praat's TextGrid, long or short: the phones in it, in any alphabet that `phone_labels` knows."""

import re
import statistics
from typing import NamedTuple

import numpy as np

from ..errors import MienError, Source, Warn, first_few, located, quoted
from ..model.events import MAX_SECONDS
from ..model.phones import Phone, spread
from . import phone_labels
from .files import plain_spaces

# Both forms are the same values in the same order. The long one only adds labels.
_TOKEN = re.compile(
    r'"((?:[^"]|"")*+)"|\[[^\]\n]{0,20}\]|![^\n]*|(?<![\w.])([-+]?\.?\d[\w.,+-]*)|(")'
)
_PHONE_TIER = re.compile(r"ph[oó]n|f[oó]n|segment|^mau$", re.IGNORECASE)
_WORD_TIER = re.compile(r"word|syll|ort", re.IGNORECASE)
_MIN_KNOWN = 0.85  # A tier is of phones if one alphabet has this share of its labels.
_MAX_TYPICAL_SECONDS = 0.25  # A tier with another name must also be as quick as phones are.
_MIN_OVERLAP = 0.8  # Tiers that share this much of their time transcribe the same speech.


class _Interval(NamedTuple):
    start: float
    end: float
    label: str


class _Tier(NamedTuple):
    name: str
    intervals: list[_Interval]  # Points, pauses and noises are left out.

    @property
    def alphabet(self) -> phone_labels.Alphabet | None:
        labels = {interval.label for interval in self.intervals}
        return phone_labels.alphabet_of(labels, _MIN_KNOWN)


class _Values:
    def __init__(self, text: str, source: Source) -> None:
        self._text, self._source, self._at = text, source, 0
        self._tokens = (found for found in _TOKEN.finditer(text) if found.lastindex)

    def fail(self, cause: str) -> MienError:
        return MienError(cause, self._source, self._text.count("\n", 0, self._at) + 1)

    def _next(self, group: int, what: str) -> str:
        found = next(self._tokens, None)
        self._at = found.start() if found else len(self._text.rstrip())
        if found is None:
            raise self.fail(f"the file ends where {what} should be")
        if found[group] is None:
            raise self.fail(f"expected {what}, not {quoted(found[0])}")
        return found[group]

    def text(self) -> str:
        return plain_spaces(self._next(1, "text in quotes")).replace('""', '"').strip()

    def time(self) -> float:
        """Read a time. Whatever lies before the recording's start is taken to be at it."""
        return max(self.number(low=-MAX_SECONDS), 0.0)

    def number(self, limit: float = MAX_SECONDS, low: float = 0.0) -> float:
        written = self._next(2, "a number").replace(",", ".")
        if (
            not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", written)
            or not low <= float(written) <= limit
        ):
            raise self.fail(
                f"expected a number from {low:,.0f} to {limit:,.0f}, not {quoted(written)}"
            )
        return float(written)


def parse(text: str, source: Source, warn: Warn) -> tuple[list[Phone], float]:
    """Return the phones, and the length of the recording."""
    values = _Values(text, source)
    if not values.text().lower().startswith("ootextfile") or values.text().lower() != "textgrid":
        raise values.fail("this is not a TextGrid saved as text")
    _, seconds = values.time(), values.time()
    tiers = [_tier(values) for _ in range(int(values.number(1000)))]
    tier, alphabet = _tier_of_phones(tiers, source)
    phones, unread = [], set()
    for start, end, label in sorted(tier.intervals):
        if not (found := alphabet.read(label, start, end)):
            found = spread(["T", "AH"] * max(round((end - start) * 5), 1), start, end)
            unread.add(label)
        phones += found
    if unread := unread - {phone_labels.UNKNOWN_WORD}:
        names = first_few(map(quoted, sorted(unread)), 8)
        warn(located(f"unknown phones are mumbled: {names}", source))
    return phones, seconds


def _tier(values: _Values) -> _Tier:
    kind = values.text().lower()
    if kind not in ("intervaltier", "texttier"):
        raise values.fail(f"expected a tier, not {quoted(kind)}")
    name, _, _, intervals = values.text(), values.time(), values.time(), []
    for _ in range(int(values.number(1_000_000))):
        start = values.time()
        end = values.time() if kind == "intervaltier" else start
        if end < start:
            raise values.fail(f"this interval ends at {end:g} s, before it starts at {start:g} s")
        if (label := phone_labels.spoken(values.text())) and end > start:
            intervals.append(_Interval(start, end, label))
    return _Tier(name, intervals)


def _tier_of_phones(tiers: list[_Tier], source: Source) -> tuple[_Tier, phone_labels.Alphabet]:
    """Choose a tier by what it holds, and then by its name. Of several alike, take the finest."""
    filled = [tier for tier in tiers if tier.intervals]
    named = [tier for tier in filled if _PHONE_TIER.search(tier.name)]
    for candidates in (named, filter(_may_be_phones, filled)):
        if readable := [(tier, found) for tier in candidates if (found := tier.alphabet)]:
            finest = max(readable, key=lambda row: len(row[0].intervals))
            if any(_overlap(tier, finest[0]) < _MIN_OVERLAP for tier, _ in readable):
                names = first_few(quoted(tier.name) for tier, _ in readable)
                cause = f"the tiers {names} are of different speakers; save the one to play alone"
                raise MienError(cause, source)
            return finest
    if named:
        cause = f"the phones in the tier {quoted(named[0].name)} are not in {phone_labels.NAMES}"
        raise MienError(cause, source)
    names = first_few((quoted(tier.name) for tier in tiers), 6) or "none"
    raise MienError(f"there is no tier of phones in intervals (it has {names}); align it", source)


def _may_be_phones(tier: _Tier) -> bool:
    typical = statistics.median(end - start for start, end, _ in tier.intervals)
    return typical < _MAX_TYPICAL_SECONDS and not _WORD_TIER.search(tier.name)


def _overlap(tier: _Tier, other: _Tier) -> float:
    """Return the share of a tier's intervals whose middles lie in one of the other's."""
    starts, ends = np.array(sorted(interval[:2] for interval in other.intervals)).T
    middles = np.array([(start + end) / 2 for start, end, _ in tier.intervals])
    before = starts.searchsorted(middles, "right") - 1
    return float(np.mean((before >= 0) & (middles <= ends[before])))
