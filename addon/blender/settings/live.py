"""The settings for live performance."""

from collections.abc import Sequence

from bpy.types import Text

from ...live.pad import Response
from ..common.props import (
    BoolProperty,
    FloatVectorProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)
from .base import Settings, number_property


class MienLive(Settings):
    layout: str = StringProperty("Layout", "What the pad's controls do", default="direct")
    dead_zone: float = number_property(
        "Dead Zone", "How far a stick may wander at rest", (0, 0.6), default=Response.dead_zone
    )
    curve: float = number_property(
        "Response", "Above 1, small movements are finer", (0.3, 4), default=Response.curve
    )
    smoothing: float = number_property(
        "Smoothing",
        "Seconds by which the face trails a control",
        (0, 1),
        default=Response.smoothing,
    )
    count_in: float = number_property(
        "Count-In", "Seconds before a take begins", (0, 10), default=3
    )
    use_overdub: bool = BoolProperty(
        "Overdub", "Keep the present animation, and change only what you touch"
    )
    glove_layout: str = StringProperty("Layout", "What the fingers do", default="glove")
    glove_device: str = StringProperty(
        "Joystick", "The device that is the glove; empty if it comes by network"
    )
    glove_axes: Sequence[int] = IntVectorProperty(
        "Axes",
        "From the thumb to the little finger, and then the position",
        size=6,
        min=0,
        max=63,
        default=tuple(range(6)),
    )
    glove_open: Sequence[float] = FloatVectorProperty(
        description="Calibrated readings for an open hand", size=6
    )
    glove_closed: Sequence[float] = FloatVectorProperty(
        description="And for a fist", size=6, default=[1.0] * 6
    )
    port: int = IntProperty("Port", "The UDP port to listen on", min=0, max=65535, default=9763)
    script: Text | None = PointerProperty(
        "Script", "Optional: FML that plays, and hears the events", type=Text
    )


class MienNetwork(Settings):
    """The settings of the network, the stream and the camera.

    These are not saved, so that someone else's file cannot open a port or a camera.
    """

    use_network: bool = BoolProperty("Listen", "Take packets while the live session runs")
    use_stream: bool = BoolProperty(
        "Stream", "Serve the camera's view, and take lines to say, over HTTP"
    )
    stream_port: int = IntProperty("Port", "The port to serve on", default=9764, min=0, max=65535)
    stream_size: int = IntProperty(
        "Size", "The picture's longer side", subtype="PIXEL", default=512, min=16, max=1920
    )
    token: str = StringProperty("Token", "The password that requests must give", subtype="PASSWORD")
    rtp: str = StringProperty("RTP", "Also send the stream to this ADDRESS:PORT")
    use_camera: bool = BoolProperty("Use Camera", "Follow your face while the live session runs")
    camera: str = StringProperty(
        "Camera", "Its number, from 0; or the path of a video to play in its place", default="0"
    )
    host: str = StringProperty(
        "Address",
        "127.0.0.1 is this computer alone; 0.0.0.0 is anyone on your network",
        default="127.0.0.1",
    )
