"""The face's controls as their table has them, and where each key's hand value is kept."""

from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from ..resources import RIGS, table
from .channels import Pose, channels_of
from .expressions import COMPONENT_OF, REGIONS
from .feature_points import RIGHT_OF
from .units import SHAPES, VISEMES

# These bones stand beside the face, and only carry properties.
SPEECH, EMOTION, INFLUENCE, OTHERS = "speech", "emotion", "influence", "others"
HEAD, EYE_TARGET = "head", "eye_target"
PERFORMANCE, SUMS = "performance", "sums"  # These are hidden. A bake writes only the first.
# Each region has a share of the performance that can be keyed.
INFLUENCES = ("Brows", "Lids", "Mouth", "Head", "Gaze")
EYE_TARGET_DISTANCE = 30.0  # A control rig's unit is a centimetre on a life-size head.
HOLD_GAZE = "Hold Gaze"
# A control's X is the character's left, its Y up and its Z forward.
_DIRECTIONS = {
    "out": (0, 1), "in": (0, -1), "up": (1, 1), "down": (1, -1), "front": (2, 1), "back": (2, -1),
}  # fmt: skip
_SHAPE_OF = {channel: shape for shape in SHAPES.values() for channel in shape.channels}
_MAX_NAME_BYTES = 63


@dataclass(frozen=True)
class Control:
    name: str
    point: str
    offset: tuple[float, float, float]
    widget: str
    size: float
    travel: float
    holds: list[str]
    # Each axis and sign has the pose that the control shows at the end of its travel.
    moves: dict[tuple[int, int], Pose] = field(default_factory=dict)


def _control(name: str, row: dict[str, Any], side: int | None) -> Control:
    across = -1 if side else 1
    moves = {}
    for direction, shapes in row["moves"].items():
        axis, sign = _DIRECTIONS[direction]
        pose = {channels_of(shape)[-(side or 0)]: amount for shape, amount in shapes.items()}
        moves[axis, sign * across if axis == 0 else sign] = pose
    x, y, z = row.get("offset", (0, 0, 0))
    return Control(
        name if side is None else f"{name}.{'LR'[side]}",
        RIGHT_OF[row["at"]] if side else row["at"],
        (x * across, y, z),
        row["widget"],
        row["size"],
        row["travel"],
        row.get("holds", []),
        moves,
    )


CONTROLS = [
    _control(name, row, side)
    for name, row in table(RIGS / "controls.json")["controls"].items()
    for side in ((0, 1) if row.get("sided") else (None,))
]


def region_of(pose: Pose) -> str:
    """Return which of `INFLUENCES` a key belongs to."""
    fitting = (region for region in INFLUENCES[:2] if pose.keys() <= REGIONS[region.lower()])
    return next(fitting, "Mouth")


def group_of(pose: Pose) -> str:
    """Return the group of curves that a key belongs to."""
    if pose and pose.keys() <= VISEMES.keys():
        return "Speech"
    components = {COMPONENT_OF[channel] for channel in pose}
    return components.pop() if len(components) == 1 else "Face"


GROUPS = {"Speech", "Face", "Gaze", *COMPONENT_OF.values()}


def label_of(key: str, pose: Pose) -> str:
    """Return a key's name, followed by what it does if it is only a code."""
    is_coded = key in pose and key.startswith("AU")
    label = f"{key} {_SHAPE_OF[key].label}" if is_coded else key
    return label.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")


def home_of(key: str, pose: Pose) -> tuple[str, str]:
    """Return the control and the property for a key's hand value.

    A sided control's properties name no side, so that Paste Flipped swaps them.
    """
    channel = next(iter(pose))
    if len(pose) > 1 or (shape := _SHAPE_OF.get(channel)) is None:
        return OTHERS, key
    if shape.name in VISEMES:
        return SPEECH, shape.name
    is_paired = shape.sided and not shape.recipe.get("opposed")
    side = (".L", ".R")[shape.channels.index(channel)] if is_paired else ""
    fitting = [control for control in CONTROLS if "".join(control.name.partition(".")[1:]) == side]
    moving = (control for control in fitting if channel in chain(*control.moves.values()))
    holding = (control for control in fitting if shape.component in control.holds)
    if (control := next(moving, None) or next(holding, None)) is None:
        return OTHERS, label_of(key, pose)
    name = shape.name if is_paired else channel
    return control.name, f"{name} {shape.label}" if name.startswith("AU") else name
