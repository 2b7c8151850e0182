"""Rigs sealed copies of modelled heads, against the truth: `python -m tools.benchmark_sealed`.

A copy is the head's front as one surface, with its picture painted on, as a generator gives.
"""

import argparse
import warnings
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from addon import api
from addon.blender.character.character import Character
from addon.blender.common import compat, images, materials, meshes, shutdown
from addon.blender.common.access import current_scene, mesh_of, required, view_layer
from addon.blender.io import open_save
from addon.maths import Floats, lengths, normalised, transformed
from addon.rigging.geometry.surface import Surface
from addon.rigging.geometry.views import front_view

from .benchmark_heads import sheet
from .finder.heads import open_head

_HEADS = ("built_in", "valid_black_f1", "rocketbox", "ubc_male", "mblab_old", "sintel", "vroid")
_TRIANGLES = (800, 3000, 20000)
_SHAPES = ("viseme_aa", "viseme_O", "AU12_L", "AU04_L", "AU01_L")
_POINTS = ("3.1", "3.3", "3.7", "3.11", "3.2", "3.4", "3.8", "3.12", "2.2", "2.4", "2.5")
# These are millimetres in face space, which is the copy's world.
_CENTRE, _WIDTH, _STEP = np.array([0.0, 0.0, -20.0]), 280.0, 1.5
_GRID = np.linspace(-50, 50, 40), np.linspace(-100, 40, 56)


class Truth:
    """A modelled head's shell, picture, landmarks and shapes."""

    def __init__(self, name: str) -> None:
        open_head(name)
        character = Character.require(current_scene(), face := api.rig(overwrite=True))
        geometry = meshes.geometry(objects := [*filter(meshes.is_surface, character.meshes)])
        whole = Surface(transformed(character.to_face, geometry.points), geometry.triangles)
        size = round(_WIDTH / _STEP)
        looks = materials.appearance(objects, is_sharp=True)
        self.colours = front_view(whole, looks, _CENTRE, _WIDTH, 4 * size).colours
        self.places = front_view(whole, looks, _CENTRE, _WIDTH, size).places
        self.points, self.shapes = _measured(face, character.to_face)

    def sealed(self, triangles: int) -> Object:
        """Open a scene with a sealed copy of so many triangles."""
        open_save.new_scene()
        front, is_there = self.places, self.places[..., 1] < 70
        number = np.arange(is_there.size).reshape(is_there.shape)
        quads = np.stack([number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]], -1)
        used, quads = np.unique(quads[is_there.ravel()[quads].all(axis=-1)], return_inverse=True)
        mesh = bpy.data.meshes.new("Sealed")
        mesh.from_pydata(front.reshape(-1, 3)[used].tolist(), [], quads.reshape(-1, 4).tolist())
        required(current_scene().collection).objects.link(face := bpy.data.objects.new("", mesh))
        view_layer().objects.active = face
        modifier: Any = face.modifiers.new("Smooth", "SMOOTH")
        modifier.iterations = 3
        modifier = face.modifiers.new("Fewer", "DECIMATE")
        modifier.ratio = min(triangles / (quads.size / 2), 1)
        for name in ("Smooth", "Fewer"):
            bpy.ops.object.modifier_apply(modifier=name)
        _paint(face, self.colours)
        return face


def _paint(face: Object, colours: Floats) -> None:
    mesh = mesh_of(face)
    mesh.shade_smooth()
    corners = meshes.rest_points(face)[[loop.vertex_index for loop in mesh.loops]]
    uvs = (corners - _CENTRE)[:, ::2] / _WIDTH + 0.5
    required(mesh.uv_layers.new()).uv.foreach_set("vector", uvs.ravel())
    mesh.materials.append(material := bpy.data.materials.new("Paint"))
    tree: Any = compat.node_tree(material)
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image = images.from_pixels("Paint", np.insert(colours[::-1], 3, 1, axis=2).astype("f"))
    tree.links.new(texture.outputs[0], materials.principled(material).inputs["Base Color"])


def _measured(face: Object, to_face: Floats) -> tuple[Floats, Floats]:
    """Return a rig's landmarks, and its shapes on a grid over the front of the face."""
    found, to_own = api.feature_points(face), to_face @ np.array(face.matrix_world)
    surface = Surface(transformed(to_own, meshes.rest_points(face)), meshes.triangles(face))
    hits = surface.bvh.from_the_front(*_GRID).reshape(-1, 3)
    grid, keys = surface.bvh.anchors(np.nan_to_num(hits)), meshes.key_blocks(face)
    shapes = [grid.sample(meshes.key_offsets(keys[name]) @ to_own[:3, :3].T) for name in _SHAPES]
    points = surface.points[[required(found[name].vertex) for name in _POINTS]]
    return points[:, ::2], normalised(
        (np.array(shapes) * ~np.isnan(hits)).reshape(len(_SHAPES), -1)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=_HEADS)
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="render sheets to it")
    chosen = parser.parse_args()
    warnings.simplefilter("ignore", api.MienWarning)
    for head in chosen.names:
        truth = Truth(head)
        for count in _TRIANGLES:
            try:
                copy = api.rig(truth.sealed(count))
            except api.MienError as error:
                print(f"| {head} | {count} | refused: {error} |", flush=True)
                continue
            points, shapes = _measured(copy, np.eye(4))
            miss, cosine = (
                lengths(points - truth.points).mean(),
                (shapes * truth.shapes).sum(1).mean(),
            )
            failed = ", ".join(own.check for own in api.check_rig(copy) if own.passed is False)
            print(f"| {head} | {count} | {miss:.1f} mm | {cosine:.2f} | {failed} |", flush=True)
            if chosen.output:
                sheet(copy, 200).save(chosen.output / f"{head} {count}.png")
    shutdown.leave(0)
