"""A performed timeline as JSON, without its sound, so that a bake can play its script again."""

import base64
import zlib
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from ..model import moves as _moves
from ..model.clip import Clip
from ..model.moves import Move
from ..model.persona import Persona
from ..model.sound import Line
from ..model.timeline import Ending, Timeline
from .line_analysis import analysis_document, parse_analysis

_KINDS = {
    name: kind
    for name, kind in vars(_moves).items()
    if isinstance(kind, type) and issubclass(kind, Move)
}


def as_document(timeline: Timeline) -> dict[str, Any]:
    moves = [
        {"move": type(move).__name__}
        | {field.name: _plain(getattr(move, field.name)) for field in fields(move)}
        for move in timeline.moves
    ]
    about = {name: getattr(timeline, name) for name in ("duration", "targets", "ending")}
    return about | {"moves": moves, "persona": asdict(timeline.persona)}


def parse(document: dict[str, Any]) -> Timeline:
    ending = Ending(*document["ending"]) if document["ending"] else None
    targets = {name: (source, line) for name, (source, line) in document["targets"].items()}
    moves = [*map(_move, document["moves"])]
    return Timeline(
        moves, document["duration"], Persona(**document["persona"]), targets, ending=ending
    )


def _plain(value: Any) -> Any:
    if isinstance(value, Line):
        return {"seconds": value.seconds, "analysis": analysis_document(value.analysis)}
    if isinstance(value, Clip):
        rows = np.array([value.times, *value.channels.values()], "<f4")
        return {
            "channels": [*value.channels],
            "rows": base64.b64encode(zlib.compress(rows.tobytes(), 1)).decode(),
        }
    return value


def _move(row: dict[str, Any]) -> Move:
    values = {name: value for name, value in row.items() if name != "move"}
    if line := values.get("line"):
        values["line"] = Line(line["seconds"], analysis=parse_analysis(line["analysis"]))
    if clip := values.get("clip"):
        flat = np.frombuffer(zlib.decompress(base64.b64decode(clip["rows"])), "<f4")
        times, *tracks = flat.reshape(len(clip["channels"]) + 1, -1).astype(float)
        values["clip"] = Clip(times, dict(zip(clip["channels"], tracks, strict=True)))
    return _KINDS[row["move"]](**values)
