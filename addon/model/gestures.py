"""The gestures that a script can ask for."""

from dataclasses import dataclass

from ..resources import PRESETS, table
from .channels import Pose, as_pose, scaled
from .moves import Gesture


@dataclass(frozen=True)
class GesturePreset:
    pose: Pose
    seconds: float
    envelope: tuple[tuple[float, float], ...]
    sided: bool  # A sided gesture is written for the left side alone.
    throb: Pose
    throbs: float

    def move(self, strength: float = 1.0, side: str | None = None) -> Gesture:
        pose, throb = scaled(self._on_side(side), strength), scaled(self.throb, strength)
        return Gesture(
            pose=pose,
            envelope=self.envelope,
            throb=throb,
            throbs=self.throbs,
            duration=self.seconds,
        )

    def _on_side(self, side: str | None) -> Pose:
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
        as_pose(row.get("throb", {}), signed=True),
        row.get("throbs", 0.0),
    )
    for name, row in table(PRESETS / "gestures.json")["gestures"].items()
}
