"""Speed and key counts, as ratios within one run: `python -m tools.benchmark`."""

import itertools
import time
from collections.abc import Callable
from functools import partial

import bpy
import numpy as np
from bpy.types import Object, Panel

import addon
from addon import api
from addon.blender import ui
from addon.blender.animation import baked_actions
from addon.blender.character.character import Character
from addon.blender.character.controls import Controls
from addon.blender.common import shutdown
from addon.blender.common.access import current_scene, mesh_of, required, shape_keys_of, view_layer
from addon.blender.io import open_save
from addon.blender.live.session import LiveSession
from addon.blender.settings import character_settings, slider_settings
from addon.blender.ui.pose import preview
from addon.live import sdl
from addon.resources import PRESETS, ROOT

from .virtual_pad import VirtualPad

_SECONDS, _CROWD = 60, 5000


def deform(face: Object) -> None:
    mesh_of(face).update_tag()
    view_layer().update()


def best_time(work: Callable[[], object], runs: int = 9) -> float:
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def minute_of_acting() -> str:
    """Write an example's actions out again and again, so that parsing counts in full."""
    demo = (PRESETS / "scripts" / "startled.fml").read_text(encoding="utf-8")
    story = demo[demo.index("<story>") : demo.index("</fml>")]
    return story * round(_SECONDS / api.parse_fml(story).duration)


def insert_every_frame(face: Object, clip: api.Clip) -> None:
    """Key the usual way, on just the keys that the script uses."""
    keys = required(shape_keys_of(face))
    keys.animation_data_clear()
    for name, values in clip.channels.items():
        if key := keys.key_blocks.get(name):
            for frame, value in enumerate(values.tolist(), 1):
                key.value = value
                key.keyframe_insert("value", frame=frame)


def baking(fps: int) -> None:
    open_save.new_scene()
    face, script = api.add_head(), minute_of_acting()
    current_scene().render.fps = fps
    ours = best_time(lambda: api.bake(api.parse_fml(script)))
    clip = api.perform(api.parse_fml(script))
    controls = Controls(api.add_controls(face))
    baked = {
        curve.data_path: curve for curve in baked_actions.assigned_bake_curves(controls.object)
    }
    curves = {
        name: baked[path]
        for name in controls.document["performed"].keys() & clip.channels.keys()
        if (path := controls.performed(name).curve_path) in baked
    }
    frames = range(1, len(clip.times) + 1)
    error = max(
        np.abs([curve.evaluate(frame) for frame in frames] - clip.channels[name]).max()
        for name, curve in curves.items()
    )
    share = sum(len(curve.keyframe_points) for curve in curves.values()) / len(curves) / len(frames)
    open_save.new_scene()
    face = api.add_head(controls=False)
    usual = best_time(lambda: insert_every_frame(face, clip), runs=2)
    print(
        f"bake, {clip.times[-1]:.0f} s at {fps} fps, {len(curves)} keys: "
        f"{usual / ours:.0f} times faster than keyframe_insert ({ours:.3f} s, {usual:.1f} s), "
        f"{share:.1%} of its keyframes, greatest error {error:.4f}"
    )


def dragging() -> None:
    open_save.new_scene()
    face = api.add_head()
    character_settings(face).set_persona(api.load_persona("worrier"))
    preview.set_sliders(Character.require(current_scene()), {"joy": 0.3})
    for holder, name in (
        (character_settings(face), "neuroticism"),
        (character_settings(face), "valence"),
        (character_settings(face), "dominance"),
        (slider_settings(face), "surprise"),
    ):
        ours = np.median(
            [best_time(partial(setattr, holder, name, step / 50), 1) for step in range(50)]
        )
        blenders = best_time(partial(deform, face))
        print(
            f"dragging {name}: {ours * 1e3:.1f} ms, "
            f"{ours / blenders:.2f} times what Blender takes to deform the face"
        )


def ticking() -> None:
    if not (folder := ROOT.parent / "shared" / "heads" / "ict_facekit").is_dir():
        return
    api.open_head(folder / "generic_neutral_mesh.obj")
    face = api.rig(landmarks=folder / "landmarks68.json")
    pad, session, times = VirtualPad(sdl=sdl), LiveSession(current_scene(), face), []
    for step in range(300):
        pad.move(lx=np.cos(step / 9), ly=np.sin(step / 9), ry=np.sin(step / 7), lt=step % 50 / 50)
        times.append(best_time(partial(session.tick, 1 + step / 60), 1))
    blenders = best_time(partial(deform, face))
    session.close()
    pad.unplug()
    print(
        f"a live tick on ICT: {np.median(times) * 1e3:.1f} ms, "
        f"{np.median(times) / blenders:.2f} times what Blender takes to deform the face"
    )


def growth() -> None:
    open_save.new_scene()
    api.add_head()
    took = []
    for minutes in (1, 10):
        emotions = itertools.islice(itertools.cycle(api.emotions()), 12 * minutes)
        script = "".join(f"<emotion type='{name}' value='80' duration='5s'/>" for name in emotions)
        who = api.load_persona("enthusiast")
        took.append(best_time(lambda: api.bake(api.parse_fml(script), persona=who), 5))  # noqa: B023
    print(f"a 10-minute shot: {took[1] / took[0]:.1f} times a 1-minute one ({took[0]:.2f} s)")


def playback() -> None:
    open_save.new_scene()
    api.add_head()
    api.bake(api.read(PRESETS / "scripts" / "demo.fml"))
    took = []
    for change in (api.flatten, api.add_controls) * 3:
        change()
        took.append(best_time(lambda: [*map(current_scene().frame_set, range(1, 101))], 3))
    took = [min(took[::2]), min(took[1::2])]
    print(
        f"playback through the controls: {took[1] * 10:.1f} ms a frame, "
        f"{took[1] / took[0]:.2f} times that of plain keys"
    )


def polling() -> None:
    """Time every panel's poll in a scene with one head, and again with 5,000 more meshes."""
    open_save.new_scene()
    api.add_head()
    polls = [cls.poll for cls in ui.CLASSES if issubclass(cls, Panel) and hasattr(cls, "poll")]

    def poll_all() -> None:
        for poll in polls:
            poll(bpy.context)

    alone = best_time(poll_all)
    for number in range(_CROWD):
        prop = bpy.data.objects.new(f"Prop {number}", bpy.data.meshes.new(f"Prop {number}"))
        current_scene().collection.objects.link(prop)
    crowded = best_time(poll_all)
    print(
        f"a panel's poll among {_CROWD} meshes: {crowded / len(polls) * 1e3:.2f} ms, "
        f"{crowded / alone:.1f} times that with the head alone"
    )


if __name__ == "__main__":
    print(f"Blender {bpy.app.version_string}")
    baking(24)
    baking(30)
    growth()
    playback()
    addon.register()
    dragging()
    ticking()
    polling()
    shutdown.leave(0)
