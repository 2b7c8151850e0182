"""Placing a face's points by hand: a prompt and a diagram for each click."""

from typing import TYPE_CHECKING, Annotated

import bpy
from bpy.types import Context, Event, Object, SpaceView3D

from ....errors import MienError
from ....jobs import finish
from ....model import point_names as fp
from ....model.feature_points import IBUG
from ...common.access import required, scene_of
from ...settings.rig import sets_property
from ..base import MienOperator, Status
from ..context import ui_scale, window_manager

if TYPE_CHECKING:
    from ....maths import Floats

# The diagram's lines are runs of iBUG points: jaw, brows, nose, eyes and lips.
_STROKES = (
    range(17), range(17, 22), range(22, 27), range(27, 31), range(31, 36),
    [*range(36, 42), 36], [*range(42, 48), 42], [*range(48, 60), 48], range(60, 65),
)  # fmt: skip
_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "NUMPAD", "TRACKPAD", "NDOF", "MOUSE")
_DONE = (0.3, 0.85, 0.4, 1)


class MIEN_OT_place_points(MienOperator):
    """Click twelve points on the face, as prompted, and rig it from those"""

    bl_idname = "mien.place_points"
    bl_label = "Place by Hand"
    bl_options = {"UNDO"}

    sets: Annotated[set[str], sets_property()]

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Needs a 3D viewport, in Object Mode")
        return (
            context.mode == "OBJECT" and context.area is not None and context.area.type == "VIEW_3D"
        )

    def run(self, context: Context) -> None:
        from ....rigging.detection.guided import PROMPTS
        from ...common import selection
        from ...rig import build

        places = {name: place for name, (_, place) in zip(PROMPTS, self._clicks, strict=True)}
        # The chin is skin even where the nose and lips are pieces stuck on it.
        face = self._clicks[list(PROMPTS).index(fp.CHIN)][0]
        face = finish(build.rig_head(face, places, build.RigOptions(self.sets), self.warn))
        selection.select([face])
        self.report({"INFO"}, f"Rigged '{face.name}'")

    def invoke(self, context: Context, event: Event) -> Status:
        self._clicks: list[tuple[Object, Floats]] = []
        self._area = required(context.area)
        self._region = next(part for part in self._area.regions if part.type == "WINDOW")
        self._drawing = SpaceView3D.draw_handler_add(self._draw, (), "WINDOW", "POST_PIXEL")
        required(context.workspace).status_text_set(
            "Click: place    Backspace: back    Esc: cancel"
        )
        required(context.window).cursor_modal_set("CROSSHAIR")
        window_manager(context).modal_handler_add(self)
        self._area.tag_redraw()
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> Status:
        from ....rigging.detection.guided import PROMPTS

        if event.type.startswith(_NAVIGATION) or event.alt:
            return {"PASS_THROUGH"}
        if event.value != "PRESS":
            return {"RUNNING_MODAL"}
        self._area.tag_redraw()
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        if event.type == "BACK_SPACE":
            del self._clicks[-1:]
        elif event.type == "LEFTMOUSE":
            self._click(context, event)
        if len(self._clicks) < len(PROMPTS):
            return {"RUNNING_MODAL"}
        try:
            self.run(context)
        except MienError as error:  # The clicks are kept, so that the wrong ones can be redone.
            self.warn(f"{error.cause}; go back with Backspace")
            del self._clicks[-1]
            return {"RUNNING_MODAL"}
        except BaseException:
            self.cancel(context)
            raise
        self.cancel(context)
        return {"FINISHED"}

    def execute(self, context: Context) -> Status:
        return self.refuse(
            MienError("this needs clicks; from a script, give landmarks to mien.rig")
        )

    def cancel(self, context: Context) -> None:
        SpaceView3D.draw_handler_remove(self._drawing, "WINDOW")
        if context.window:
            context.window.cursor_modal_restore()
            required(context.workspace).status_text_set(None)

    def _click(self, context: Context, event: Event) -> None:
        import numpy as np
        from bpy_extras import view3d_utils

        region = self._region
        view = region, required(region.data), (event.mouse_x - region.x, event.mouse_y - region.y)
        ray = view3d_utils.region_2d_to_origin_3d(*view), view3d_utils.region_2d_to_vector_3d(*view)
        is_hit, place, _, _, obj, _ = scene_of(context).ray_cast(
            context.evaluated_depsgraph_get(), *ray
        )
        if is_hit and obj and obj.type == "MESH":
            self._clicks.append((required(obj.original), np.array(place)))

    def _draw(self) -> None:
        import numpy as np
        from bpy_extras import view3d_utils

        from ....rigging.detection.guided import PROMPTS
        from ..overlays import drawing

        region, count = self._region, len(self._clicks)
        if bpy.context.region != region or count == len(PROMPTS):
            return
        with drawing.canvas((0, 0), 1.0) as canvas:
            for _, place in self._clicks:
                if spot := view3d_utils.location_3d_to_region_2d(
                    region, required(region.data), place.tolist()
                ):
                    canvas.dot(spot[:], 3 * ui_scale(), _DONE)
        with drawing.canvas(np.array([70, 30]) * ui_scale()) as canvas:
            canvas.box((0, 0), (300, 290), drawing.BACKGROUND)
            for stroke in _STROKES:
                canvas.line([_on_diagram(IBUG[index]) for index in stroke], drawing.TEXT)
            for name in list(PROMPTS)[:count]:
                canvas.dot(_on_diagram(name), 3, _DONE)
            name, prompt = list(PROMPTS.items())[count]
            canvas.dot(_on_diagram(name), 5, drawing.ACCENT)
            canvas.text((14, 269), f"{count + 1} of {len(PROMPTS)}: click", size=14, along=0)
            canvas.text((14, 248), prompt, drawing.ACCENT, size=14, along=0)


def _on_diagram(name: str) -> "Floats":
    import numpy as np

    from ....rigging.template import template

    return template().position(name)[::2] * 1.5 + np.array([150.0, 175.0])


CLASSES = (MIEN_OT_place_points,)
