"""Puts the discs and the plot in the viewport. As gizmos they need no handler and no mode."""

from typing import Any

from bpy.types import Context, Event, Gizmo, GizmoGroup

from ...common.access import required, scene_of
from ...common.props import EnumProperty
from ...settings import character_settings, scene_settings
from ...settings.scene import OVERLAYS, MienSceneSettings
from .. import lazy
from ..base import CharacterOperator, Status, character_in
from ..context import viewport, window_manager
from ..widgets import character_or_none


def _on_toggle(settings: MienSceneSettings, context: Context) -> None:
    if (view := viewport(context)) and context.area:
        view.show_gizmo = True
        context.area.tag_redraw()


class MIEN_GT_board(Gizmo):
    __slots__ = ("board",)
    board: str

    def draw(self, context: Context) -> None:
        if self.board in scene_settings(scene_of(context)).shown_overlays() and (
            character := character_or_none(context)
        ):
            with lazy.drawing.canvas(*lazy.overlay_layout.placement(context, self.board)) as canvas:
                if disc := lazy.overlay_layout.DISCS.get(self.board):
                    disc.draw(canvas, character.face, self.is_highlight)
                else:
                    lazy.plot.draw(canvas, scene_of(context), character)

    def test_select(self, context: Context, pixel: Any) -> int:
        if self.board not in scene_settings(scene_of(context)).shown_overlays():
            return -1
        is_under = (
            lazy.overlay_layout.DISCS[self.board].is_under
            if self.board in lazy.overlay_layout.DISCS
            else lazy.plot.is_under
        )
        return 0 if is_under(lazy.overlay_layout.on_canvas(context, self.board, pixel)) else -1


class MIEN_GGT_boards(GizmoGroup):
    bl_label = "Mien"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT", "SCALE", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return (
            bool(scene_settings(scene_of(context)).shown_overlays())
            and character_or_none(context) is not None
        )

    def setup(self, context: Context) -> None:
        for name in OVERLAYS:
            gizmo: Any = self.gizmos.new("MIEN_GT_board")
            gizmo.board, gizmo.use_draw_modal, gizmo.use_tooltip = name, True, False
            gizmo.target_set_operator("mien.drag_board").board = name


class MIEN_OT_drag_board(CharacterOperator):
    """Drag the dot, or the playhead"""

    bl_idname = "mien.drag_board"
    bl_label = "Drag Mood or Personality"
    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}

    board: str = EnumProperty(items=[(name, name, "") for name in OVERLAYS], hidden=True)

    def invoke(self, context: Context, event: Event) -> Status:
        self._face = character_in(context).face
        names = (
            lazy.overlay_layout.DISCS[self.board].traits[:2]
            if self.board in lazy.overlay_layout.DISCS
            else ()
        )
        self._before = {name: getattr(character_settings(self._face), name) for name in names}
        window_manager(context).modal_handler_add(self)
        self._follow(context, event)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> Status:
        return {"CANCELLED"}

    def modal(self, context: Context, event: Event) -> Status:
        if event.type == "MOUSEMOVE":
            self._follow(context, event)
        elif event.type in ("ESC", "RIGHTMOUSE"):
            for name, value in self._before.items():
                setattr(character_settings(self._face), name, value)
            return {"CANCELLED"}
        elif event.type == "LEFTMOUSE" and event.value == "RELEASE":
            for name in (
                self._before if scene_of(context).tool_settings.use_keyframe_insert_auto else ()
            ):
                self._face.keyframe_insert(f"{character_settings.name}.{name}", group="Mien")
            return {"FINISHED"} if self._before else {"CANCELLED"}
        return {"RUNNING_MODAL"}

    def _follow(self, context: Context, event: Event) -> None:
        place = lazy.overlay_layout.on_canvas(
            context, self.board, (event.mouse_region_x, event.mouse_region_y)
        )
        if disc := lazy.overlay_layout.DISCS.get(self.board):
            disc.drag(self._face, place)
        else:
            lazy.plot.scrub(scene_of(context), place)
        required(context.area).tag_redraw()


CLASSES = (MIEN_OT_drag_board, MIEN_GT_board, MIEN_GGT_boards)


CALLBACKS = {MienSceneSettings: {f"show_{name}": {"update": _on_toggle} for name in OVERLAYS}}
