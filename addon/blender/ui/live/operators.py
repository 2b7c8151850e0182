"""Starting a live session, taking its keys and mouse, and its buttons in the sidebar."""

import time
from typing import Any

import bpy
from bpy.types import Context, Event

from ....errors import MienError
from ....live.commands import Command
from ....live.keyboard import KEYS
from ...common.access import required, scene_of
from ...common.props import EnumProperty, StringProperty
from ...settings import live_settings, network_settings
from .. import lazy
from ..base import CharacterOperator, MienOperator, Status, character_in
from ..context import window_manager
from ..pose import preview
from .handlers import LiveSessionHandlers


class MIEN_OT_gamepad(CharacterOperator):
    """Perform the face live, with a gamepad, the keyboard, a glove or the network"""

    bl_idname = "mien.gamepad"
    bl_label = "Perform Live"
    bl_options = {"UNDO"}

    def execute(self, context: Context) -> Status:
        if bpy.app.background or context.window is None:
            return self.refuse(MienError("performing live needs a window"))
        if LiveSessionHandlers.current:
            return self.refuse(MienError("a live session is running already"))
        face = lazy.control_rig.with_controls(
            scene_of(context), character_in(context), self.warn
        ).face
        scene, script = scene_of(context), None
        try:
            if network_settings(window_manager(context)).use_network and (
                text := live_settings(scene).script
            ):
                script = lazy.readers.parse(
                    text.as_string(), text.name, lazy.script_context.read_context()
                )
            self._running = LiveSessionHandlers(context, lazy.LiveSession(scene, face, script))
        except MienError as error:
            return self.refuse(error)
        self._running.session.tick(time.monotonic())
        if not self._running.session.inputs.pad_name:
            self.report({"INFO"}, "No gamepad yet: plug one in, or use the keyboard and mouse")
        window_manager(context).modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> Status:
        running = self._running
        if LiveSessionHandlers.current is not running:
            return {"FINISHED", "PASS_THROUGH"}
        try:
            if event.type == "TIMER":
                running.tick(context)
            elif self._is_ours(context, event):
                return {"RUNNING_MODAL"} if LiveSessionHandlers.current else {"FINISHED"}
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
        """Handle an event and say so.

        Only events over the viewport count, so the rest works as usual.
        """
        session, area = self._running.session, self._running.view(context)
        keyboard, pixel = session.inputs.keyboard, _in_view(area, event)
        if event.value == "RELEASE" or event.type == "WINDOW_DEACTIVATE":
            keyboard.release(event.type if event.value == "RELEASE" else None)
        if event.type == "LEFTMOUSE" and event.value == "RELEASE":
            keyboard.dragged = {}
        elif keyboard.dragged and pixel:
            positions = lazy.pad_overlay.stick_positions(area, pixel)
            keyboard.dragged = {name: positions[name] for name in keyboard.dragged}
        if pixel is None or event.value != "PRESS" or event.ctrl or event.alt or event.oskey:
            return False
        if event.type == "ESC":
            _finish(self._running)
            return True
        if session.inputs.pad_name:
            return False
        if event.type == "LEFTMOUSE":
            positions = lazy.pad_overlay.stick_positions(area, pixel)
            keyboard.dragged = {
                name: position for name, position in positions.items() if abs(position) < 1.2
            }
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


def _finish(running: LiveSessionHandlers) -> None:
    """End the session, and leave its pose on the sliders to be worked on further."""
    session, pose = running.session, running.session.inputs.pose()
    running.stop()
    if session.has_recorded or live_settings(session.scene).use_overdub:
        session.scene.frame_set(session.scene.frame_current)
    else:
        preview.set_sliders(session.character, pose)
    for area in required(bpy.context.screen).areas:
        area.tag_redraw()


class MIEN_OT_live_order(MienOperator):
    """Do what the gamepad's button does"""

    bl_idname = "mien.live_order"
    bl_label = "Live Session"
    bl_options = {"INTERNAL"}  # The session makes its own undo steps.

    order: str = EnumProperty(
        items=(
            ("stop", "Stop", "End the live session"),
            ("record", "Record", "Start a take at the playhead, or end it"),
            ("practise", "Practise", "Show a face to match, or hand in your try for a score"),
            ("end_practice", "End Practice", "Go back to performing"),
            (
                "calibrate",
                "Calibrate",
                "Start with an open hand, make a fist, sweep it sideways, and press again",
            ),
            ("reset", "Reset", "Let go of the pose, and take your present face for neutral"),
        ),
        hidden=True,
    )

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        return properties.bl_rna.properties["order"].enum_items[properties.order].description

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Press Perform Live first")
        return LiveSessionHandlers.current is not None

    def run(self, context: Context) -> None:
        if (running := LiveSessionHandlers.current) and self.order == "stop":
            _finish(running)
        elif running:
            running.session.dispatch(Command(self.order), time.monotonic())


class MIEN_OT_save_layout(MienOperator):
    """Copy this layout into the library as a JSON file, for you to edit"""

    bl_idname = "mien.save_layout"
    bl_label = "Copy Layout"
    bl_options = set()

    name: str = StringProperty("Name", "Its name in the library", default="My Layout")

    def invoke(self, context: Context, event: Event) -> Status:
        return window_manager(context).invoke_props_dialog(self, confirm_text="Copy")

    def run(self, context: Context) -> None:
        presets, settings = lazy.library(), live_settings(scene_of(context))
        presets.layouts.save(self.name, presets.layout(settings.layout))
        settings.layout = self.name.strip()
        self.report({"INFO"}, f"Edit it in {presets.layouts.folder}")


def detach() -> None:
    if LiveSessionHandlers.current:
        # As Blender quits, add-ons are unregistered after its windows have gone.
        LiveSessionHandlers.current.stop(
            file_stays=getattr(bpy.context, "window", None) is not None
        )


CLASSES = (MIEN_OT_gamepad, MIEN_OT_live_order, MIEN_OT_save_layout)
