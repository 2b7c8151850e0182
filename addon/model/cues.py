"""The visual cues of personality: Table 1 of Arya and DiPaola, and how each is performed."""

from dataclasses import dataclass
from typing import Any

from ..resources import PRESETS, table
from .channels import Pose, as_pose, scaled
from .presets import EXPRESSIONS

_TABLE = table(PRESETS / "cues.json")


@dataclass(frozen=True)
class Cue:
    scores: tuple[float, float]  # These are its affiliation and its dominance, from -5 to 5.
    part: str  # This part of the face does one cue at a time.
    pose: Pose
    envelope: tuple[tuple[float, float], ...]
    either_side: bool
    everyday: float  # This is its activation in a character of medium affiliation and dominance.
    held: float  # This much of it stays on the face of a character whom it suits.
    # A character's profile may change the rest.
    duration: float
    frequency: float  # It happens this often a minute at full activation.
    marks: str
    strength: float = 1.0
    timing: str = "random"


def _cue(name: str, row: dict[str, Any]) -> Cue:
    return Cue(
        tuple(row["scores"]),
        row["part"],
        scaled(EXPRESSIONS[name], row["emotion"]) if "emotion" in row else as_pose(row["pose"]),
        tuple((part, strength) for part, strength in _TABLE["courses"][row["course"]]),
        row.get("either side", False),
        row.get("everyday", 0.0),
        row.get("held", 0.0),
        row["duration"],
        row["frequency"],
        row.get("marks", "none"),
    )


CUES = {name: _cue(name, row) for name, row in _TABLE["cues"].items()}
