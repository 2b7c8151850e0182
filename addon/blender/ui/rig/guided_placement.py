"""Showing Mien a face by hand: three clicks, or dragging the handles of its own guess."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any

import bpy
from bpy.types import Context, Event, Object, SpaceView3D
from bpy_extras import view3d_utils
from mathutils import Vector

from ....errors import MienError
from ....jobs import Job
from ....rigging.choices import CLICKS, STANDING
from ...common.access import all_changed, required, scene_of
from ...common.props import FloatVectorProperty
from ...settings.rig import keep_mesh_property, sets_property
from .. import lazy
from ..base import JobOperator, Status
from ..context import ui_scale, window_manager
from .operators import controls_property, face_to_rig

_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "NUMPAD", "TRACKPAD", "NDOF", "MOUSE")
_HINT = "Click: place    Drag: move    Backspace: back    Enter: rig    Esc: cancel"
_HANDLE = 16  # This is a handle's radius, in pixels.


class MIEN_OT_place_points(JobOperator):
    """Click each eye and the mouth, and rig the face from those"""

    bl_idname = "mien.place_points"
    bl_label = "Place by Hand"
    bl_options = {"UNDO"}

    sets: set[str] = sets_property()
    controls: bool = controls_property()
    keep_mesh: bool = keep_mesh_property(skip_save=True)
    guess: Sequence[float] = FloatVectorProperty(size=9, hidden=True, skip_save=True)

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Needs a 3D viewport, in Object Mode")
        return context.mode == "OBJECT" and getattr(context.area, "type", "") == "VIEW_3D"

    def job(self, context: Context) -> Job[Object]:
        clicks = lazy.checked({name: at[:] for name, at in zip(CLICKS, self._places, strict=True)})
        options = lazy.build.RigOptions(self.sets, keep_mesh=self.keep_mesh, controls=self.controls)
        chosen = face_to_rig(context)
        try:
            return (
                yield from lazy.portrait_rig.rig(
                    self._clicked or chosen, clicks, options, self.warn
                )
            )
        except lazy.NoFaceError:  # The last click may have been on teeth or glasses.
            return (yield from lazy.portrait_rig.rig(None, clicks, options, self.warn))

    def done(self, context: Context, face: Object) -> None:
        lazy.selection.select([face])
        self.report({"INFO"}, f"Rigged '{face.name}'")

    def invoke(self, context: Context, event: Event) -> Status:
        guess = self.guess[:] if self.properties.is_property_set("guess") else ()
        self._places = [Vector(guess[first : first + 3]) for first in range(0, len(guess), 3)]
        self._clicked: Object | None = None
        self._dragged: int | None = None
        self._is_rigging, self._area = False, required(context.area)
        self._region = next(part for part in self._area.regions if part.type == "WINDOW")
        self._resting = ExitStack()
        self._show_at_rest(context)
        if self._places:
            self._look_at_guess()
        self._drawing = SpaceView3D.draw_handler_add(self._draw, (), "WINDOW", "POST_PIXEL")
        required(context.workspace).status_text_set(_HINT)
        required(context.window).cursor_modal_set("CROSSHAIR")
        window_manager(context).modal_handler_add(self)
        self._area.tag_redraw()
        return {"RUNNING_MODAL"}

    def _show_at_rest(self, context: Context) -> None:
        armatures = (obj.data for obj in scene_of(context).objects if obj.type == "ARMATURE")
        self._resting.enter_context(all_changed(armatures, pose_position="REST"))

    def _look_at_guess(self) -> None:
        """Turn the viewport to the guessed face, and bring it close."""
        left, right, mouth = self._places
        view: Any = self._region.data
        rise = ((left + right) / 2 - mouth).normalized()
        ahead: Any = (left - right).cross(Vector((0, 0, 1)) if rise.z > STANDING else rise)
        view.view_perspective, view.view_location = "ORTHO", (left + right + mouth) / 3
        view.view_rotation = ahead.to_track_quat("Z", "Y")
        view.view_distance = 7 * max((left - right).length, (left - mouth).length)

    def modal(self, context: Context, event: Event) -> Status:
        if self._is_rigging:
            return self._rig(context, event)
        self._area.tag_redraw()
        mouse = Vector((event.mouse_x - self._region.x, event.mouse_y - self._region.y))
        if event.type == "LEFTMOUSE" and event.value == "RELEASE":
            self._dragged = None
        if event.type == "MOUSEMOVE" and self._dragged is not None:
            self._place(context, mouse, self._dragged)
        if event.type in ("RET", "NUMPAD_ENTER") and len(self._places) == len(CLICKS):
            return self._begin(context) if event.value == "PRESS" else {"RUNNING_MODAL"}
        if event.type.startswith(_NAVIGATION) or event.alt:
            return {"PASS_THROUGH"}
        if event.value != "PRESS":
            return {"RUNNING_MODAL"}
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        if event.type == "BACK_SPACE":
            del self._places[-1:]
        elif event.type == "LEFTMOUSE" and len(self._places) < len(CLICKS):
            self._place(context, mouse, len(self._places))
            if len(self._places) == len(CLICKS):
                return self._begin(context)
        elif event.type == "LEFTMOUSE":
            gaps = [(spot - mouse).length if spot else float("inf") for spot in self._spots()]
            self._dragged = gaps.index(min(gaps))
            self._place(context, mouse, self._dragged)
        return {"RUNNING_MODAL"}

    def _place(self, context: Context, mouse: Vector, index: int) -> None:
        view = self._region, required(self._region.data), mouse[:]
        ray = view3d_utils.region_2d_to_origin_3d(*view), view3d_utils.region_2d_to_vector_3d(*view)
        graph = context.evaluated_depsgraph_get()
        is_hit, place, _, _, obj, _ = scene_of(context).ray_cast(graph, *ray)
        if is_hit and obj and obj.type == "MESH":
            self._places[index : index + 1], self._clicked = [place], obj.original

    def _begin(self, context: Context) -> Status:
        self._resting.close()
        self._is_rigging, self._dragged = True, None
        self.start(context, self.job(context))
        return {"RUNNING_MODAL"}

    def _rig(self, context: Context, event: Event) -> Status:
        try:
            status = self.step(context, event)
        except MienError as error:  # The clicks are kept, so that the wrong ones can be moved.
            self.warn(f"{error.cause}; drag the handles, and press Enter")
            self._is_rigging = False
            super().cancel(context)
            self._show_at_rest(context)
            required(context.workspace).status_text_set(_HINT)
            return {"RUNNING_MODAL"}
        except BaseException:
            self.cancel(context)
            raise
        if "RUNNING_MODAL" not in status:
            self.cancel(context)
        return status

    def execute(self, context: Context) -> Status:
        return self.refuse(MienError("this needs clicks; from a script, give them to api.rig"))

    def cancel(self, context: Context) -> None:
        if self._is_rigging:
            super().cancel(context)
        SpaceView3D.draw_handler_remove(self._drawing, "WINDOW")
        with suppress(ReferenceError):  # Another file has been opened.
            self._resting.close()
        if context.window:
            context.window.cursor_modal_restore()
            required(context.workspace).status_text_set(None)

    def _spots(self) -> list[Vector | None]:
        view = self._region, required(self._region.data)
        return [view3d_utils.location_3d_to_region_2d(*view, place[:]) for place in self._places]

    def _draw(self) -> None:
        if bpy.context.region != self._region or self._is_rigging:
            return
        drawing, scale = lazy.drawing, ui_scale()
        with drawing.canvas((0, 0)) as canvas:
            for name, spot in zip(CLICKS, self._spots(), strict=False):
                if spot:
                    x, y = spot.x / scale, spot.y / scale
                    canvas.ring((x, y), _HANDLE, drawing.BACKGROUND, 6)
                    canvas.ring((x, y), _HANDLE, drawing.ACCENT, 3)
                    canvas.box(
                        (x - 34, y - 2.4 * _HANDLE), (x + 34, y - 1.3 * _HANDLE), drawing.BACKGROUND
                    )
                    canvas.text((x, y - 1.85 * _HANDLE), name.replace("_", " "), drawing.ACCENT, 12)
            count, middle = len(self._places), self._region.width / scale / 2
            prompt = "Is this the face? Drag the rings if not, and press Enter"
            if count < len(CLICKS):
                prompt = f"{count + 1} of 3: click the middle of {[*CLICKS.values()][count]}"
            canvas.box((middle - 220, 24), (middle + 220, 62), drawing.BACKGROUND)
            canvas.text((middle, 43), prompt, drawing.ACCENT, 14)


CLASSES = (MIEN_OT_place_points,)
