"""The poses that a contact sheet can show, by their labels."""

from .channels import Pose
from .emotions import EMOTIONS
from .faps import FAPS
from .key_names import KeyMap
from .presets import EXPRESSIONS
from .units import SHAPES


def rig_poses(key_map: KeyMap) -> dict[str, Pose]:
    """Return neutral, the expressions, and every shape that has a key, by their labels."""
    keys = {channel for pose in key_map.values() for channel in pose}
    poses: dict[str, Pose] = {"neutral": {}, **EXPRESSIONS}
    for shape in SHAPES.values():
        if shape.channels[0] in keys:
            channels = shape.channels[: 1 if shape.recipe.get("opposed") else None]
            poses[f"{shape.name} {shape.label}"] = dict.fromkeys(channels, 1.0)
    if any(fap.channel in keys for fap in FAPS.values()):
        for fap in FAPS.values():
            if fap.channel in keys or fap.mechanism == "bone":
                opened = {"AU27": 0.75} if fap.point.startswith("6.") else {}
                poses[fap.key] = {fap.channel: fap.full_scale, **opened}
    return poses


def emotion_poses() -> dict[str, Pose]:
    return {"neutral": {}} | {
        name: emotion.face | emotion.bearing for name, emotion in EMOTIONS.items()
    }
