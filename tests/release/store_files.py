"""Run by a release: works as a user would, and saves the results."""

import json
import os
import sys
from importlib import import_module
from pathlib import Path

import bpy
import numpy as np

import addon
from addon import api

UNTHINNED = 1e-6
FRAMES = (1, 9, 16, 23, 30, 44, 58)
SCRIPT = "<emotion type='hope'/><hdmv yaw='12'/><talk>Maybe</talk><expr type='Smirk'/>"


def motion(face):
    """The evaluated vertices on some frames."""
    frames = []
    for frame in FRAMES:
        bpy.context.scene.frame_set(frame)
        mesh = face.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        frames.append(np.empty(3 * len(mesh.vertices), np.float32))
        mesh.vertices.foreach_get("co", frames[-1])
    return np.array(frames)


def without_blinks(face):
    """Mute the keys that shut the lids, whose making has changed since the releases."""
    for key in face.data.shape_keys.key_blocks:
        key.mute = key.name.startswith(("AU43", "AU45"))
    return face


def settings(group):
    """Every value in a property group."""
    values = {}
    for about in group.bl_rna.properties:
        name, value = about.identifier, getattr(group, about.identifier)
        if about.type == "COLLECTION":
            values[name] = [settings(row) for row in value]
        elif about.type == "POINTER":
            values[name] = None if name == "rna_type" else getattr(value, "name", None)
        elif isinstance(value, set):
            values[name] = sorted(value)
        else:
            values[name] = list(value) if getattr(about, "is_array", False) else value
    return values


def all_settings(face):
    names = ("mien_character", "mien_speech", "mien_sliders", "mien_settings")
    scene = bpy.context.scene
    groups = {name: getattr(face, name) for name in names}
    groups |= {"mien": scene.mien, "mien_live": scene.mien_live}
    return {name: settings(group) for name, group in groups.items()}


def nudge(key, vertices=slice(0, 400)):
    for point in key.data[vertices]:
        point.co.z += 0.003


def direct(face):
    scene, traits = bpy.context.scene, face.mien_character
    scene.frame_end = 60
    traits.neuroticism, traits.seed, traits.affect_model = 0.6, 7, "PUBLISHED"
    for frame, traits.extraversion in ((1, -0.5), (50, 0.9)):
        face.keyframe_insert("mien_character.extraversion", frame=frame)
    bpy.ops.mien.add_cue(cue="fast-nod")
    traits.cues[0].strength, traits.cues[0].timing, traits.cues[0].marks = 1.5, "PERIODIC", "BOTH"
    traits.mood_changes, traits.mood_interval = "PERIODIC", 2
    for emotion in ("gratitude", "surprise", "remorse"):
        bpy.ops.mien.add_mood()
        traits.moods[-1].emotion = emotion
    api.add_emotion("joy", 5, 0.9, face)
    api.add_emotion("anger", 35, 0.7, face)
    face.mien_speech.voice, face.mien_speech.rate = "m3", 200
    scene.frame_set(8)
    if bpy.app.build_options.audaspace:
        bpy.ops.mien.add_line(text="A big map, Bob")


def keep_every_key():
    """Thinned curves stray a little, and otherwise on the controls than on plain keys."""
    first = Path(addon.__file__).with_name("blender") / "bake.py"
    bake = import_module("addon.blender" + (".bake" if first.exists() else ".animation.bake"))
    bake.WEIGHT_TOLERANCE = bake.ROTATION_TOLERANCE = UNTHINNED


def main(folder):
    os.environ["MIEN_LIBRARY"] = str(folder / "library")
    bpy.ops.wm.read_homefile(use_empty=True)
    addon.register()
    keep_every_key()
    face = api.add_head(["facs", "visemes"])
    api.rig(face, sets=["facs", "visemes"], regions={"4.1": {"strength": 1.5}})
    face.mien_settings.region = "5.2"
    nudge(face.data.shape_keys.key_blocks["AU12_L"])
    nudge(face.shape_key_add(name="Grin", from_mix=False), slice(400, 900))
    face.data.shape_keys.key_blocks["Grin"].value = 0
    api.adopt(face, {"Grin": "AU12_R"})
    direct(face)
    bpy.ops.mien.bake_shot()
    bpy.ops.mien.show_points()
    next(point for point in face.children if point.name == "Point 2.1").location.z += 0.002

    api.save_expression("Smirk", {"AU12_L": 0.7, "AU04": 0.2})
    bpy.ops.mien.save_character(name="Jo")
    bpy.ops.mien.save_layout(name="Mine")
    bpy.ops.mien.save_mapping(filepath=str(folder / "mapping.json"))
    api.save_landmarks(folder / "landmarks.json", face)
    clip = api.perform(
        api.parse_fml("<expr type='Smirk' duration='4s'/>"), persona=api.load_persona("Jo")
    )
    np.savez(folder / "presets.npz", **clip.channels)

    results = {"shot": motion(face)}
    (folder / "settings.json").write_text(json.dumps(all_settings(face)))
    api.save_blend(folder / "shot.blend")
    api.rig(face, sets=["facs", "visemes"])
    results["rebuilt"] = motion(without_blinks(face))

    api.open_head(folder / "shot.blend")
    face = bpy.data.objects["Mien Face"]
    bpy.context.view_layer.objects.active = face
    api.add_emotion("fear", 3, 1.0, other := api.add_head(["visemes"]))
    other.parent.location.x = 1
    bpy.context.view_layer.objects.active = face
    face.mien_character.use_nla = True
    bpy.data.texts.new("Take").from_string(SCRIPT)
    bpy.ops.mien.bake(text="Take")
    results["script"] = motion(face)
    api.save_blend(folder / "script.blend")
    np.savez(folder / "motion.npz", **results)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
