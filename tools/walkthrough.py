"""Uses the installed zip in a real window as a new user would, with simulated keys and mouse.

    xvfb-run -s '-screen 0 1600x1200x24' blender --factory-startup --enable-event-simulate \\
        --python tools/walkthrough.py -- ZIP

It ends with `walked` if all went well. `tools.screenshots` takes its pictures.
"""

import os
import runpy
import socket
import sys
import tempfile
import threading
import traceback
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import bpy

_ROOT = Path(__file__).parents[1]
sys.path.append(str(_ROOT))
from tools.window import (  # noqa: E402
    OPS,
    PACKAGE,
    Steps,
    choose,
    click,
    context,
    drag,
    is_idle,
    module,
    press,
    screenshot,
    send,
    show_panels,
    tap,
    until,
    view,
)

sys.path.pop()  # The zip must work without the checkout.

ARCHIVE = Path(sys.argv[-1]).absolute()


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
    assert not [*bpy.data.actions, *bpy.data.sounds], "one undo takes the line away"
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
        assert list(takes.iterdir()), "loading keeps the take"
        assert not bpy.app.handlers.frame_change_post, "loading ends the session"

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


def dialogue() -> Steps:
    api, scene = module("api"), context().scene
    with tempfile.TemporaryDirectory() as folder:
        for name in ("Anna", "Ben"):
            bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])
            press(OPS.mien.add_head, sets={"FACS", "VISEMES"})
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
    assert not scene.timeline_markers
    assert api.perform(character=anna).track("viseme_U").any()
    press(OPS.mien.direct_line, strip="Why would I?", emotion="anger", stress="why")
    scene.frame_set(50)
    assert keys["AU04_L"].value > 0.3, "a line's emotion shows while it is said"
    yield 1.5
    line = module("blender.shot.dialogue_strips").listed(scene, anna)[0]
    setattr(line, module("blender.common.compat").STRIP_START, 70)
    yield from until(lambda: keys["AU04_L"].value < 0.1, "a moved line bakes by itself")
    press(bpy.ops.object.mode_set, mode="OBJECT")
    view()["window"].scene = bpy.data.scenes["Scene"]
    bpy.data.batch_remove([scene, *bpy.data.objects, *bpy.data.actions, *bpy.data.sounds])
    bpy.data.batch_remove([*bpy.data.libraries, *bpy.data.meshes])
    view()["area"].spaces[0].overlay.show_overlays = False
    show_panels()
    yield 0.5


def watch(broadcast: Any, seen: dict[int, Any]) -> None:
    """Collect the stream's pictures without a pause, since a viewer that stalls is dropped."""
    with broadcast.watch() as frames:
        for frame in frames:
            if frame.picture is not None:
                seen[id(frame.picture)] = frame.picture


def portrait() -> Steps:
    """Drop a picture on the viewport, and stream it saying a line."""
    scene, network = context().scene, context().window_manager.mien_network
    picture = _ROOT.parent / "shared" / "samples" / "portraits" / "grace_hopper.jpg"
    if not picture.exists():
        print("skipped the portrait, for want of", picture, flush=True)
        return
    press(OPS.mien.add_portrait, "INVOKE_DEFAULT", True, filepath=str(picture))
    yield from until(is_idle, "the portrait is rigged")
    press(OPS.mien.frame_face)
    network.use_stream, network.stream_port, network.stream_size = True, 0, 128
    press(OPS.mien.gamepad, "INVOKE_DEFAULT")
    server = module("blender.ui.live.handlers").LiveSessionHandlers.current.session.server
    seen: dict[int, Any] = {}
    viewer = threading.Thread(target=watch, args=(server.broadcast, seen), daemon=True)
    viewer.start()
    urlopen(f"{server.url}script", b"<expr type='joy' value='70'/>").close()
    keys = context().object.data.shape_keys.key_blocks
    yield from until(lambda: keys["AU12_L"].value > 0.5, "a request moves the face")
    yield from until(lambda: len(seen) > 2, "the viewport is streamed")
    yield from tap("ESC")
    yield from until(lambda: is_idle() and not viewer.is_alive(), "Esc ends the stream")
    assert all(own.std() > 20 for own in seen.values()), "the stream shows the picture"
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


def show_the_face() -> Steps:
    """Rig a monkey from three clicks, and then from a guess whose mouth is dragged into place."""
    press(bpy.ops.mesh.primitive_monkey_add)
    face = context().scene.objects["Suzanne"]
    places = [(0.35, -0.8, 0.24), (-0.35, -0.8, 0.24), (0, -0.75, -0.78)]
    press(bpy.ops.view3d.view_axis, type="FRONT")
    press(bpy.ops.view3d.view_selected)
    yield 1.0
    press(OPS.mien.place_points, "INVOKE_DEFAULT", sets={"VISEMES"})
    for place in places:
        yield from click(place)
    yield from until(lambda: face.data.shape_keys and is_idle(), "three clicks make a rig")
    press(OPS.mien.remove_rig)
    guess = [*places[0], *places[1], 0.0, -0.85, -0.2]
    press(OPS.mien.place_points, "INVOKE_DEFAULT", sets={"VISEMES"}, guess=guess)
    yield 1.0
    yield from click(guess[-3:], places[2])
    yield from screenshot("guess")
    yield from tap("RET")
    yield from until(lambda: face.data.shape_keys and is_idle(), "a corrected guess makes a rig")
    mouth = module("api").feature_points(face)["2.2"].position
    assert abs(mouth[2] - places[2][2]) < 0.15, "the mouth is where its ring was dragged"
    press(OPS.mien.remove_rig)
    bpy.data.objects.remove(face)


def disable_and_enable() -> Steps:
    bpy.ops.preferences.addon_disable(module=PACKAGE)
    send("MOUSEMOVE", "NOTHING")  # Blender drops a dead operator on the next event.
    yield from until(is_idle, "disabling ends what was running")
    bpy.ops.preferences.addon_enable(module=PACKAGE)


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
        assert not drawn_by.startswith(PACKAGE), "no progress bar stays"
    yield from begin_take()  # Blender then quits during this take.


def walk() -> Steps:
    try:
        for part in (
            install,
            start,
            smile,
            dialogue,
            portrait,
            show_the_face,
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


if __name__ == "__main__":
    context().preferences.view.show_splash = False
    _steps = walk()
    bpy.app.timers.register(lambda: next(_steps, None), first_interval=1.0, persistent=True)
