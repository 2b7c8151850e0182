"""Remeshes a head into one closed surface and paints its picture on, as a generator would."""

import tempfile
from itertools import product
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Object

from addon.blender.common import compat, images, materials, meshes
from addon.blender.common.access import current_scene, mesh_of, required, view_layer
from addon.blender.io import open_save
from addon.maths import Floats, Ints, Mask, blurred, transformed
from addon.rigging.geometry import views
from addon.rigging.geometry.surface import Surface
from addon.rotations import about_axis

# These are millimetres in face space, which is the copy's world.
_CENTRE, _WIDTH, _STEP, _BACK = np.array([0.0, 70.0, -10.0]), 320.0, 2.0, 75.0
_PIXELS, _BLUR, _PIXELS_PER_TRIANGLE = 384, 0.7, 150


def sealed_copy(whole: Surface, looks: views.Appearance, triangles: int) -> Object:
    """Open a new scene with a copy of so many triangles."""
    points, quads = _shell(_carved(whole, looks))
    open_save.new_scene()
    mesh = bpy.data.meshes.new("Sealed")
    mesh.from_pydata(points.tolist(), [], quads.tolist())
    required(current_scene().collection).objects.link(face := bpy.data.objects.new("", mesh))
    view_layer().objects.active = face
    # Cells that only touch at an edge would stop it from being decimated.
    _apply(face, "REMESH", mode="VOXEL", voxel_size=0.7 * _STEP)
    _apply(face, "SMOOTH", iterations=20)
    _apply(face, "DECIMATE", ratio=min(triangles / len(mesh_of(face).loop_triangles), 1))
    camera = views.camera_at(_CENTRE, np.eye(3), _WIDTH)
    seen = views.view(whole, looks, camera, 2 * _PIXELS)
    shaded = views.with_shadows(seen._replace(light=np.ones_like(seen.light)), camera)
    paint(face, blurred(shaded, 2 * _BLUR)[::2, ::2])
    return in_patches(face)


def in_patches(face: Object) -> Object:
    """Bake its paint to many small patches, and reopen it from glTF, which parts their seams."""
    mesh, scene = mesh_of(face), cast(Any, current_scene())
    mesh.uv_layers.active = mesh.uv_layers.new()
    face.select_set(True)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.uv.smart_project(angle_limit=0.6, island_margin=0.008)
    bpy.ops.object.mode_set(mode="OBJECT")
    tree: Any = compat.node_tree(required(mesh.materials[0]))
    old, baked = tree.nodes.active, tree.nodes.new("ShaderNodeTexImage")
    side = round(np.sqrt(_PIXELS_PER_TRIANGLE * len(mesh.loop_triangles)))
    baked.image, tree.nodes.active = bpy.data.images.new("Baked", side, side), baked
    scene.render.engine, scene.cycles.samples = "CYCLES", 1
    bpy.ops.object.bake(type="DIFFUSE", pass_filter={"COLOR"}, margin=2)
    old.image = baked.image
    tree.nodes.remove(baked)
    mesh.uv_layers.remove(mesh.uv_layers[0])
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.export_scene.gltf(filepath=(path := f"{folder}/sealed.glb"))
        open_save.new_scene()
        bpy.ops.import_scene.gltf(filepath=path)
    return required(view_layer().objects.active)


def _apply(face: Object, kind: Any, **settings: object) -> None:
    modifier = required(face.modifiers.new("Step", kind))
    for name, value in settings.items():
        setattr(modifier, name, value)
    bpy.ops.object.modifier_apply(modifier=modifier.name)


def _carved(whole: Surface, looks: views.Appearance) -> Mask:
    """Mark the cells of a cube that no view sees to be empty."""
    count = round(_WIDTH / _STEP)
    is_solid = np.pad(np.ones((count - 2,) * 3, bool), 1)
    for yaw, pitch in product((0, 45, 90, 180, 270, 315), (0, -50, 50)):
        turn, tip = (about_axis(axis, np.radians([by]))[0] for axis, by in ((2, yaw), (0, pitch)))
        camera = views.camera_at(_CENTRE, tip @ turn, 1.5 * _WIDTH)
        places = views.view(whole, looks, camera, 3 * count).places
        depths = np.nan_to_num(transformed(camera, places)[..., 1], nan=np.inf)
        cells = np.argwhere(is_solid)
        x, y, z = transformed(camera, _CENTRE + (cells + 0.5 - count / 2) * _STEP).T
        rows, columns = (((0.5 + own) * len(depths)).astype(int) for own in (-z, x))
        seen = depths[rows.clip(0, len(depths) - 1), columns.clip(0, len(depths) - 1)]
        is_solid[tuple(cells[y < seen].T)] = False
    return is_solid


def _shell(is_solid: Mask) -> tuple[Floats, Ints]:
    """Return the points and quads between the solid cells and the empty ones."""
    corners = []
    for axis, way in product(range(3), (1, -1)):
        along, one, other = np.roll(np.eye(3, dtype=int), -axis, axis=0)
        square = np.array([0 * one, one, one + other, other])[::way] + along * (way > 0)
        corners.append(np.argwhere(is_solid & ~np.roll(is_solid, -way, axis))[:, None] + square)
    points, quads = np.unique(np.vstack(corners).reshape(-1, 3), axis=0, return_inverse=True)
    return _CENTRE + (points - len(is_solid) / 2) * _STEP, quads.reshape(-1, 4)


def paint(face: Object, colours: Floats) -> None:
    """Project a picture from the front."""
    mesh = mesh_of(face)
    mesh.shade_smooth()
    corners = meshes.rest_points(face)[[loop.vertex_index for loop in mesh.loops]]
    uvs = (corners - _CENTRE)[:, ::2] / _WIDTH + 0.5
    uvs[corners[:, 1] > _BACK, 1] = 0.7  # The back would have a face too.
    required(mesh.uv_layers.new()).uv.foreach_set("vector", uvs.ravel())
    mesh.materials.append(material := bpy.data.materials.new("Paint"))
    tree: Any = compat.node_tree(material)
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image = images.from_pixels("Paint", np.insert(colours[::-1], 3, 1, axis=2).astype("f"))
    tree.nodes.active = texture
    tree.links.new(texture.outputs[0], materials.principled(material).inputs["Base Color"])
