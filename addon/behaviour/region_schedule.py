"""Which part of the face is busy when, so that a script's moves come first and cues take turns."""

from collections import defaultdict

from ..model.channels import BLINKS, GAZE, HEAD
from ..model.expressions import REGIONS
from ..model.timeline import Kind, Move

_PARTS = {
    "head": frozenset(HEAD),
    "eyes": frozenset(GAZE),
    "brows": REGIONS["brows"],
    "lids": BLINKS,
}
_REST_SECONDS = {"lids": 0.5}
_DEFAULT_REST = 0.15
_BUCKET_SECONDS = 4


class RegionSchedule:
    """A move does not make way for one that is decided only after it has begun."""

    def __init__(self, scripted: list[Move], stop: tuple[float, float]) -> None:
        """`stop` is when the shot ends, and when that became certain."""
        self._stop = stop
        self._buckets: dict[tuple[str, int], list[Move]] = defaultdict(list)
        for move in scripted:
            # An expression that is being reached leaves no room for the brows or another face.
            parts = ["face", "brows"] if move.kind is Kind.EXPRESSION else []
            for part in parts or (
                name for name, names in _PARTS.items() if not names.isdisjoint(move.pose)
            ):
                self._enter(part, move)

    def is_free(self, part: str, move: Move) -> bool:
        rest = _REST_SECONDS.get(part, _DEFAULT_REST)
        start, end = move.start - rest, move.end + rest
        return not any(
            other.start < end and other.end > start and other.known <= move.start
            for page in _buckets(start, end)
            for other in self._buckets.get((part, page), ())
        )

    def book(self, part: str, move: Move) -> bool:
        """Whether the move found room. None is left half done at the end."""
        end, known = self._stop
        fits = move.start >= 0 and not known <= move.start <= end < move.end
        if has_room := fits and self.is_free(part, move):
            self._enter(part, move)
        return has_room

    def _enter(self, part: str, move: Move) -> None:
        for page in _buckets(move.start, move.end):
            self._buckets[part, page].append(move)


def _buckets(start: float, end: float) -> range:
    return range(int(start // _BUCKET_SECONDS), int(end // _BUCKET_SECONDS) + 1)
