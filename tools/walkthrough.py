"""Uses the installed zip in a real window as a new user would, with simulated keys and mouse.

    xvfb-run -s '-screen 0 1600x1200x24' blender --factory-startup --enable-event-simulate \\
        --python tools/walkthrough.py -- ZIP

It ends with `walked` if all went well. `tools.screenshots` takes its pictures.
"""

import importlib
import os
import runpy
import socket
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import bpy

Steps = Iterator[float]  # Each step is the seconds to leave to Blender.
ARCHIVE = Path(sys.argv[-1]).absolute()
_PACKAGE = "bl_ext.user_default.mien"

OPS: Any = bpy.ops  # The stubs know neither Mien's operators nor its properties.


def context() -> Any:
    return bpy.context


def module(name: str) -> Any:
    return importlib.import_module(f"{_PACKAGE}.{name}")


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


def until(is_done: Callable[[], object], what: str) -> Steps:
    deadline = time.monotonic() + 120
    while not is_done():
        assert time.monotonic() < deadline, what
        yield 0.2


def is_idle() -> bool:
    return not view()["window"].modal_operators


def begin_take() -> Steps:
    """Start a take, and return once something is recorded, however slowly the window draws."""
    press(OPS.mien.gamepad, "INVOKE_DEFAULT")
    session = module("blender.ui.live.handlers").LiveSessionHandlers.current.session
    yield from tap("R")
    send("E")
    yield from until(lambda: session.take and session.take.clip(), "the take has motion")
    send("E", "RELEASE")
    yield 0.2


def key(name: str) -> float:
    return context().scene.objects["Mien Face"].data.shape_keys.key_blocks[name].value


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
        if sections and hasattr(own := sys.modules[cls.__module__], "section"):
            vars(own)["section"] = lambda layout, *_: layout.column()


def install() -> Steps:
    bpy.ops.extensions.package_install_files(
        filepath=str(ARCHIVE), repo="user_default", enable_on_install=True
    )
    bpy.data.objects.remove(bpy.data.objects["Cube"])
    space = view()["area"].spaces[0]
    space.show_region_ui, space.overlay.show_overlays, space.shading.color_type = (
        True,
        False,
        "TEXTURE",
    )
    yield 1.0
    next(
        region for region in view()["area"].regions if region.type == "UI"
    ).active_panel_category = "Mien"


def feel() -> Steps:
    scene = context().scene
    scene.mien.show_disc = scene.mien.show_circle = scene.mien.show_plot = True
    show_panels("personality", "emotions")
    press(OPS.mien.load_character, name="worrier")
    for scene.frame_current, emotion in ((30, "gratitude"), (110, "sadness"), (180, "relief")):
        press(OPS.mien.add_emotion, emotion=emotion)
    yield from screenshot("affect")
    with bpy.context.temp_override(**view()):
        corner, unit = module("blender.ui.overlays.overlay_layout").placement(bpy.context, "disc")
    path = [
        ("MOUSEMOVE", "NOTHING", 150),
        ("MOUSEMOVE", "NOTHING", 152),
        ("LEFTMOUSE", "PRESS", 152),
    ]
    for kind, value, across in (
        *path,
        ("MOUSEMOVE", "NOTHING", 230),
        ("LEFTMOUSE", "RELEASE", 230),
    ):
        send(kind, value, corner + [across * unit, 122 * unit])
        yield 0.4
    yield from until(lambda: key("AU12_L") > 0.5, "dragging the disc makes the face smile")
    scene.mien.show_disc = scene.mien.show_circle = scene.mien.show_plot = False
    scene.timeline_markers.clear()
    press(OPS.mien.load_character, name="Warm-Agreeable")


def speak() -> Steps:
    scene = context().scene
    show_panels("speech", "script", "output")
    scene.frame_set(1)
    scene.frame_end = 48
    press(bpy.ops.ed.undo_push)
    context().view_layer.objects.active.mien_speech.text = line = "Hello, my name is Mien."
    press(OPS.mien.add_line, "INVOKE_DEFAULT", True, text=line)
    yield from until(is_idle, "the line is baked")
    press(bpy.ops.ed.undo)
    assert not bpy.data.actions and not bpy.data.sounds, "one undo takes the line away"
    press(bpy.ops.ed.redo)
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "line.wav")).write_bytes(
            context().blend_data.sounds[0].packed_file.data
        )
        given = {"filepath": str(file), "transcript": "Hello, my uncle Bob is Mien."}
        press(OPS.mien.import_speech, "INVOKE_DEFAULT", True, **given)
        yield from until(is_idle, "a dropped recording is baked")
    assert "line" in bpy.data.actions, "the recording has an action"
    press(bpy.ops.ed.undo)
    context().scene.frame_set(20)
    press(OPS.mien.new_script, example="receptionist")
    press(OPS.mien.check_script)
    yield from screenshot("speech")


def perform() -> Steps:
    show_panels("live")
    settings, live = (
        context().scene.mien_live,
        module("blender.ui.live.handlers").LiveSessionHandlers,
    )
    settings.count_in, settings.use_overdub, settings.port = 0.5, True, 0
    context().window_manager.mien_network.use_network = True
    context().scene.frame_set(1)
    press(OPS.mien.gamepad, "INVOKE_DEFAULT")
    send("W")  # A slow window could miss most of so short a take, so the key is held first.
    yield from until(lambda: key("AU01_L") > 0.6, "the keyboard moves the face")
    yield from tap("R")
    yield from until(lambda: "Take 1" in bpy.data.actions, "the take ends with the frame range")
    send("W", "RELEASE")
    yield 1.0
    context().scene.frame_set(40)
    assert key("AU01_L") > 0.5, "the take has the brows raised"

    pads = runpy.run_path(str(Path(__file__).with_name("virtual_pad.py")))
    pad = pads["VirtualPad"](sdl=module("live.sdl"))
    yield from until(lambda: live.current.session.inputs.pad_name, "the pad is noticed")
    press(OPS.mien.live_order, order="practise")
    yield 0.5
    pad.move(lx=-0.7, ly=-0.4, ry=0.7, lt=0.45)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as client:
        for packet in (b"glove 0.6 0 0 0 0 0.58", b"<talk>Oh</talk>"):
            client.sendto(packet, live.current.session.inputs.network.listener.address)
    yield from until(lambda: key("AU05_L") > 0.3, "the pad moves the face")
    yield from screenshot("live")
    pad.unplug()
    yield from tap("ESC")
    yield from until(lambda: live.current is None, "Esc ends the session")


def leave() -> Steps:
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.wm.save_as_mainfile(filepath=f"{folder}/a.blend")
        context().scene.mien_live.count_in = 0
        context().scene.frame_end = 5000
        yield from begin_take()
        bpy.ops.wm.open_mainfile(filepath=f"{folder}/a.blend", load_ui=False)
        yield 1.0
        takes = module("blender.common.user_library").library().folder / "takes"
        assert list(takes.iterdir()) and not bpy.app.handlers.frame_change_post, (
            "loading keeps the take"
        )

        context().scene.frame_end = 3
        press(OPS.mien.render_video, filepath=f"{folder}/a.mp4", size=64, interactive=True)
        yield from until(is_idle, "the video is rendered")
        press(OPS.mien.export_gltf, filepath=f"{folder}/a.glb", interactive=True)
        yield from until(is_idle, "the glTF file is written")
        assert {"a.mp4", "a.glb"} <= set(os.listdir(folder)), "both files are there"
        assert bpy.data.movieclips.load(f"{folder}/a.mp4").frame_duration == 3, "it has its frames"
        assert b"mp4a" in Path(folder, "a.mp4").read_bytes(), "and its sound"
        context().scene.frame_end = 5000
        press(OPS.mien.render_frames, filepath=f"{folder}/f", size=64, interactive=True)
        yield from until(Path(folder, "f_0001.png").exists, "frames come while Blender runs on")
        yield from tap("ESC")
        yield from until(is_idle, "Esc stops the render")

    show_panels(sections=True)
    yield 2.0


def link_character(folder: str, name: str) -> Any:
    press(bpy.ops.wm.link, directory=f"{folder}/{name}.blend/Collection", filename=name)
    press(bpy.ops.object.make_override_library)
    return next(obj for obj in context().scene.objects if obj.name.startswith(name))


def choose(face: Any) -> None:
    press(bpy.ops.object.select_all, action="DESELECT")
    face.select_set(True)
    context().view_layer.objects.active = face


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


def dialogue() -> Steps:
    api, scene = module("api"), context().scene
    with tempfile.TemporaryDirectory() as folder:
        for name in ("Anna", "Ben"):
            bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])
            press(OPS.mien.add_head, sets={"FACS", "VISEMES"}, controls=True)
            context().object.name, collection = name, bpy.data.collections.new(name)
            for obj in scene.objects:
                collection.objects.link(obj)
            bpy.data.libraries.write(f"{folder}/{name}.blend", {collection})
            bpy.data.batch_remove([collection, *bpy.data.objects])
        scene = view()["window"].scene = bpy.data.scenes.new("Dialogue")
        yield 0.5
        scene.frame_end = 96
        anna, ben = (link_character(folder, name) for name in ("Anna", "Ben"))
    ben.parent.location, ben.parent.rotation_euler.z = (-0.3, -0.1, 0), 0.9
    for face, other, frame, line in ((ben, anna, 1, "Did you pay?"), (anna, ben, 40, "Maybe.")):
        choose(face)
        face.mien_character.gaze_target, scene.frame_current = other, frame
        press(OPS.mien.add_line, "INVOKE_DEFAULT", True, text=line)
        yield from until(is_idle, "each character's line is baked")

    show_panels("speech", "polish")
    press(OPS.mien.show_line, strip="Maybe.", kind="PHONES")
    press(OPS.mien.pose_controls)
    controls, keys = context().object, anna.data.shape_keys.key_blocks
    space = view()["region"].data
    space.view_rotation, space.view_perspective = (0.707, 0.707, 0, 0), "PERSP"
    space.view_location, space.view_distance = (-0.04, -0.1, 0.14), 0.62
    scene.tool_settings.use_keyframe_insert_auto = True
    scene.frame_set(60)
    yield 1.0
    baked = keys["AU02_L"].value
    yield from drag(controls.matrix_world @ controls.pose.bones["brow_outer.L"].head, (0, 30))
    yield from screenshot("polish")
    scene.frame_set(61)
    assert keys["AU02_L"].value > baked + 0.3, "dragging a control raises the brow, and keys it"
    press(OPS.mien.retype_line, "INVOKE_DEFAULT", True, strip="Maybe.", text="Why would I?")
    yield from until(is_idle, "the retyped line is baked")
    scene.frame_set(60)
    assert keys["AU02_L"].value > 0.3, "the polish outlives the next bake"
    assert not scene.timeline_markers and api.perform(character=anna).track("viseme_U").any()
    press(bpy.ops.object.mode_set, mode="OBJECT")
    view()["window"].scene = bpy.data.scenes["Scene"]
    bpy.data.batch_remove([scene, *bpy.data.objects, *bpy.data.actions, *bpy.data.sounds])
    bpy.data.batch_remove([*bpy.data.libraries, *bpy.data.meshes])
    view()["area"].spaces[0].overlay.show_overlays = False
    show_panels()
    yield 0.5


def portrait() -> Steps:
    """Drop a picture on the viewport, and stream it saying a line."""
    scene, network = context().scene, context().window_manager.mien_network
    picture = Path(__file__).parents[2] / "shared" / "samples" / "portraits" / "grace_hopper.jpg"
    if not picture.exists():
        return
    press(OPS.mien.add_portrait, "INVOKE_DEFAULT", True, filepath=str(picture))
    yield from until(is_idle, "the portrait is rigged")
    press(OPS.mien.frame_face)
    network.use_stream, network.stream_port, network.stream_size = True, 0, 128
    press(OPS.mien.gamepad, "INVOKE_DEFAULT")
    server = module("blender.ui.live.handlers").LiveSessionHandlers.current.session.server
    with server.broadcast.watch():
        urlopen(f"{server.url}script", b"<expr type='joy' value='70'/>").close()
        keys = context().object.data.shape_keys.key_blocks
        yield from until(lambda: keys["AU12_L"].value > 0.5, "a request moves the face")
        yield from until(lambda: server.broadcast.pictures_made > 2, "the viewport is streamed")
    with server.broadcast.watch() as frames:
        assert next(frames).picture.std() > 20, "the stream shows the picture"
    yield from tap("ESC")
    yield from until(is_idle, "Esc ends the stream")
    network.use_stream = False
    show_panels("rig", "output")
    yield from screenshot("portrait")
    bpy.data.batch_remove([*scene.objects, *bpy.data.actions])
    view()["area"].spaces[0].shading.light = "STUDIO"
    show_panels()
    yield 0.5


def start() -> Steps:
    press(OPS.mien.add_head)
    press(OPS.mien.frame_face)
    yield 0.2


def smile() -> Steps:
    context().view_layer.objects.active.mien_sliders.joy = 0.8
    yield from screenshot("sidebar")
    press(OPS.mien.reset_pose)


def disable_and_enable() -> Steps:
    bpy.ops.preferences.addon_disable(module=_PACKAGE)
    send("MOUSEMOVE", "NOTHING")  # Blender drops a dead operator on the next event.
    yield from until(is_idle, "disabling ends what was running")
    bpy.ops.preferences.addon_enable(module=_PACKAGE)


def interrupt() -> Steps:
    yield from begin_take()
    yield from disable_and_enable()
    assert "Take 2" in bpy.data.actions, "disabling keeps the take"
    press(OPS.mien.place_points, "INVOKE_DEFAULT")
    yield from disable_and_enable()
    view()["area"].tag_redraw()  # An overlay left behind would fail here.
    with tempfile.TemporaryDirectory() as folder:
        press(OPS.mien.render_frames, filepath=f"{folder}/f", size=64, interactive=True)
        yield from until(Path(folder, "f_0001.png").exists, "the render is under way")
        yield from disable_and_enable()
        drawn_by = bpy.types.STATUSBAR_HT_header.draw.__module__
        assert not drawn_by.startswith(_PACKAGE), "no progress bar stays"
    yield from begin_take()  # Blender then quits during this take.


def walk() -> Steps:
    try:
        for part in (
            install,
            start,
            smile,
            dialogue,
            portrait,
            start,
            feel,
            speak,
            perform,
            leave,
            interrupt,
        ):
            yield from part()
        print("walked", flush=True)
    except Exception:
        traceback.print_exc()
    press(bpy.ops.wm.quit_blender)
    yield 1.0


if __name__ == "__main__":
    context().preferences.view.show_splash = False
    _steps = walk()
    bpy.app.timers.register(lambda: next(_steps), first_interval=1.0, persistent=True)
