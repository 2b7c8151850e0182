"""Tracks which part of the face is busy when, so that cues make way for a script and each other."""

from collections import defaultdict
from collections.abc import Iterable

from ..model.channels import BLINKS, GAZE, HEAD
from ..model.expressions import REGIONS
from ..model.moves import Expression, Gesture, Move, Setting
from ..model.timeline import Ending

_PARTS = {
    "head": frozenset(HEAD),
    "eyes": frozenset(GAZE),
    "brows": REGIONS["brows"],
    "lids": BLINKS,
}
# While an expression is being reached there is no room for the brows or for another face.
_EXPRESSION_PARTS = ("face", "brows")
_REST_SECONDS = {"lids": 0.5}
_DEFAULT_REST = 0.15
_BUCKET_SECONDS = 4


class RegionSchedule:
    """Books cues into the time that scripted moves and emotions leave free.

    A cue does not make way for a move that is decided only after the cue has begun.
    """

    def __init__(self, script: Iterable[Move], emotions: Iterable[Move], ending: Ending) -> None:
        self._ending = ending
        self._buckets: dict[tuple[str, int], list[Move]] = defaultdict(list)
        for move in script:
            self._enter(_parts_of(move), move)
        for move in emotions:
            self._enter(_EXPRESSION_PARTS, move)

    def is_free(self, part: str, move: Move) -> bool:
        rest = _REST_SECONDS.get(part, _DEFAULT_REST)
        start, end = move.start - rest, move.end + rest
        return not any(
            other.start < end and other.end > start and other.decided_at <= move.start
            for bucket in _buckets(start, end)
            for other in self._buckets.get((part, bucket), ())
        )

    def book(self, part: str, move: Move) -> bool:
        """Book the move if its part is free and the shot's end won't cut it off, and say so."""
        end, decided_at = self._ending
        fits = move.start >= 0 and not decided_at <= move.start <= end < move.end
        if has_room := fits and self.is_free(part, move):
            self._enter([part], move)
        return has_room

    def _enter(self, parts: Iterable[str], move: Move) -> None:
        for part in parts:
            for bucket in _buckets(move.start, move.end):
                self._buckets[part, bucket].append(move)


def _parts_of(move: Move) -> Iterable[str]:
    if isinstance(move, Setting | Gesture):
        return [part for part, channels in _PARTS.items() if not channels.isdisjoint(move.pose)]
    return _EXPRESSION_PARTS if isinstance(move, Expression) else ()


def _buckets(start: float, end: float) -> range:
    return range(int(start // _BUCKET_SECONDS), int(end // _BUCKET_SECONDS) + 1)
