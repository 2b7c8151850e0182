"""The sidebar's panel for live performance, and its settings."""

from typing import Any

from bpy.props import (
    BoolProperty,
    FloatVectorProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Context, PropertyGroup, Scene, Text, UILayout, WindowManager

from ....errors import MienError
from ....live.pad import Response
from ..properties import number_property
from ..widgets import CharacterPanel, paragraph, section
from .handlers import LiveSessionHandlers


def _layouts(settings: Any, context: Context, typed: str) -> list[str]:
    from ...common.user_library import library

    return library().layout_names()


def _joysticks(settings: Any, context: Context, typed: str) -> list[str]:
    from ....live.sdl import Devices

    try:
        devices = Devices()
    except MienError:
        return []
    names = devices.names()
    devices.close()
    return names


class MienLive(PropertyGroup):
    layout: StringProperty(
        name="Layout", description="What the pad's controls do", default="direct", search=_layouts
    )
    dead_zone: number_property(
        "Dead Zone", "How far a stick may wander at rest", (0, 0.6), default=Response.dead_zone
    )
    curve: number_property(
        "Response", "Above 1, small movements are finer", (0.3, 4), default=Response.curve
    )
    smoothing: number_property(
        "Smoothing",
        "Seconds by which the face trails a control",
        (0, 1),
        default=Response.smoothing,
    )
    count_in: number_property("Count-In", "Seconds before a take begins", (0, 10), default=3)
    use_overdub: BoolProperty(
        name="Overdub",
        description="Keep the present animation, and change only what you touch",
        options=set(),
    )
    glove_layout: StringProperty(
        name="Layout", description="What the fingers do", default="glove", search=_layouts
    )
    glove_device: StringProperty(
        name="Joystick",
        description="The device that is the glove; empty if it comes by network",
        search=_joysticks,
    )
    glove_axes: IntVectorProperty(
        name="Axes",
        description="From the thumb to the little finger, and then the position",
        size=6,
        min=0,
        max=63,
        default=tuple(range(6)),
        options=set(),
    )
    glove_open: FloatVectorProperty(description="Calibrated readings for an open hand", size=6)
    glove_closed: FloatVectorProperty(description="And for a fist", size=6, default=[1.0] * 6)
    port: IntProperty(
        name="Port",
        description="The UDP port to listen on",
        min=0,
        max=65535,
        default=9763,
        options=set(),
    )
    script: PointerProperty(
        name="Script", description="Optional: FML that plays, and hears the events", type=Text
    )


class MienNetwork(PropertyGroup):
    """Not saved in the file, so that someone else's file cannot open a port."""

    use_network: BoolProperty(name="Listen", description="Take packets while the live session runs")
    host: StringProperty(
        name="Address",
        description="127.0.0.1 is this computer alone; 0.0.0.0 is anyone on your network",
        default="127.0.0.1",
    )


def _order(
    layout: UILayout, order: str, text: str, icon: str = "NONE", is_on: object = False
) -> None:
    layout.operator("mien.live_order", text=text, icon=icon, depress=bool(is_on)).order = order


class MIEN_PT_live(CharacterPanel):
    bl_label = "Live"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.mien_live
        session = LiveSessionHandlers.current.session if LiveSessionHandlers.current else None
        row = layout.row()
        row.scale_y = 1.3
        if session:
            _order(row, "stop", "Stop", "PAUSE", True)
        else:
            row.operator("mien.gamepad", icon="PLAY")
        row = layout.row(align=True)
        row.prop(settings, "layout", text="")
        row.operator("mien.save_layout", text="", icon="DUPLICATE")
        row = layout.row(align=True)
        _order(row, "record", "Record", "REC", session and session.take)
        _order(row, "practise", "Hand In" if session and session.practice else "Practise")
        if session and session.practice:
            _order(row, "end_practice", "", "X")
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
            _order(
                column,
                "calibrate",
                "Calibrate",
                is_on=session and session.inputs.glove.is_calibrating,
            )
        if column := section(layout, "network", "Network"):
            fixed = column.column(align=True)
            fixed.active = session is None
            for name in ("use_network", "host"):
                fixed.prop(context.window_manager.mien_network, name)
            fixed.prop(settings, "port")
            fixed.prop(settings, "script")
            if (
                session
                and session.inputs.remote
                and (fault := session.inputs.remote.listener.last_fault)
            ):
                paragraph(column, context, f"Last dropped: {fault}", "ERROR")


def attach() -> None:
    Scene.mien_live = PointerProperty(type=MienLive)
    WindowManager.mien_network = PointerProperty(type=MienNetwork)


def detach() -> None:
    del Scene.mien_live, WindowManager.mien_network


CLASSES = (MienLive, MienNetwork, MIEN_PT_live)
