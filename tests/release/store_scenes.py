"""Run by a release from 630715f on: saves a scene of each kind, and carries on with each."""

import shutil
import sys
from pathlib import Path

import bpy
import numpy as np

import addon
from addon import api

FRAMES = (1, 12, 20, 31, 45)
SETS = ["facs", "visemes"]
SCRIPT = "<emotion type='fear'/><hdmv yaw='9'/><expr type='joy'/>"


def points():
    """The vertices of all the meshes that are shown, on some frames, in world space."""
    scene, frames = bpy.context.scene, []
    shown = [obj for obj in scene.objects if obj.type == "MESH" and not obj.hide_render]
    for frame in FRAMES:
        scene.frame_set(frame)
        frames.append(rows := [])
        for obj in sorted(shown, key=lambda obj: obj.name):
            own = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
            flat, matrix = np.empty(3 * len(own.data.vertices), "f"), np.array(own.matrix_world)
            own.data.vertices.foreach_get("co", flat)
            rows.append(flat.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3])
    return np.array([np.vstack(rows) for rows in frames])


def activate(obj):
    for other in bpy.context.view_layer.objects:
        other.select_set(other == obj)
    bpy.context.view_layer.objects.active = obj
    return obj


def act():
    bpy.context.scene.frame_end = 48
    api.add_emotion("joy", 4, 0.9)
    bpy.ops.mien.bake_shot()


def polished(folder, shared):
    """Controls with hand keys and a corrective, and a line whose words are shown and dragged."""
    face, scene = activate(api.add_head(SETS)), bpy.context.scene
    api.add_controls(face)
    api.key({"AU04": 0.8, "AU12_L": 0.6}, 20, face)
    scene.frame_set(20)
    for point in api.add_corrective(face).data[:300]:
        point.co.y -= 0.002
    scene.frame_set(8)
    if bpy.app.build_options.audaspace:
        bpy.ops.mien.add_line(text="A big map, Bob")
    act()
    if bpy.app.build_options.audaspace:
        editor = scene.sequence_editor
        strips = editor.strips if hasattr(editor, "strips") else editor.sequences
        bpy.ops.mien.show_line(strip=strips[0].name, kind="WORDS")
        next(own for own in scene.timeline_markers if own.name.startswith("map")).frame += 2


def scripted(folder, shared):
    """A script's take and mood, which the sidebar's Bake plays again with a marker added."""
    face = activate(api.add_head(SETS))
    api.bake(api.parse_fml(SCRIPT), character=face)
    if bpy.app.build_options.audaspace:
        api.bake(api.parse_fml(f"{SCRIPT}<talk>Maybe</talk>"), character=face)
    api.add_emotion("surprise", 25, 0.7, face)


def repaired(folder, shared):
    """Half of a head with no teeth, and with chosen bones, a fixed mouth and other hair."""
    import bmesh  # It exists only once bpy has been imported.

    face = activate(api.add_head(["visemes"]))
    api.remove_rig(face)
    mesh, inner = bmesh.new(), ("Mien Teeth", "Mien Gums", "Mien Tongue")
    mesh.from_mesh(face.data)
    gone = [own for own in mesh.faces if face.data.materials[own.material_index].name in inner]
    bmesh.ops.delete(mesh, geom=gone, context="FACES")
    everything = [*mesh.verts, *mesh.edges, *mesh.faces]
    bmesh.ops.bisect_plane(mesh, geom=everything, dist=1e-6, plane_no=(1, 0, 0), clear_inner=True)
    mesh.to_mesh(face.data)
    face.modifiers.new("Mirror", "MIRROR").merge_threshold = 1e-5
    api.rig(face, sets=SETS)
    api.fix_mouth(face)
    api.set_bones(face, head="neck")
    bpy.ops.mesh.primitive_cone_add(radius1=0.1, depth=0.1, location=(0, 0.05, 0.15))
    api.attach_part(bpy.context.object, face, replaces=bpy.data.objects["Mien Hair"])
    activate(face)
    act()


def linked(folder, shared):
    api.add_controls(api.add_head(SETS))
    bpy.context.scene.collection.children.link(hero := bpy.data.collections.new("Hero"))
    for obj in [*bpy.context.scene.objects]:
        obj.users_collection[0].objects.unlink(obj)
        hero.objects.link(obj)
    api.save_blend(library := folder / "hero.blend")
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.link(directory=str(library / "Collection"), filename="Hero")
    bpy.ops.object.make_override_library()
    activate(bpy.context.scene.objects["Mien Face"])
    act()


def portrait(folder, shared):
    api.open_head(shared / "samples/portraits/grace_hopper.jpg")
    activate(api.rig(sets=SETS))
    act()


def vrm(folder, shared):
    api.open_head(shutil.copy(shared / "heads/crimsom/Crimsom.vrm", folder / "avatar.vrm"))
    activate(next(obj for obj in bpy.data.objects if obj.type == "MESH" and obj.data.shape_keys))
    act()


OWN, OF_SAMPLES = [polished, scripted, repaired, linked], [portrait, vrm]


def carry_on(name):
    """Do the next thing, which needs what was stored."""
    if name == "repaired":
        api.remove_rig()
    else:
        bpy.ops.mien.bake_shot()


def main(folder, shared):
    from store_files import keep_every_key

    addon.register()
    keep_every_key()
    for make in [*OWN, *OF_SAMPLES * shared.is_dir()]:
        bpy.ops.wm.read_homefile(use_empty=True)
        make(folder, shared)
        api.save_blend(path := folder / f"{make.__name__}.blend")
        api.open_head(path)
        saved = points()
        carry_on(make.__name__)
        np.savez(path.with_suffix(".npz"), saved=saved, carried_on=points())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
