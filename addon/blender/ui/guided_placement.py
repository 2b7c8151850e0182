"""Placing a face's points by hand: a prompt and a diagram for each click."""

from itertools import pairwise

import blf
import bpy
import gpu
import numpy as np
from bpy.props import EnumProperty
from bpy.types import Context, Event, Object, SpaceView3D
from bpy_extras import view3d_utils
from gpu_extras.batch import batch_for_shader

from ...errors import MienError
from ...face.feature_points import IBUG
from ...maths import Floats
from ...rigging.detection.guided import PROMPTS
from ...rigging.template import template
from .. import armature, rig
from ..jobs import finish
from .base import MienOperator, Status
from .properties import DEFAULT_SETS, SET_ITEMS

# The diagram's lines, as runs of iBUG points: jaw, brows, nose, eyes and lips.
_STROKES = (
    range(17), range(17, 22), range(22, 27), range(27, 31), range(31, 36),
    [*range(36, 42), 36], [*range(42, 48), 42], [*range(48, 60), 48], range(60, 65),
)  # fmt: skip
_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "NUMPAD", "TRACKPAD", "NDOF", "MOUSE")
_INK, _DONE, _NEXT = (0.85, 0.85, 0.85, 1), (0.3, 0.85, 0.4, 1), (1, 0.55, 0.1, 1)


class MIEN_OT_place_points(MienOperator):
    """Click twelve points on the face, as prompted, and rig it from those"""

    bl_idname = "mien.place_points"
    bl_label = "Place by Hand"
    bl_options = {"UNDO"}

    sets: EnumProperty(name="Keys", items=SET_ITEMS, default=DEFAULT_SETS, options={"ENUM_FLAG"})

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Needs a 3D viewport, in Object Mode")
        return (
            context.mode == "OBJECT" and context.area is not None and context.area.type == "VIEW_3D"
        )

    def run(self, context: Context) -> None:
        places = {name: place for name, (_, place) in zip(PROMPTS, self._clicks, strict=True)}
        # The chin is skin even where the nose and lips are pieces stuck on it.
        face = self._clicks[list(PROMPTS).index("2.1")][0]
        face = finish(rig.rig(face, places, rig.Options(self.sets), self.warn))
        armature.select([face])
        self.report({"INFO"}, f"Rigged '{face.name}'")

    def invoke(self, context: Context, event: Event) -> Status:
        self._clicks: list[tuple[Object, Floats]] = []
        self._area = context.area
        self._region = next(part for part in context.area.regions if part.type == "WINDOW")
        self._drawing = SpaceView3D.draw_handler_add(self._draw, (), "WINDOW", "POST_PIXEL")
        context.workspace.status_text_set("Click: place    Backspace: back    Esc: cancel")
        context.window.cursor_modal_set("CROSSHAIR")
        context.window_manager.modal_handler_add(self)
        self._area.tag_redraw()
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> Status:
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
        except MienError as error:  # the clicks are kept, so that the wrong ones can be redone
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
            context.workspace.status_text_set(None)

    def _click(self, context: Context, event: Event) -> None:
        region = self._region
        view = region, region.data, (event.mouse_x - region.x, event.mouse_y - region.y)
        ray = view3d_utils.region_2d_to_origin_3d(*view), view3d_utils.region_2d_to_vector_3d(*view)
        is_hit, place, _, _, obj, _ = context.scene.ray_cast(
            context.evaluated_depsgraph_get(), *ray
        )
        if is_hit and obj.type == "MESH":
            self._clicks.append((obj.original, np.array(place)))

    def _draw(self) -> None:
        region, count = self._region, len(self._clicks)
        if bpy.context.region != region or count == len(PROMPTS):
            return
        unit = bpy.context.preferences.system.ui_scale
        corner = np.array([70.0, 30.0]) * unit

        def on_diagram(name: str) -> Floats:
            return corner + (template().at(name)[::2] * 1.5 + [150, 175]) * unit

        gpu.state.blend_set("ALPHA")
        _box(corner, corner + np.array([300, 290]) * unit, (0.08, 0.08, 0.08, 0.85))
        lines = [
            on_diagram(IBUG[at]) for stroke in _STROKES for pair in pairwise(stroke) for at in pair
        ]
        _shape("LINES", lines, _INK)
        for at, name in enumerate(list(PROMPTS)[: count + 1]):
            size = (3 if at < count else 5) * unit
            _box(on_diagram(name) - size, on_diagram(name) + size, _DONE if at < count else _NEXT)
        for _, place in self._clicks:
            if spot := view3d_utils.location_3d_to_region_2d(region, region.data, place.tolist()):
                _box(np.array(spot) - 3 * unit, np.array(spot) + 3 * unit, _DONE)
        blf.size(0, 14 * unit)
        prompt = list(PROMPTS.values())[count]
        for row, (text, colour) in enumerate(
            ((f"{count + 1} of {len(PROMPTS)}: click", _INK), (prompt, _NEXT))
        ):
            blf.color(0, *colour)
            blf.position(0, corner[0] + 14 * unit, corner[1] + (264 - 21 * row) * unit, 0)
            blf.draw(0, text)
        gpu.state.blend_set("NONE")


def _shape(kind: str, points: list[Floats], colour: tuple[float, ...]) -> None:
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.uniform_float("color", colour)
    batch_for_shader(shader, kind, {"pos": np.array(points).tolist()}).draw(shader)


def _box(low: Floats, high: Floats, colour: tuple[float, ...]) -> None:
    _shape(
        "TRI_STRIP", [low, np.array([high[0], low[1]]), np.array([low[0], high[1]]), high], colour
    )


CLASSES = (MIEN_OT_place_points,)
