"""Where the discs and the plot lie in the viewport."""

import numpy as np
from bpy.types import Context

from ....maths import Floats
from ...common.access import preferences, required, scene_of
from ...settings import scene_settings
from ..context import ui_scale
from . import discs, plot

DISCS = {"disc": discs.DISC, "circle": discs.CIRCLE}
_HEIGHTS = {"plot": plot.SIZE[1], "disc": discs.SIZE[1], "circle": discs.SIZE[1]}
_GAP, _HEADROOM, _MIN_SCALE = 8.0, 110.0, 0.72


def placement(context: Context, name: str) -> tuple[Floats, float]:
    """Return an overlay's corner in pixels, and its unit.

    Overlays stack up the left, in columns.
    """
    scale, shown = (ui_scale(), scene_settings(scene_of(context)).shown_overlays())
    room = required(context.region).height / scale - _HEADROOM
    shrink = np.clip(room / sum(_HEIGHTS[overlay] + _GAP for overlay in shown), _MIN_SCALE, 1.0)
    corner = np.array([_GAP, _GAP])
    for overlay in shown:
        if corner[1] > _GAP and (corner[1] + _HEIGHTS[overlay]) * shrink > room + _GAP:
            corner = np.array([corner[0] + discs.SIZE[0] + _GAP, _GAP])
        if overlay == name:
            break
        corner[1] += _HEIGHTS[overlay] + _GAP
    tools = next(
        region.width for region in required(context.area).regions if region.type == "TOOLS"
    )
    left = tools * preferences().system.use_region_overlap
    return corner * scale * shrink + [left, 0], float(scale * shrink)


def on_canvas(context: Context, name: str, pixel: tuple[int, int]) -> Floats:
    corner, unit = placement(context, name)
    return (pixel - corner) / unit
