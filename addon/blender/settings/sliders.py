"""The sliders that pose a face by hand."""

from typing import Any

from ...model.channels import GAZE, HEAD, RANGES
from ...model.faps import FAPS
from ...model.presets import EXPRESSIONS
from ...model.units import SHAPES
from ..common import compat
from ..common.props import BoolProperty, add_properties
from .base import Settings, number_property

SLIDER_NAMES = [*EXPRESSIONS, *RANGES]


def _slider(name: str, description: str, low: float = 0.0, high: float = 1.0, **more: Any) -> Any:
    # Sliders take no keyframes. The keys and bones do, so that a file plays without Mien.
    return number_property(name, description, (low, high), **{"precision": 2, **more})


def _all_sliders() -> dict[str, Any]:
    sliders = {name: _slider(name.title(), f"How much {name} shows") for name in EXPRESSIONS}
    for shape in SHAPES.values():
        sliders |= {channel: _slider(channel, shape.label) for channel in shape.channels}
    for channel, fap in FAPS.items():
        sliders[channel] = _slider(
            f"{fap.number} {fap.name.replace('_', ' ')}",
            f"Feature point {fap.point}, {fap.direction}, in units of {fap.unit}",
            *RANGES[channel],
            soft_min=0.0 if fap.one_way else -fap.full_scale,
            soft_max=fap.full_scale,
            precision=0,
        )
    for channel in (*HEAD, *GAZE):
        title = channel.partition("_")[2].title()
        description = "Degrees; positive is the character's left, or up"
        sliders[channel] = _slider(
            title, description, *RANGES[channel], soft_min=-40, soft_max=40, precision=1
        )
    return sliders


class MienSliders(Settings):
    use_constraints: bool = BoolProperty(
        "Constraints", "Scale back action units that no real face could combine", default=True
    )
    use_symmetry: bool = BoolProperty(
        "Symmetry", "Move an action unit's left and right sliders together", default=True
    )

    def reset(self) -> None:
        """Put every slider back to zero, without posing the face."""
        for name in SLIDER_NAMES:
            compat.unset(self, name)


add_properties(MienSliders, _all_sliders())
