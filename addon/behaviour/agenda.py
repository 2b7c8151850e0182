"""Which part of the face is busy when, so that a script's moves come first and cues take turns."""

from bisect import bisect
from collections import defaultdict

from ..face.channels import GAZE, HEAD
from ..face.expressions import REGIONS
from ..face.timeline import Kind, Move

_PARTS = {
    "head": frozenset(HEAD),
    "eyes": frozenset(GAZE),
    "brows": REGIONS["brows"],
    "lids": frozenset({"AU45_L", "AU45_R", "eyeBlinkLeft", "eyeBlinkRight", "FAP19", "FAP20"}),
}
_REST_SECONDS = {"lids": 0.5}
_USUAL_REST = 0.15


class Agenda:
    def __init__(self, scripted: list[Move], seconds: float) -> None:
        self._seconds = seconds
        self._edges: dict[str, list[float]] = defaultdict(list)  # start, end, start, ...
        for move in sorted(scripted, key=lambda move: move.start):
            # An expression that is being reached leaves no room for the brows or another face.
            parts = ["face", "brows"] if move.kind is Kind.EXPRESSION else []
            parts = parts or [
                part for part, names in _PARTS.items() if not names.isdisjoint(move.pose)
            ]
            for part in parts:
                edges = self._edges[part]
                if edges and move.start <= edges[-1]:
                    edges[-1] = max(edges[-1], move.end)
                else:
                    edges += [move.start, move.end]

    def is_free(self, part: str, start: float, end: float) -> bool:
        edges, rest = self._edges[part], _REST_SECONDS.get(part, _USUAL_REST)
        at = bisect(edges, start - rest)
        return at % 2 == 0 and at == bisect(edges, end + rest)

    def book(self, part: str, move: Move) -> bool:
        """Whether the move found room, within the shot."""
        fits = move.start >= 0 and move.end <= self._seconds
        if has_room := fits and self.is_free(part, move.start, move.end):
            at = bisect(self._edges[part], move.start)
            self._edges[part][at:at] = [move.start, move.end]
        return has_room
