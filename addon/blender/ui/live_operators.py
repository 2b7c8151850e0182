"""Running a live session in a window, and ending it cleanly whatever happens to Blender."""

import atexit
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy.types import Context, Event, SpaceView3D

from ...errors import MienError
from ...live.keyboard import KEYS
from . import preview
from .base import CharacterOperator, MienOperator, Status, character_in

if TYPE_CHECKING:
    from ..live_session import LiveSession

_TICK_SECONDS = 1 / 60


class Running:
    """A session, and all that was set up in Blender for it. There is one at most."""

    current: "Running | None" = None

    def __init__(self, context: Context, session: "LiveSession") -> None:
        self.session, self._area_id = session, context.area.as_pointer() if context.area else 0
        self._manager, self._sync_mode = context.window_manager, ""
        self._timer = self._manager.event_timer_add(_TICK_SECONDS, window=context.window)
        self._drawing = SpaceView3D.draw_handler_add(self._draw, (), "WINDOW", "POST_PIXEL")
        self._looks: object = None
        self._hooks = (
            (bpy.app.handlers.frame_change_post, lambda *_: self._on_frame()),
            (bpy.app.handlers.load_pre, lambda *_: self.stop(file_stays=False)),
        )
        for handlers, hook in self._hooks:
            handlers.append(hook)
        atexit.register(self._rescue)
        Running.current = self

    def view(self, context: Context) -> Any:
        """The viewport where it began, or else any."""
        areas = (
            [area for area in context.screen.areas if area.type == "VIEW_3D"]
            if context.screen
            else []
        )
        area = next((area for area in areas if area.as_pointer() == self._area_id), None)
        return area or next(iter(areas), None)

    def tick(self, context: Context) -> None:
        from . import pad_overlay

        now = time.monotonic()
        self.session.tick(now)
        self._roll(context, self.session.take is not None and now >= self.session.take.begins_at)
        if (looks := pad_overlay.looks(self.session, now)) != self._looks and (
            area := self.view(context)
        ):
            self._looks = looks
            area.tag_redraw()

    def stop(self, file_stays: bool = True) -> None:
        if Running.current is not self:
            return
        Running.current = None
        atexit.unregister(self._rescue)
        for handlers, hook in self._hooks:
            if hook in handlers:
                handlers.remove(hook)
        SpaceView3D.draw_handler_remove(self._drawing, "WINDOW")
        with suppress(ReferenceError):
            self._manager.event_timer_remove(self._timer)
        try:
            if file_stays:
                with suppress(MienError):
                    self._roll(bpy.context, False)
        finally:
            self.session.close(file_stays)

    def _rescue(self) -> None:
        self.session.close(file_stays=False)

    def _roll(self, context: Context, is_wanted: bool) -> None:
        """Play the timeline by the clock during a take, dropping frames if it must."""
        if is_wanted == bool(self._sync_mode):
            return
        scene, screen = self.session.scene, getattr(context, "screen", None)
        if screen and screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        if is_wanted:
            self._sync_mode, scene.sync_mode = scene.sync_mode, "FRAME_DROP"
            if self.session.take:
                scene.frame_current = self.session.take.first_frame
            bpy.ops.screen.animation_play()
        else:
            scene.sync_mode, self._sync_mode = self._sync_mode, ""

    def _on_frame(self) -> None:
        # Between takes the timeline shows what was recorded, until a control is touched.
        with suppress(MienError):
            if self.session.take or self.session.desk.pose():
                self.session.show()

    def _draw(self) -> None:
        from . import pad_overlay

        if bpy.context.area == self.view(bpy.context):
            with suppress(MienError):
                pad_overlay.draw(self.session, time.monotonic())


class MIEN_OT_gamepad(CharacterOperator):
    """Perform the face live, with a gamepad, the keyboard, a glove or the network"""

    bl_idname = "mien.gamepad"
    bl_label = "Perform Live"
    bl_options = {"UNDO"}

    def execute(self, context: Context) -> Status:
        from ...formats import sources
        from .. import scripts
        from ..live_session import LiveSession

        if bpy.app.background or context.window is None:
            return self.refuse(MienError("performing live needs a window"))
        if Running.current:
            return self.refuse(MienError("a live session is running already"))
        scene, face, script = context.scene, character_in(context).face, None
        try:
            if context.window_manager.mien_network.use_network and (text := scene.mien_live.script):
                script = sources.parse(text.as_string(), text.name, scripts.surroundings(face))
            self._running = Running(context, LiveSession(scene, face, script))
        except MienError as error:
            return self.refuse(error)
        self._running.session.tick(time.monotonic())
        if not self._running.session.desk.pad_name:
            self.report({"INFO"}, "No gamepad yet: plug one in, or use the keyboard and mouse")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> Status:
        running = self._running
        if Running.current is not running:
            return {"FINISHED", "PASS_THROUGH"}
        try:
            if event.type == "TIMER":
                running.tick(context)
            elif self._is_ours(context, event):
                return {"RUNNING_MODAL"} if Running.current else {"FINISHED"}
        except MienError as error:
            running.stop()
            return self.refuse(error)
        except BaseException:
            running.stop()
            raise
        return {"PASS_THROUGH"}

    def cancel(self, context: Context) -> None:
        self._running.stop(file_stays=False)

    def _is_ours(self, context: Context, event: Event) -> bool:
        """Only over the viewport, so that the rest of Blender works as usual."""
        from . import pad_overlay

        session, area = self._running.session, self._running.view(context)
        keyboard, pixel = session.desk.keyboard, _in_view(area, event)
        if event.value == "RELEASE" or event.type == "WINDOW_DEACTIVATE":
            keyboard.release(event.type if event.value == "RELEASE" else None)
        if keyboard.dragged:
            (name,) = keyboard.dragged
            is_dropped = event.type == "LEFTMOUSE" and event.value == "RELEASE"
            if is_dropped or pixel:
                keyboard.dragged = (
                    {}
                    if is_dropped or not pixel
                    else {name: pad_overlay.stick_positions(area, pixel)[name]}
                )
        if pixel is None or event.value != "PRESS" or event.ctrl or event.alt or event.oskey:
            return False
        if event.type == "ESC":
            _finish(self._running)
            return True
        if session.desk.pad_name:
            return False
        if event.type == "LEFTMOUSE":
            positions = pad_overlay.stick_positions(area, pixel)
            keyboard.dragged = {name: at for name, at in positions.items() if abs(at) < 1.2}
            return bool(keyboard.dragged)
        if event.type in KEYS and not event.is_repeat:
            keyboard.press(event.type)
        return event.type in KEYS


def _in_view(area: Any, event: Event) -> tuple[int, int] | None:
    under = [
        region
        for region in (area.regions if area else ())
        if 0 <= event.mouse_x - region.x < region.width
        and 0 <= event.mouse_y - region.y < region.height
    ]
    if [region.type for region in under] != ["WINDOW"]:
        return None
    return event.mouse_x - under[0].x, event.mouse_y - under[0].y


def _finish(running: Running) -> None:
    """The pose goes on the sliders, to be worked on further."""
    session, pose = running.session, running.session.desk.pose()
    running.stop()
    if session.has_recorded or session.scene.mien_live.use_overdub:
        session.scene.frame_set(session.scene.frame_current)
    else:
        preview.set_sliders(session.character, pose)
    for area in bpy.context.screen.areas:
        area.tag_redraw()


class MIEN_OT_live_order(MienOperator):
    """Do what the gamepad's button does"""

    bl_idname = "mien.live_order"
    bl_label = "Live Session"
    bl_options = {"INTERNAL"}  # the session makes its own undo steps

    order: EnumProperty(
        items=(
            ("stop", "Stop", "End the live session"),
            ("record", "Record", "Start a take at the playhead, or end it"),
            ("practise", "Practise", "Show a face to match, or hand in your try for a score"),
            ("end_practice", "End Practice", "Go back to performing"),
            (
                "calibrate",
                "Calibrate",
                "Start with an open hand, make a fist, sweep it from side to side, and press again",
            ),
        ),
        options={"HIDDEN"},
    )

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        return properties.bl_rna.properties["order"].enum_items[properties.order].description

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Press Perform Live first")
        return Running.current is not None

    def run(self, context: Context) -> None:
        if (running := Running.current) and self.order == "stop":
            _finish(running)
        elif running:
            running.session.obey(self.order, time.monotonic())


class MIEN_OT_save_layout(MienOperator):
    """Copy this layout into the library as a JSON file, for you to edit"""

    bl_idname = "mien.save_layout"
    bl_label = "Copy Layout"
    bl_options = set()

    name: StringProperty(name="Name", description="Its name in the library", default="My Layout")

    def invoke(self, context: Context, event: Event) -> Status:
        return context.window_manager.invoke_props_dialog(self, confirm_text="Copy")

    def run(self, context: Context) -> None:
        from ..user_library import library

        shelf, settings = library(), context.scene.mien_live
        shelf.layouts.save(self.name, shelf.layout(settings.layout))
        settings.layout = self.name.strip()
        self.report({"INFO"}, f"Edit it in {shelf.layouts.folder}")


def attach() -> None:
    """Nothing runs until it is asked for."""


def detach() -> None:
    if Running.current:
        # As Blender quits, add-ons are unregistered after its windows have gone.
        Running.current.stop(file_stays=getattr(bpy.context, "window", None) is not None)


CLASSES = (MIEN_OT_gamepad, MIEN_OT_live_order, MIEN_OT_save_layout)
