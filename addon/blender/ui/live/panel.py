"""The sidebar's panel for live performance."""

from typing import TYPE_CHECKING, Any

from bpy.types import Context, UILayout

from ....errors import MienError
from ....live.commands import Command
from ...common.access import scene_of
from ...settings import live_settings, network_settings
from ...settings.live import MienLive
from .. import lazy
from ..context import window_manager
from ..widgets import CharacterPanel, button, paragraph, section
from .handlers import LiveSessionHandlers

if TYPE_CHECKING:
    from ..widgets import Icon


def _layouts(settings: Any, context: Context, typed: str) -> list[str]:
    return lazy.library().layout_names()


def _joysticks(settings: Any, context: Context, typed: str) -> list[str]:
    try:
        devices = lazy.Devices()
    except MienError:
        return []
    names = devices.names()
    devices.close()
    return names


def _command_button(
    layout: UILayout, command: Command, text: str, icon: "Icon" = "NONE", is_on: object = False
) -> None:
    button(
        layout, "mien.live_order", text=text, icon=icon, depress=bool(is_on)
    ).order = command.value


class MIEN_PT_live(CharacterPanel):
    bl_label = "Live"
    bl_order = 8
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, live_settings(scene_of(context))
        session = LiveSessionHandlers.current.session if LiveSessionHandlers.current else None
        row = layout.row()
        row.scale_y = 1.3
        if session:
            button(row, "mien.live_order", text="Stop", icon="PAUSE", depress=True).order = "stop"
        else:
            row.operator("mien.gamepad", icon="PLAY")
        row = layout.row(align=True)
        row.prop(settings, "layout", text="")
        row.operator("mien.save_layout", text="", icon="DUPLICATE")
        row = layout.row(align=True)
        _command_button(row, Command.RECORD, "Record", "REC", session and session.take)
        _command_button(
            row, Command.PRACTISE, "Hand In" if session and session.practice else "Practise"
        )
        if session and session.practice:
            _command_button(row, Command.END_PRACTICE, "", "X")
        row = layout.row()
        row.prop(settings, "use_overdub")
        row.prop(settings, "count_in")
        if column := section(layout, "feel", "Feel"):
            for name in ("dead_zone", "curve", "smoothing"):
                column.prop(settings, name)
        if column := section(layout, "glove", "Data Glove"):
            column.prop(settings, "glove_device")
            column.prop(settings, "glove_layout")
            column.row(align=True).prop(settings, "glove_axes", text="")
            is_calibrating = session and session.inputs.glove.is_calibrating
            _command_button(column, Command.CALIBRATE, "Calibrate", is_on=is_calibrating)
        if column := section(layout, "camera", "Webcam"):
            (fixed := column.column(align=True)).active = session is None
            for name in ("use_camera", "camera"):
                fixed.prop(network_settings(window_manager(context)), name)
            _command_button(column, Command.RESET, "Take the Neutral Face")
            if session and session.inputs.camera and session.inputs.camera.fault:
                paragraph(column, context, session.inputs.camera.fault, "ERROR")
        if column := section(layout, "stream", "Stream"):
            (fixed := column.column(align=True)).active = session is None
            for name in ("use_stream", "stream_size", "host", "stream_port", "token", "rtp"):
                fixed.prop(network_settings(window_manager(context)), name)
            if session and session.server:
                button(
                    column, "wm.url_open", text="Open the Page", icon="URL"
                ).url = session.server.url
        if column := section(layout, "network", "Network"):
            fixed = column.column(align=True)
            fixed.active = session is None
            for name in ("use_network", "host"):
                fixed.prop(network_settings(window_manager(context)), name)
            fixed.prop(settings, "port")
            fixed.prop(settings, "script")
            network = session.inputs.network if session else None
            if network and (fault := network.listener.last_fault):
                paragraph(column, context, f"Last dropped: {fault}", "ERROR")


CLASSES = (MIEN_PT_live,)
CALLBACKS = {
    MienLive: {
        "layout": {"search": _layouts},
        "glove_layout": {"search": _layouts},
        "glove_device": {"search": _joysticks},
    }
}
