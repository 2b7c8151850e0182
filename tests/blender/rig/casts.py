"""A face that is only painted on a coarse mesh, as a generator might make one."""

import bpy
import numpy as np

from addon.blender.common import materials, meshes
from addon.blender.io import open_save
from addon.blender.rig import build, builtin_head
from addon.maths import transformed
from addon.rigging.anatomy.template import template
from addon.rigging.geometry.surface import Surface
from addon.rigging.geometry.views import front_view

PAINT_DROP = 5.0


def apply(kind, **settings):
    modifier = bpy.context.object.modifiers.new(kind, kind)
    for name, value in settings.items():
        setattr(modifier, name, value)
    bpy.ops.object.modifier_apply(modifier=modifier.name)


def painted_cast(has_sunglasses=False, grins=False):
    """A coarse cast of the built-in head in millimetres, with its picture painted a little low."""
    open_save.new_scene()
    objects = builtin_head.add(bpy.context.collection)[:1]
    found = build.HeadSelection(objects, dict(template().landmarks))
    geometry = meshes.geometry(objects)
    head = Surface(transformed(found.head.placement.to_face, geometry.points), geometry.triangles)
    centre, width = np.array([0, 0, -20.0]), 260
    colours = front_view(head, materials.appearance(objects), centre, width, 400).colours
    steps = (np.arange(400) / 400 - 0.5) * width
    x, z = np.meshgrid(steps, centre[2] - steps)
    if grins:
        up = z - template().position("2.2")[2] - (x / 13) ** 2 + 2
        colours[(x / 30) ** 2 + (up / 11) ** 2 < 1] = 0.7, 0.35, 0.35
        is_inside = (x / 27) ** 2 + (up / 7) ** 2 < 1
        colours[is_inside] = np.where(up[is_inside, None] > -2, 0.97, 0.08)
    if has_sunglasses:
        colours[((np.abs(x) - 31) / 25) ** 4 + (z / 17) ** 4 < 1] = 0.05
    open_save.new_scene()
    mesh = bpy.data.meshes.new("Cast")
    x, z = np.linspace(-70, 70, 71), np.linspace(-112, 70, 92)
    places = head.bvh.from_the_front(x, z)
    is_face, number = places[..., 1] < 60, np.arange(places[..., 0].size).reshape(len(x), -1)
    quads = np.stack([number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]], -1)
    quads = quads[is_face.ravel()[quads].all(axis=-1)]
    used, quads = np.unique(quads, return_inverse=True)
    mesh.from_pydata(places.reshape(-1, 3)[used].tolist(), [], quads.reshape(-1, 4).tolist())
    face = bpy.data.objects.new("Cast", mesh)
    bpy.context.collection.objects.link(face)
    bpy.context.view_layer.objects.active = face
    apply("DECIMATE", ratio=0.05, use_symmetry=True)
    corners = meshes.rest_points(face)[[loop.vertex_index for loop in face.data.loops]]
    uvs = (corners - centre + [0, 0, PAINT_DROP])[:, ::2] / width + 0.5
    face.data.uv_layers.new().uv.foreach_set("vector", uvs.ravel())
    image = bpy.data.images.new("Paint", 400, 400)
    image.pixels = np.insert(colours[::-1], 3, 1, axis=2).ravel().tolist()
    material = bpy.data.materials.new("Paint")
    if material.node_tree is None:
        material.use_nodes = True
    nodes = material.node_tree.nodes
    (texture := nodes.new("ShaderNodeTexImage")).image = image
    material.node_tree.links.new(texture.outputs[0], nodes["Principled BSDF"].inputs[0])
    face.data.materials.append(material)
    return face
