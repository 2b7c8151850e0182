"""Puts the discs and the plot in the viewport. As gizmos they need no handler and no mode."""

import numpy as np
from bpy.props import EnumProperty
from bpy.types import Context, Event, Gizmo, GizmoGroup

from ...maths import Floats
from .. import direction
from . import discs, drawing, plot
from .base import CharacterOperator, Status, character_in
from .layout import character_or_none

_DISCS = {"disc": discs.DISC, "circle": discs.CIRCLE}
_HEIGHTS = {"plot": plot.SIZE[1], "disc": discs.SIZE[1], "circle": discs.SIZE[1]}
_GAP, _HEADROOM, _SMALLEST = 8.0, 110.0, 0.72


def _shown(context: Context) -> list[str]:
    return [name for name in _HEIGHTS if getattr(context.scene.mien, f"show_{name}")]


def _placement(context: Context, name: str) -> tuple[Floats, float]:
    """A board's corner in pixels, and its unit. They stack up the left, and then start a column."""
    scale, shown = context.preferences.system.ui_scale, _shown(context)
    room = context.region.height / scale - _HEADROOM
    shrink = np.clip(room / sum(_HEIGHTS[board] + _GAP for board in shown), _SMALLEST, 1.0)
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


def _on_canvas(context: Context, name: str, pixel: tuple[int, int]) -> Floats:
    corner, unit = _placement(context, name)
    return (pixel - corner) / unit


class MIEN_GT_board(Gizmo):
    __slots__ = ("board",)

    def draw(self, context: Context) -> None:
        if self.board in _shown(context) and (character := character_or_none(context)):
            with drawing.canvas(*_placement(context, self.board)) as canvas:
                if disc := _DISCS.get(self.board):
                    disc.draw(canvas, character.face, self.is_highlight)
                else:
                    plot.draw(canvas, context.scene, character)

    def test_select(self, context: Context, pixel: tuple[int, int]) -> int:
        if self.board not in _shown(context):
            return -1
        is_under = _DISCS[self.board].is_under if self.board in _DISCS else plot.is_under
        return 0 if is_under(_on_canvas(context, self.board, pixel)) else -1


class MIEN_GGT_boards(GizmoGroup):
    bl_label = "Mien"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT", "SCALE", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(_shown(context)) and character_or_none(context) is not None

    def setup(self, context: Context) -> None:
        for name in _HEIGHTS:
            gizmo = self.gizmos.new("MIEN_GT_board")
            gizmo.board, gizmo.use_draw_modal, gizmo.use_tooltip = name, True, False
            gizmo.target_set_operator("mien.drag_board").board = name


class MIEN_OT_drag_board(CharacterOperator):
    """Drag the dot, or the playhead"""

    bl_idname = "mien.drag_board"
    bl_label = "Drag Mood or Personality"
    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}

    board: EnumProperty(items=[(name, name, "") for name in _HEIGHTS], options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> Status:
        self._face = character_in(context).face
        names = _DISCS[self.board].traits[:2] if self.board in _DISCS else ()
        self._before = {name: getattr(self._face.mien_character, name) for name in names}
        context.window_manager.modal_handler_add(self)
        self._follow(context, event)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> Status:
        return {"CANCELLED"}

    def modal(self, context: Context, event: Event) -> Status:
        if event.type == "MOUSEMOVE":
            self._follow(context, event)
        elif event.type in ("ESC", "RIGHTMOUSE"):
            for name, value in self._before.items():
                setattr(self._face.mien_character, name, value)
            return {"CANCELLED"}
        elif event.type == "LEFTMOUSE" and event.value == "RELEASE":
            for name in self._before if context.tool_settings.use_keyframe_insert_auto else ():
                self._face.keyframe_insert(f"{direction.SETTINGS}.{name}", group="Mien")
            return {"FINISHED"} if self._before else {"CANCELLED"}
        return {"RUNNING_MODAL"}

    def _follow(self, context: Context, event: Event) -> None:
        place = _on_canvas(context, self.board, (event.mouse_region_x, event.mouse_region_y))
        if disc := _DISCS.get(self.board):
            disc.drag(self._face, place)
        else:
            plot.scrub(context.scene, place)
        context.area.tag_redraw()


CLASSES = (MIEN_OT_drag_board, MIEN_GT_board, MIEN_GGT_boards)
