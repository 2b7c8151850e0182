"""The materials of what completion adds to a face, in the shading that the face has already."""

from typing import Any

import bpy
import numpy as np
from bmesh.types import BMLoop
from bpy.types import Image, Material, Object

from ...maths import Floats
from ...rigging.completion.eye_colours import EyeColours
from ...rigging.completion.plan import Plan
from ...rigging.completion.skin import Part
from ...rigging.completion.slit import Slit
from ..common import compat, images, materials
from ..common.access import mesh_of, required
from . import builtin_head, part_groups
from .later_edits import ADDED
from .mesh_cutting import Cutter

# The picture has a column for each of these. An eye's has its ball, lids and lashes, upwards.
_COLUMNS = {"eye.R": 0, "eye.L": 1, "mouth": 2}
_SWATCH = 8  # A corner of so many pixels has the colour of the shut eye's line.


class AddedMaterials:
    """Makes each material when it is first asked for, and gives it a slot of the face."""

    def __init__(self, face: Object, plan: Plan) -> None:
        self._face, self._plan, self._slots = face, plan, dict[str, int]()
        self._images = dict[str, Image]()
        self._colours = {name: EyeColours(eye) for name, eye in plan.eyes.items()}
        slots, first = materials.triangle_slots(face), next(iter(self._colours.values()), None)
        slit = plan.mouth if isinstance(plan.mouth, Slit) else None
        triangle = first.triangle if first else slit.triangle if slit else 0
        own = face.material_slots[slots[triangle]] if face.material_slots else None
        self._skin = own.material if own else None
        corners = mesh_of(face).loop_triangles[triangle].loops
        self._skin_uv = materials.uvs(face)[np.array(corners)].mean(axis=0)

    def slot(self, name: str) -> int:
        if name not in self._slots:
            slots = mesh_of(self._face).materials
            (made := self._made(name))[ADDED] = True
            for material in ([] if slots else [None]) + [made]:
                slots.append(material)
            self._slots[name] = len(slots) - 1
        return self._slots[name]

    def add(self, cutter: Cutter, part: Part, like: BMLoop) -> None:
        """Add a loose part in its own materials. It has the weights and keys of a loop's vertex."""
        numbers = cutter.add(part.points, [cutter.number(like)] * len(part.points))
        roles = np.broadcast_to(part.roles, len(numbers))
        for role in np.unique(roles).tolist():
            cutter.weigh(part_groups.group_of(role), numbers[roles == role], 1.0)
        names = np.broadcast_to(part.materials, len(part.faces)).tolist()
        faces = numbers[part.faces[:, :: -1 if cutter.is_mirrored else 1]].tolist()
        for index, corners in enumerate(faces):
            if face := cutter.face(corners, like):
                own = numbers[part.faces[index]].tolist()
                uvs = None if part.uvs is None else dict(zip(own, part.uvs[index], strict=True))
                cutter.paint(face, self.slot(names[index]), uvs)

    def ball_uvs(self, eye: str, uvs: Floats) -> Floats:
        return (uvs.clip(0.01, 0.99) + [_COLUMNS[eye], 0]) / 3

    def lid_uvs(self, eye: str, uvs: Floats) -> Floats:
        return self.ball_uvs(eye, uvs) + [0, 1 / 3]

    def lash_uvs(self, eye: str, uvs: Floats) -> Floats:
        return self.ball_uvs(eye, uvs) + [0, 2 / 3]

    def lip_uvs(self, uvs: Floats) -> Floats:
        return self.ball_uvs("mouth", uvs)

    def line_uv(self, eye: str) -> Floats:
        return self.lid_uvs(eye, np.full(2, 0.985))

    def _made(self, name: str) -> Material:
        if name == "Eyes":
            return self._like_the_skin(self._picture())
        is_unlit = bool(self._skin and not materials.principled(self._skin))
        is_unlit = is_unlit and bool(materials.colour_socket(required(self._skin)))
        is_plain = name == "Mouth" or not self._plan.is_lifelike
        return builtin_head.mouth_material(name, is_plain, is_unlit, self._images)

    def _picture(self) -> Image:
        tiles = {}
        for name, own in self._colours.items():
            ball, lid = own.pictures()
            lid[:_SWATCH, -_SWATCH:] = own.line_colour
            tiles[name] = np.vstack([own.eye.close_up.view.colours, lid, ball])
        if isinstance(slit := self._plan.mouth, Slit):
            tiles["mouth"] = np.vstack([slit.close_up.view.colours] * 3)
        rows = np.hstack([tiles.get(name, next(iter(tiles.values()))) for name in _COLUMNS])[::-1]
        image = images.from_pixels("Mien Eyes", np.insert(rows, 3, 1, axis=2).astype(np.float32))
        image.pack()
        return image

    def _like_the_skin(self, image: Image) -> Material:
        """Copy the skin's material, with this picture for its colour and its other maps held."""
        material: Any = self._skin.copy() if self._skin else bpy.data.materials.new("")
        material.name = "Mien Eyes"
        tree = compat.node_tree(material)
        own = materials.colour_texture(material)
        old = own.image if own else None
        textures: list[Any] = images.texture_nodes(tree)
        for node in textures:
            for link in node.inputs["Vector"].links or ():
                tree.links.remove(link)
            if node.image == old:
                node.image = image
            else:
                held: Any = tree.nodes.new("ShaderNodeMapping")
                held.inputs["Location"].default_value = (*self._skin_uv, 0)
                held.inputs["Scale"].default_value = (0, 0, 0)
                tree.links.new(held.outputs[0], node.inputs["Vector"])
        if shader := materials.principled(material):
            for link in shader.inputs["Normal"].links:
                tree.links.remove(link)
        if own is None and (socket := materials.colour_socket(material)):
            texture: Any = tree.nodes.new("ShaderNodeTexImage")
            texture.image, tree.nodes.active = image, texture
            tree.links.new(texture.outputs["Color"], socket)
        return material
