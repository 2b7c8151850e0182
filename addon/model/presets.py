"""The basic expressions, and gestures."""

from dataclasses import dataclass

from ..resources import PRESETS, table
from .channels import Pose, as_pose

_EXPRESSION_TABLE = table(PRESETS / "expressions.json")
EXPRESSIONS = {name: as_pose(pose) for name, pose in _EXPRESSION_TABLE["expressions"].items()}
ALIASES: dict[str, str] = _EXPRESSION_TABLE["aliases"]


@dataclass(frozen=True)
class GesturePreset:
    pose: Pose
    seconds: float
    envelope: tuple[tuple[float, float], ...]
    sided: bool  # A sided gesture is written for the left side alone.

    def on_side(self, side: str | None) -> Pose:
        """Return its pose on side `L` or `R`, or as written."""
        if side is None or (self.sided and side == "L"):
            return self.pose
        if self.sided:
            return {channel.replace("_L", "_R"): value for channel, value in self.pose.items()}
        other = "_R" if side == "L" else "_L"
        return {name: value for name, value in self.pose.items() if not name.endswith(other)}


GESTURES = {
    name: GesturePreset(
        as_pose(row["pose"]),
        row["seconds"],
        tuple((part, strength) for part, strength in row["course"]),
        row.get("sided", False),
    )
    for name, row in table(PRESETS / "gestures.json")["gestures"].items()
}
