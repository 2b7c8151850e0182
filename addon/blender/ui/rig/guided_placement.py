"""Placing a face's points by hand: a prompt and a diagram for each click."""

import bpy
from bpy.types import Context, Event, Object, SpaceView3D

from ....errors import MienError
from ....jobs import Job
from ....model import point_names as fp
from ....model.feature_points import IBUG
from ...common.access import required, scene_of
from ...settings.rig import sets_property
from .. import lazy
from ..base import JobOperator, Status
from ..context import ui_scale, window_manager
from . import face_outline
from .operators import controls_property

_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "NUMPAD", "TRACKPAD", "NDOF", "MOUSE")
_HINT = "Click: place    Backspace: back    Esc: cancel"
_DONE = (0.3, 0.85, 0.4, 1)


class MIEN_OT_place_points(JobOperator):
    """Click twelve points on the face, as prompted, and rig it from those"""

    bl_idname = "mien.place_points"
    bl_label = "Place by Hand"
    bl_options = {"UNDO"}

    sets: set[str] = sets_property()
    controls: bool = controls_property()

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Needs a 3D viewport, in Object Mode")
        return (
            context.mode == "OBJECT" and context.area is not None and context.area.type == "VIEW_3D"
        )

    def job(self, context: Context) -> Job[Object]:
        places = {name: place for name, (_, place) in zip(lazy.PROMPTS, self._clicks, strict=True)}
        # The chin is skin even where the nose and lips are pieces stuck on it.
        face = self._clicks[list(lazy.PROMPTS).index(fp.CHIN)][0]
        return lazy.portrait_rig.rig(
            face, places, lazy.build.RigOptions(self.sets, controls=self.controls), self.warn
        )

    def done(self, context: Context, face: Object) -> None:
        lazy.selection.select([face])
        self.report({"INFO"}, f"Rigged '{face.name}'")

    def invoke(self, context: Context, event: Event) -> Status:
        self._clicks: list[tuple[Object, lazy.Floats]] = []
        self._hovered: tuple[Object, lazy.Floats] | None = None
        self._is_rigging = False
        self._area = required(context.area)
        self._region = next(part for part in self._area.regions if part.type == "WINDOW")
        self._drawing = SpaceView3D.draw_handler_add(self._draw, (), "WINDOW", "POST_PIXEL")
        required(context.workspace).status_text_set(_HINT)
        required(context.window).cursor_modal_set("CROSSHAIR")
        window_manager(context).modal_handler_add(self)
        self._area.tag_redraw()
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> Status:
        if self._is_rigging:
            return self._rig(context, event)
        if event.type == "MOUSEMOVE":
            self._hovered = self._under_mouse(context, event)
            self._area.tag_redraw()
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
            self._clicks += filter(None, [self._under_mouse(context, event)])
        if len(self._clicks) == len(lazy.PROMPTS):
            self._is_rigging = True
            self.start(context, self.job(context))
        return {"RUNNING_MODAL"}

    def _rig(self, context: Context, event: Event) -> Status:
        try:
            status = self.step(context, event)
        except MienError as error:  # The clicks are kept, so that the wrong ones can be redone.
            self.warn(f"{error.cause}; go back with Backspace")
            del self._clicks[-1]
            self._is_rigging = False
            super().cancel(context)
            required(context.workspace).status_text_set(_HINT)
            return {"RUNNING_MODAL"}
        except BaseException:
            self.cancel(context)
            raise
        if "RUNNING_MODAL" not in status:
            self.cancel(context)
        return status

    def execute(self, context: Context) -> Status:
        return self.refuse(
            MienError("this needs clicks; from a script, give landmarks to mien.rig")
        )

    def cancel(self, context: Context) -> None:
        if self._is_rigging:
            super().cancel(context)
        SpaceView3D.draw_handler_remove(self._drawing, "WINDOW")
        if context.window:
            context.window.cursor_modal_restore()
            required(context.workspace).status_text_set(None)

    def _under_mouse(self, context: Context, event: Event) -> "tuple[Object, lazy.Floats] | None":
        import numpy as np
        from bpy_extras import view3d_utils

        region = self._region
        view = region, required(region.data), (event.mouse_x - region.x, event.mouse_y - region.y)
        ray = view3d_utils.region_2d_to_origin_3d(*view), view3d_utils.region_2d_to_vector_3d(*view)
        is_hit, place, _, _, obj, _ = scene_of(context).ray_cast(
            context.evaluated_depsgraph_get(), *ray
        )
        is_mesh = is_hit and obj and obj.type == "MESH"
        return (required(obj.original), np.array(place)) if obj and is_mesh else None

    def _draw(self) -> None:
        import numpy as np
        from bpy_extras import view3d_utils

        region, count = self._region, len(self._clicks)
        if bpy.context.region != region or count == len(lazy.PROMPTS):
            return
        so_far = zip(lazy.PROMPTS, filter(None, [*self._clicks, self._hovered]), strict=False)
        face_outline.draw(region, {name: place for name, (_, place) in so_far})
        with lazy.drawing.canvas((0, 0), 1.0) as canvas:
            for _, place in self._clicks:
                if spot := view3d_utils.location_3d_to_region_2d(
                    region, required(region.data), place.tolist()
                ):
                    canvas.dot(spot[:], 3 * ui_scale(), _DONE)
        with lazy.drawing.canvas(np.array([70, 30]) * ui_scale()) as canvas:
            canvas.box((0, 0), (300, 290), lazy.drawing.BACKGROUND)
            for stroke in face_outline.STROKES:
                canvas.line([_on_diagram(IBUG[index]) for index in stroke], lazy.drawing.TEXT)
            for name in list(lazy.PROMPTS)[:count]:
                canvas.dot(_on_diagram(name), 3, _DONE)
            name, prompt = list(lazy.PROMPTS.items())[count]
            canvas.dot(_on_diagram(name), 5, lazy.drawing.ACCENT)
            canvas.text((14, 269), f"{count + 1} of {len(lazy.PROMPTS)}: click", size=14, along=0)
            canvas.text((14, 248), prompt, lazy.drawing.ACCENT, size=14, along=0)


def _on_diagram(name: str) -> "lazy.Floats":
    import numpy as np

    return lazy.template().position(name)[::2] * 1.5 + np.array([150.0, 175.0])


CLASSES = (MIEN_OT_place_points,)
