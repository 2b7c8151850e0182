"""Where the discs and the plot lie in the viewport."""

import numpy as np
from bpy.types import Context

from ....maths import Floats
from ..properties import shown_boards
from . import discs, plot

DISCS = {"disc": discs.DISC, "circle": discs.CIRCLE}
_HEIGHTS = {"plot": plot.SIZE[1], "disc": discs.SIZE[1], "circle": discs.SIZE[1]}
_GAP, _HEADROOM, _MIN_SCALE = 8.0, 110.0, 0.72


def placement(context: Context, name: str) -> tuple[Floats, float]:
    """A board's corner in pixels, and its unit. They stack up the left, and then start a column."""
    scale, shown = context.preferences.system.ui_scale, shown_boards(context.scene)
    room = context.region.height / scale - _HEADROOM
    shrink = np.clip(room / sum(_HEIGHTS[board] + _GAP for board in shown), _MIN_SCALE, 1.0)
    corner = np.array([_GAP, _GAP])
    for board in shown:
        if corner[1] > _GAP and (corner[1] + _HEIGHTS[board]) * shrink > room + _GAP:
            corner = np.array([corner[0] + discs.SIZE[0] + _GAP, _GAP])
        if board == name:
            break
        corner[1] += _HEIGHTS[board] + _GAP
    tools = next(region.width for region in context.area.regions if region.type == "TOOLS")
    left = tools * context.preferences.system.use_region_overlap
    return corner * scale * shrink + [left, 0], float(scale * shrink)


def on_canvas(context: Context, name: str, pixel: tuple[int, int]) -> Floats:
    corner, unit = placement(context, name)
    return (pixel - corner) / unit
