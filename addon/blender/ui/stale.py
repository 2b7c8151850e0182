"""Says when a bake is out of date, and bakes a short shot again by itself."""

from contextlib import suppress

import bpy
from bpy.types import Context, Scene

from ... import migrations
from ...errors import MienError
from ...jobs import finish
from ..common.access import scene_of
from ..common.props import BoolProperty
from ..settings import scene_settings
from . import lazy
from .base import CharacterOperator, MienOperator, character_in
from .widgets import SidebarPanel, character_or_none, paragraph

_INTERVAL = 0.4
_State = list[tuple[str, str]]


def _stale(scene: Scene, by_itself: bool) -> list["lazy.Character"]:
    return [
        character
        for character in lazy.Character.all_in(scene)
        if lazy.stale_bakes.is_stale(scene, character)
        if not by_itself or lazy.stale_bakes.is_disposable(character)
    ]


class MIEN_OT_bake_again(MienOperator):
    """Bring every bake that is out of date up to date"""

    bl_idname = "mien.bake_again"
    bl_label = "Bake Again"
    bl_options = {"UNDO"}

    by_itself: bool = BoolProperty(hidden=True, skip_save=True)

    def run(self, context: Context) -> None:
        for character in _stale(scene_of(context), self.by_itself):
            finish(lazy.baking.bake_again(scene_of(context), character, self.warn))


class MIEN_OT_keep_bake(CharacterOperator):
    """Take this character's bake to be up to date, since you have put it in step yourself"""

    bl_idname = "mien.keep_bake"
    bl_label = "Keep Bake"

    def run(self, context: Context) -> None:
        if lazy.stale_bakes.is_stale(scene_of(context), character := character_in(context)):
            lazy.stale_bakes.keep(scene_of(context), character)


class MIEN_PT_stale(SidebarPanel):
    bl_label = "Bake"
    bl_options = {"HIDE_HEADER"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        if (character := character_or_none(context)) is None:
            return False

        return lazy.stale_bakes.is_stale(scene_of(context), character)

    def draw(self, context: Context) -> None:
        paragraph(self.layout, context, "The shot has changed since it was baked", "ERROR")
        (row := self.layout.row()).operator("mien.bake_again", icon="FILE_REFRESH")
        row.operator("mien.keep_bake")
        self.layout.prop(scene_settings(scene_of(context)), "use_auto_bake")


class Watcher:
    """Bakes once an edit has rested for a moment. Undo brings back a stale bake, and that stays."""

    def __init__(self) -> None:
        self._last: _State = []
        self._tried: _State | None = []

    def tick(self) -> None:
        state, before = self._state(), self._last
        self._last = state
        if self._tried is None or not state:
            self._tried = state
        elif state == before and state != self._tried:
            self._tried = state
            bpy.ops.mien.bake_again("EXEC_DEFAULT", True, by_itself=True)  # type: ignore[attr-defined]

    def leave_as_it_is(self) -> None:
        self._tried = None

    @staticmethod
    def _state() -> _State:
        scene = bpy.context.scene
        if (
            scene is None
            or not scene.get(migrations.CAST.name)
            or not scene_settings(scene).use_auto_bake
        ):
            return []

        stale = _stale(scene, by_itself=True) if lazy.stale_bakes.is_short(scene) else []
        return [
            (shot.sync, shot.acting) for one in stale for shot in [lazy.ShotRecord.of(scene, one)]
        ]


_watcher = Watcher()


def _is_busy() -> bool:
    windows = getattr(bpy.context.window_manager, "windows", ())
    is_working = any(one.modal_operators or one.screen.is_animation_playing for one in windows)
    return (
        is_working or bpy.context.mode not in ("OBJECT", "POSE") or bpy.app.is_job_running("RENDER")
    )


def _tick() -> float:
    # The buttons say what is wrong with a shot that cannot be read or baked.
    with suppress(MienError, RuntimeError):
        if not _is_busy():
            _watcher.tick()
    return _INTERVAL


@bpy.app.handlers.persistent
def _after_undo_or_load(*_: object) -> None:
    _watcher.leave_as_it_is()


HANDLERS = dict.fromkeys(("undo_post", "redo_post", "load_post"), _after_undo_or_load)


def attach() -> None:
    if not bpy.app.background:
        bpy.app.timers.register(_tick, first_interval=_INTERVAL, persistent=True)


def detach() -> None:
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)


CLASSES = (MIEN_OT_bake_again, MIEN_OT_keep_bake, MIEN_PT_stale)
