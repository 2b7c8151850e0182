"""A portrait's object: a flat picture at first, and a face with depth once it has landmarks."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Image, Material, Mesh, Object, ShaderNodeTexImage
from numpy.typing import NDArray

from ...errors import MienError
from ...maths import Floats, Ints
from ...portrait import pictures
from ...portrait.face_plane import FacePlane
from ...portrait.pieces import Piece
from ...portrait.relief import BACKGROUND
from ..common import compat, stored
from ..common.access import mesh_of, of_class, required

_SIDE = 0.4  # This is the picture's longer side, in metres.


def add_picture(path: Path) -> Object:
    """Add the picture as an upright, unlit rectangle that faces -Y."""
    picture = pictures.read(path)
    size, uvs = np.array(picture.shape[1::-1]), np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)
    points = _from_pixels(size * (uvs * [1, -1] + [0, 1]), np.zeros(4), size)
    mesh = _mesh(path.stem, points, np.array([[0, 1, 2], [0, 2, 3]]), uvs)
    mesh.materials.append(_material(path.stem, picture))
    obj = bpy.data.objects.new(path.stem, mesh)
    required(bpy.context.collection).objects.link(obj)
    stored.PORTRAIT.save(obj, {"size": size.tolist()})
    return obj


def picture_of(obj: Object) -> NDArray:
    material = next(iter(mesh_of(obj).materials), None)
    image = next(iter(_images(material)), None) if material else None
    if image is None:
        raise MienError(f"the first material of '{obj.name}' has lost its picture")
    if image.packed_file:
        return pictures.decoded(bytes(image.packed_file.data), image.name)
    return pictures.read(Path(bpy.path.abspath(image.filepath)))


def to_pixels(points: Floats, size: Floats) -> Floats:
    """Return where in the picture these points of the object's own are."""
    return points[..., ::2] * [1, -1] * size.max() / _SIDE + size / 2


def _from_pixels(pixels: Floats, depths: Floats, size: Floats) -> Floats:
    return np.insert((pixels - size / 2) * [1, -1], 1, depths, axis=1) * _SIDE / size.max()


def face_mesh(obj: Object, plane: FacePlane, pieces: list[Piece]) -> Mesh:
    """Return a new mesh of these pieces, whose first material is still the object's picture."""
    pixels = [plane.to_pixels(piece.places) for piece in pieces]
    depths = (np.concatenate([piece.depths for piece in pieces]) - BACKGROUND) * plane.pixels_per_mm
    uvs = [
        places / plane.size * [1, -1] + [0, 1] if piece.uvs is None else piece.uvs
        for piece, places in zip(pieces, pixels, strict=True)
    ]
    starts = np.cumsum([0, *map(len, pixels)])
    triangles = [piece.triangles + start for piece, start in zip(pieces, starts, strict=False)]
    points = _from_pixels(np.vstack(pixels), depths, plane.size)
    mesh = _mesh(obj.name, points, np.vstack(triangles), np.vstack(uvs))
    mesh.materials.append(mesh_of(obj).materials[0])
    slots = []
    for piece in pieces:
        slots += [0 if piece.texture is None else len(mesh.materials)] * len(piece.triangles)
        if piece.texture is not None:
            mesh.materials.append(_material(f"{obj.name} {piece.name}", piece.texture))
    mesh.polygons.foreach_set("material_index", slots)
    return mesh


def _mesh(name: str, points: Floats, triangles: Ints, uvs: Floats) -> Mesh:
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points.tolist(), [], triangles.tolist(), shade_flat=False)
    required(mesh.uv_layers.new(name="UVMap")).uv.foreach_set("vector", uvs[triangles].ravel())
    return mesh


def _images(material: Material) -> list[Image]:
    nodes = material.node_tree.nodes if material.node_tree else ()
    return [node.image for node in nodes if isinstance(node, ShaderNodeTexImage) and node.image]


def _material(name: str, picture: NDArray) -> Material:
    """Make a material in the form that Blender's glTF exporter knows as unlit."""
    data, image = pictures.as_png(picture), bpy.data.images.new(name, 1, 1, alpha=True)
    image.pack(data=data, data_len=len(data))
    image.source, image.filepath_raw = "FILE", f"//textures/{bpy.path.clean_name(name)}.png"
    material = bpy.data.materials.new(name)
    tree = compat.node_tree(material)
    tree.nodes.clear()
    texture = of_class(tree.nodes.new("ShaderNodeTexImage"), ShaderNodeTexImage)
    texture.image, texture.extension, texture.location = image, "EXTEND", (-600, 0)
    outputs: Any = texture.outputs
    colour, alpha = outputs["Color"], outputs["Alpha"]
    if pictures.has_alpha(picture):
        clear, mix = (
            tree.nodes.new(f"ShaderNode{kind}") for kind in ("BsdfTransparent", "MixShader")
        )
        clear.location, mix.location = (-500, 120), (-250, 0)
        for source, socket in zip((alpha, clear.outputs[0], colour), mix.inputs, strict=True):
            tree.links.new(source, socket)
        colour = mix.outputs[0]
    tree.links.new(colour, tree.nodes.new("ShaderNodeOutputMaterial").inputs[0])
    tree.nodes.active = texture
    return material
