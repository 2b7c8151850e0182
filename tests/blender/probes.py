"""Ways of looking at what Blender has actually evaluated."""

import warnings

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from addon import api
from addon.blender.character.character import Character
from addon.errors import MienWarning
from addon.maths import transformed
from addon.resources import PRESETS
from addon.rigging.anatomy.template import template

FEW_SETS = ["facs", "visemes"]
WINK = PRESETS / "scripts" / "wink.fml"
LANDMARKS = {"points": template().landmarks}


def vertices(obj):
    """Evaluated, in world space."""
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    flat = np.empty(3 * len(evaluated.data.vertices), dtype=np.float32)
    evaluated.data.vertices.foreach_get("co", flat)
    return transformed(np.array(evaluated.matrix_world, dtype=float), flat.reshape(-1, 3))


def in_face_space(face, obj):
    to_face = np.linalg.inv(Character.require(bpy.context.scene, face).to_world)
    return transformed(to_face, vertices(obj))


def at_frame(obj, frame):
    bpy.context.scene.frame_set(frame)
    return vertices(obj)


def with_material(obj, *words):
    """The vertices of the faces whose material's name has one of these words."""
    slots = [any(word in slot.name for word in words) for slot in obj.material_slots]
    return np.unique(
        [v for face in obj.data.polygons if slots[face.material_index] for v in face.vertices]
    )


class Probe:
    """Poses a face and measures it in face space: millimetres on a life-size head."""

    def __init__(self, face):
        self.face = face
        self.vertex = {name: point.vertex for name, point in api.feature_points(face).items()}
        self._to_face = np.linalg.inv(Character.require(bpy.context.scene, face).to_world)
        self.rest = self.posed({})

    def now(self):
        return transformed(self._to_face, vertices(self.face))

    def posed(self, channels):
        api.pose(channels, self.face)
        return self.now()

    def moves(self, channels):
        return self.posed(channels) - self.rest

    def rays_that_hit(self, channels, targets, centre, half_size):
        """How many of a grid of rays from the front meet `targets` before the skin."""
        points = self.posed(channels)
        skin = with_material(self.face, "Skin", "Lips", "M_Face", "Socket")
        solid, is_target = np.zeros((2, len(points)), bool)
        solid[skin] = solid[targets] = is_target[targets] = True
        faces = [face.vertices[:] for face in self.face.data.polygons if solid[face.vertices[0]]]
        tree = BVHTree.FromPolygons(points.tolist(), faces)
        x, z = (centre[::2] + np.linspace(-1, 1, 45)[:, None] * half_size).T
        hits = (tree.ray_cast((across, -200, up), (0, 1, 0))[2] for across in x for up in z)
        return sum(is_target[faces[hit][0]] for hit in hits if hit is not None)


def inventory():
    """Enough of the file's state to notice that anything was added, lost or moved."""
    kinds = ("objects", "meshes", "actions", "scenes", "cameras", "lights", "worlds", "shape_keys")
    names = {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds}
    scene = bpy.context.scene
    shapes = [vertices(obj).round(6).tobytes() for obj in scene.objects if obj.type == "MESH"]
    return names, shapes, scene.frame_start, scene.frame_end, scene.frame_current


def said(function, *arguments, **options):
    """Call it, and return its warnings as one text."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        function(*arguments, **options)
    return "\n".join(str(own.message) for own in caught if own.category is MienWarning)


def select(*objects):
    """Select just these, and make the last one active."""
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[-1]
