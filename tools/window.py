"""Works a real Blender window from a script, with simulated keys and mouse."""

import importlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import bpy

Steps = Iterator[float]  # Each step is the seconds to leave to Blender.
PACKAGE = "bl_ext.user_default.mien"
OPS: Any = bpy.ops  # The stubs know neither Mien's operators nor its properties.
_PATIENCE = 300  # A busy computer with no graphics card can take many seconds over one redraw.


def context() -> Any:
    return bpy.context


def module(name: str) -> Any:
    return importlib.import_module(f"{PACKAGE}.{name}")


def view() -> dict[str, Any]:
    window = context().window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    region = next(region for region in area.regions if region.type == "WINDOW")
    return {"window": window, "area": area, "region": region}


def press(operator: Callable[..., object], *how: object, **properties: object) -> None:
    with bpy.context.temp_override(**view()):
        operator(*how, **properties)


def send(kind: str, value: str = "PRESS", pixel: Any = (600, 700), **keys: bool) -> None:
    region = view()["region"]
    view()["window"].event_simulate(
        kind, value, x=region.x + int(pixel[0]), y=region.y + int(pixel[1]), **keys
    )


def tap(key: str, **keys: bool) -> Steps:
    for value in ("PRESS", "RELEASE"):
        send(key, value, **keys)
        yield 0.2


def click(*places: Any) -> Steps:
    """Press the mouse at the first of these places in the scene, and let go at the last."""
    projection = importlib.import_module("bpy_extras.view3d_utils").location_3d_to_region_2d
    first, last = (
        projection(view()["region"], view()["region"].data, places[at]) for at in (0, -1)
    )
    for kind, value, pixel in (
        ("MOUSEMOVE", "NOTHING", first), ("LEFTMOUSE", "PRESS", first),
        ("MOUSEMOVE", "NOTHING", last), ("LEFTMOUSE", "RELEASE", last),
    ):  # fmt: skip
        send(kind, value, pixel)
        yield 0.2


def drag(start: Any, by: tuple[int, int]) -> Steps:
    """Click on what lies at this place in the scene, and move it by so many pixels."""
    projection = importlib.import_module("bpy_extras.view3d_utils").location_3d_to_region_2d
    x, y = projection(view()["region"], view()["region"].data, start)
    moved = x + by[0], y + by[1]
    for kind, value, pixel in (
        ("MOUSEMOVE", "NOTHING", (x, y)), ("LEFTMOUSE", "PRESS", (x, y)),
        ("LEFTMOUSE", "RELEASE", (x, y)), ("G", "PRESS", (x, y)), ("G", "RELEASE", (x, y)),
        ("MOUSEMOVE", "NOTHING", moved), ("LEFTMOUSE", "PRESS", moved),
        ("LEFTMOUSE", "RELEASE", moved),
    ):  # fmt: skip
        send(kind, value, pixel)
        yield 0.4


def choose(face: Any) -> None:
    press(bpy.ops.object.select_all, action="DESELECT")
    face.select_set(True)
    context().view_layer.objects.active = face


def until(is_done: Callable[[], object], what: str) -> Steps:
    deadline = time.monotonic() + _PATIENCE
    while not is_done():
        assert time.monotonic() < deadline, what
        yield 0.2


def is_idle() -> bool:
    return not view()["window"].modal_operators


def screenshot(name: str) -> Steps:
    for area in view()["window"].screen.areas:
        area.tag_redraw()
    yield 1.0
    print("screenshot", name, flush=True)
    yield 0.7


def show_panels(*names: str, sections: bool = False) -> None:
    """Show just these panels, open. Blender has no call that opens a panel."""
    panels = [cls for cls in module("blender.ui").CLASSES if issubclass(cls, bpy.types.Panel)]
    for cls in reversed([cls for cls in panels if cls.is_registered]):
        bpy.utils.unregister_class(cls)
    for cls in panels:
        stem = cls.__name__.removeprefix("MIEN_PT_")
        if stem in names or not names:
            cls.bl_options, cls.bl_idname = set(), cls.__name__ + "_open"
            if hasattr(cls, "bl_parent_id"):
                cls.bl_parent_id = cls.bl_parent_id.removesuffix("_open") + "_open"
            bpy.utils.register_class(cls)
        if sections and hasattr(defining := sys.modules[cls.__module__], "section"):
            vars(defining)["section"] = lambda layout, *_: layout.column()
