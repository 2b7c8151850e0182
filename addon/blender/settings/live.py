"""The settings for live performance."""

from collections.abc import Sequence
from typing import Annotated

from bpy.props import (
    BoolProperty,
    FloatVectorProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Text

from ...live.pad import Response
from .base import Settings, number_property


class MienLive(Settings):
    layout: Annotated[
        str,
        StringProperty(name="Layout", description="What the pad's controls do", default="direct"),
    ]
    dead_zone: Annotated[
        float,
        number_property(
            "Dead Zone", "How far a stick may wander at rest", (0, 0.6), default=Response.dead_zone
        ),
    ]
    curve: Annotated[
        float,
        number_property(
            "Response", "Above 1, small movements are finer", (0.3, 4), default=Response.curve
        ),
    ]
    smoothing: Annotated[
        float,
        number_property(
            "Smoothing",
            "Seconds by which the face trails a control",
            (0, 1),
            default=Response.smoothing,
        ),
    ]
    count_in: Annotated[
        float, number_property("Count-In", "Seconds before a take begins", (0, 10), default=3)
    ]
    use_overdub: Annotated[
        bool,
        BoolProperty(
            name="Overdub",
            description="Keep the present animation, and change only what you touch",
            options=set(),
        ),
    ]
    glove_layout: Annotated[
        str, StringProperty(name="Layout", description="What the fingers do", default="glove")
    ]
    glove_device: Annotated[
        str,
        StringProperty(
            name="Joystick",
            description="The device that is the glove; empty if it comes by network",
        ),
    ]
    glove_axes: Annotated[
        Sequence[int],
        IntVectorProperty(
            name="Axes",
            description="From the thumb to the little finger, and then the position",
            size=6,
            min=0,
            max=63,
            default=tuple(range(6)),
            options=set(),
        ),
    ]
    glove_open: Annotated[
        Sequence[float],
        FloatVectorProperty(description="Calibrated readings for an open hand", size=6),
    ]
    glove_closed: Annotated[
        Sequence[float],
        FloatVectorProperty(description="And for a fist", size=6, default=[1.0] * 6),
    ]
    port: Annotated[
        int,
        IntProperty(
            name="Port",
            description="The UDP port to listen on",
            min=0,
            max=65535,
            default=9763,
            options=set(),
        ),
    ]
    script: Annotated[
        Text | None,
        PointerProperty(
            name="Script", description="Optional: FML that plays, and hears the events", type=Text
        ),
    ]


class MienNetwork(Settings):
    """The settings of the network, the stream and the camera.

    These are not saved, so that someone else's file cannot open a port or a camera.
    """

    use_network: Annotated[
        bool, BoolProperty(name="Listen", description="Take packets while the live session runs")
    ]
    use_stream: Annotated[
        bool,
        BoolProperty(
            name="Stream", description="Serve the camera's view, and take lines to say, over HTTP"
        ),
    ]
    stream_port: Annotated[
        int,
        IntProperty(
            name="Port", description="The port to serve on", default=9764, min=0, max=65535
        ),
    ]
    stream_size: Annotated[
        int,
        IntProperty(
            name="Size",
            description="The picture's longer side",
            subtype="PIXEL",
            default=512,
            min=16,
            max=1920,
        ),
    ]
    token: Annotated[
        str,
        StringProperty(
            name="Token", description="The password that requests must give", subtype="PASSWORD"
        ),
    ]
    rtp: Annotated[
        str, StringProperty(name="RTP", description="Also send the stream to this ADDRESS:PORT")
    ]
    use_camera: Annotated[
        bool,
        BoolProperty(name="Use Camera", description="Follow your face while the live session runs"),
    ]
    camera: Annotated[
        str,
        StringProperty(
            name="Camera",
            description="Its number, from 0; or the path of a video to play in its place",
            default="0",
        ),
    ]
    host: Annotated[
        str,
        StringProperty(
            name="Address",
            description="127.0.0.1 is this computer alone; 0.0.0.0 is anyone on your network",
            default="127.0.0.1",
        ),
    ]
