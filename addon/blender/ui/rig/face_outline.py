"""Draws the face's features where the landmarks put them, as those are dragged."""

from collections.abc import Mapping
from typing import Any

from bpy.types import Context, Gizmo, GizmoGroup, Region

from ...common import stored
from ...common.access import required
from .. import lazy

# Each line is a run of iBUG points: brows, nose, eyes and lips.
_STROKES = (
    range(17, 22), range(22, 27), range(27, 31), range(31, 36),
    [*range(36, 42), 36], [*range(42, 48), 42], [*range(48, 60), 48], range(60, 65),
)  # fmt: skip


def draw(region: Region, places: Mapping[str, "lazy.Floats"]) -> None:
    from bpy_extras.view3d_utils import location_3d_to_region_2d

    outline = lazy.sketch(dict(places))
    spots: list[Any] = [
        location_3d_to_region_2d(region, required(region.data), place) for place in outline.tolist()
    ]
    if None not in spots:
        with lazy.drawing.canvas((0, 0), 1.0) as canvas:
            for stroke in _STROKES:
                canvas.line([spots[index][:] for index in stroke], lazy.drawing.ACCENT, 1.5)


class MIEN_GT_face_outline(Gizmo):
    def draw(self, context: Context) -> None:
        import numpy as np

        empties = lazy.landmark_empties.shown(required(required(context.active_object).parent))
        places = {
            stored.LANDMARK_EMPTY.load(empty)["name"]: np.array(empty.matrix_world.translation)
            for empty in empties
        }
        draw(required(context.region), places)


class MIEN_GGT_face_outline(GizmoGroup):
    bl_label = "Mien Landmarks"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT", "SCALE", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        active = context.active_object
        return bool(active and active.parent and stored.LANDMARK_EMPTY.is_on(active))

    def setup(self, context: Context) -> None:
        self.gizmos.new("MIEN_GT_face_outline").hide_select = True


CLASSES = (MIEN_GT_face_outline, MIEN_GGT_face_outline)
