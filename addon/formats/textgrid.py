"""Praat's TextGrid, long or short: the phones in it, in ARPAbet, IPA or SAMPA."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import MienError, Source, Warn, located, quoted
from ..model.events import MAX_SECONDS
from ..model.phones import Phone, from_arpabet, from_ipa, from_sampa, spread

# Both forms are the same values in the same order. The long one only adds labels.
_TOKEN = re.compile(
    r'"((?:[^"]|"")*+)"|\[[^\]\n]{0,20}\]|![^\n]*|(?<![\w.])([-+]?\.?\d[\w.,+-]*)|(")'
)
_SILENT = {"", "sil", "sp", "pau", "<eps>", "<sil>", "<p:>", "h#", "epi", "_", "#", "<p>", "<nib>"}
_UNKNOWN_WORD = {"spn", "<unk>", "<usb>"}
_PHONE_TIER = re.compile(r"phon|segment|^mau$", re.IGNORECASE)


class _Interval(NamedTuple):
    start: float
    end: float
    label: str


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
        return self._next(1, "text in quotes").replace('""', '"').strip()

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
    tiers = dict(_tier(values) for _ in range(int(values.number(1000))))
    chosen = [name for name in tiers if _PHONE_TIER.search(name)]
    if not chosen:
        names = ", ".join(map(quoted, list(tiers)[:6])) or "none"
        raise MienError(
            f"there is no tier of phones (it has {names}); align it first",
            source,
        )
    if len(chosen) > 1:
        warn(located(f"of {len(chosen)} tiers of phones, {quoted(chosen[0])} is used", source))
    intervals = [
        interval
        for interval in tiers[chosen[0]]
        if interval.label.lower() not in _SILENT and interval.end > interval.start
    ]
    return sorted(_phones(intervals, source, warn), key=lambda phone: phone.start), seconds


def _tier(values: _Values) -> tuple[str, list[_Interval]]:
    kind = values.text().lower()
    if kind not in ("intervaltier", "texttier"):
        raise values.fail(f"expected a tier, not {quoted(kind)}")
    name, _, _, intervals = values.text(), values.time(), values.time(), []
    for _ in range(int(values.number(1_000_000))):
        start = values.time()
        end = values.time() if kind == "intervaltier" else start
        if end < start:
            raise values.fail(f"this interval ends at {end:g} s, before it starts at {start:g} s")
        intervals.append(_Interval(start, end, values.text()))
    return name, intervals


def _phones(intervals: list[_Interval], source: Source, warn: Warn) -> Iterator[Phone]:
    # The alphabets share letters, such as y, so one is chosen for the whole tier.
    labels = {interval.label for interval in intervals} - _UNKNOWN_WORD
    is_arpabet = sum(bool(from_arpabet(label, 0, 1)) for label in labels) > 0.85 * len(labels)
    # SAMPA is plain ASCII, and has capitals and signs where IPA has letters of its own.
    is_sampa = all(map(str.isascii, labels)) and re.search(r"[A-Z@{0-9?]", "".join(labels))
    read = from_arpabet if is_arpabet else from_sampa if is_sampa else from_ipa
    unread = set()
    for start, end, label in intervals:
        phones = []
        if label not in _UNKNOWN_WORD and not (phones := read(label, start, end)):
            unread.add(label)
        yield from phones or spread(["T", "AH"] * max(round((end - start) * 5), 1), start, end)
    if unread and len(unread) > len(labels) / 2:
        raise MienError("its phones are neither ARPAbet, IPA nor SAMPA", source)
    if unread:
        warn(
            located(
                f"unknown phones are mumbled: {', '.join(map(quoted, sorted(unread)[:8]))}", source
            )
        )
