"""A portrait camera, lights and a backdrop, placed in face space so that they suit any head."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import ID, AreaLight, Camera, Object, Scene
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Matrix, Quaternion, Vector

from ...maths import Floats, normalised, transformed
from ..character.character import Character
from ..common import compat, meshes, stored
from ..common.access import of_class, required, set_inputs

_FACE = np.array([0.0, 10.0, -4.0])
PORTRAIT, CLOSE_UP = 280.0, 225.0  # A picture takes in this many millimetres of face space.
_LENS, _SENSOR = 85.0, 36.0
_BACKDROP = (0.045, 0.055, 0.07)
# Place, size and colour of each light, and its watts when the head is life-size.
_LIGHTS = {
    "Key": ((-600, -760, 380), 520, (1.0, 0.96, 0.91), 13.0),
    "Fill": ((720, -700, 20), 900, (0.9, 0.94, 1.0), 2.8),
    "Rim": ((480, 700, 480), 400, (1.0, 0.97, 0.95), 8.0),
}


def add_missing(scene: Scene, character: Character) -> list[ID]:
    """Add what the scene lacks of camera, lights and world. Returns all that was added."""
    added: list[ID] = []
    if scene.camera is None:
        scene.camera = next((obj for obj in scene.objects if obj.type == "CAMERA"), None)
    if scene.camera is None:
        added += [camera := add_camera(scene, character), required(camera.data)]
    is_lit = _has_sky(scene) or any(obj.type == "LIGHT" for obj in scene.objects)
    if not is_lit and not stored.PORTRAIT.is_on(character.face):
        lights = _add_lights(scene, character)
        added += [*lights, *(required(light.data) for light in lights)]
    if scene.world is None:
        scene.world = bpy.data.worlds.new("Mien Backdrop")
        nodes = compat.node_tree(scene.world).nodes
        background = next(node for node in nodes if node.type == "BACKGROUND")
        set_inputs(background, {"Color": (*_BACKDROP, 1.0)})
        scene.world.color = _BACKDROP
        added.append(scene.world)
    return added


def add_camera(scene: Scene, character: Character, height: float | None = None) -> Object:
    """Add the scene's camera, to take in `height` millimetres of face space or all a portrait."""
    is_whole, height = height is None, height or PORTRAIT
    camera = bpy.data.cameras.new("Mien Camera")
    camera.lens = _LENS
    camera.sensor_width = camera.sensor_height = _SENSOR
    is_wide = scene.render.resolution_x >= scene.render.resolution_y
    camera.sensor_fit = "VERTICAL" if is_wide else "HORIZONTAL"
    distance = height * _LENS / _SENSOR
    camera.clip_start, camera.clip_end = np.array([0.1, 200]) * distance * character.world_per_mm
    camera.display_size = 150 * character.world_per_mm
    scene.camera = _aimed(scene, character, camera, _FACE + [0, -distance, 0])
    camera.shift_y = 0.4 * (height - PORTRAIT) / height  # A close-up gives up hair, not chin.
    if stored.PORTRAIT.is_on(character.face):
        _face_the_picture(scene, character, is_whole, height)
    return scene.camera


def _face_the_picture(scene: Scene, character: Character, is_whole: bool, height: float) -> None:
    """Make the camera orthographic, and set it square to a portrait."""
    # Only such a view shows it as the picture was.
    obj, face = required(scene.camera), character.face
    camera, size = of_class(obj.data, Camera), np.ptp(meshes.rest_points(face), axis=0)
    size, facing = size * face.matrix_world.to_scale(), face.matrix_world.to_quaternion()
    camera.type, camera.ortho_scale = "ORTHO", height * character.world_per_mm
    middle = Vector(transformed(character.to_world, _FACE).tolist())
    if is_whole:
        render, middle = scene.render, face.matrix_world.translation
        camera.sensor_fit, camera.shift_y = "HORIZONTAL", 0.0
        camera.ortho_scale = max(size[0], size[2] * render.resolution_x / render.resolution_y)
    place = middle + facing @ Vector((0, -2 * size.max(), 0))
    camera.clip_start, camera.clip_end = size.max() * np.array([0.1, 10])
    obj.matrix_world = Matrix.LocRotScale(place[:], facing @ Quaternion((1, 0, 0), np.pi / 2), None)


def shows_face(scene: Scene, character: Character) -> bool:
    """Say whether the camera has the face in view, and large enough to read."""
    crown_and_chin = transformed(character.to_world, _FACE + [[0, 0, 110], [0, 0, -90]])
    top, bottom = (
        world_to_camera_view(scene, required(scene.camera), Vector(point))
        for point in crown_and_chin
    )
    middle = (top + bottom) / 2
    return 0 < middle.x < 1 and 0 < middle.y < 1 and middle.z > 0 and (top - bottom).xy.length > 0.1


def _has_sky(scene: Scene) -> bool:
    tree = scene.world.node_tree if scene.world else None
    return tree is not None and any(
        node.type in ("TEX_ENVIRONMENT", "TEX_SKY") for node in tree.nodes
    )


def _add_lights(scene: Scene, character: Character) -> list[Object]:
    scale = character.world_per_mm
    lights = []
    for name, (place, size, colour, watts) in _LIGHTS.items():
        light = of_class(bpy.data.lights.new(f"Mien {name} Light", "AREA"), AreaLight)
        light.shape, light.size, light.color = "DISK", size * scale, colour
        light.energy = watts * (1000 * scale) ** 2
        lights.append(_aimed(scene, character, light, place))
    return lights


def _aimed(scene: Scene, character: Character, data: ID, place: Sequence[float] | Floats) -> Object:
    to_world = character.to_world
    position, target = transformed(to_world, np.array([place, _FACE], dtype=float))
    back = normalised(position - target)
    right = normalised(np.cross(to_world[:3, 2], back))
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([right, np.cross(back, right), back, position])
    obj = bpy.data.objects.new(data.name, data)
    obj.matrix_world = Matrix(matrix.tolist())
    scene.collection.objects.link(obj)
    return obj
