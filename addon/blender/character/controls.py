"""A character's control rig: finding it, and the properties in which its two layers are kept.

Each output, which is a key's weight or a bone's angle, is the performance plus the hand layer. A
bake writes only the first and an animator only the second. `control_drivers` adds them up.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import bpy
from bpy.types import Object, PoseBone

from ...migrations import Document
from ...model import control_layout as layout
from ..common import drivers, stored
from ..common.access import pose_bones, shape_keys_of

CONSTRAINT = "Mien"  # Each bone that the controls turn has a constraint of this name.
LIPS_SHUT, LIDS_SHUT = "Lips shut", {"L": "Left eye shut", "R": "Right eye shut"}
AXES = ("yaw", "pitch", "roll")
_BONE_LABELS = {"head": "Head", "eye.L": "Left eye", "eye.R": "Right eye", "jaw": "Jaw"}


def angle_name(role: str, axis: int) -> str:
    """Return the name of the output that is one of a bone's angles, in degrees."""
    return f"{_BONE_LABELS[role]} {AXES[axis]}"


JAW_PITCH = angle_name("jaw", 1)


class Property(NamedTuple):
    """A number on one of the control rig's bones: a custom property, or part of its transform."""

    bone: PoseBone
    name: str
    axis: int = -1  # This is -1 for a custom property.

    @property
    def relative_path(self) -> str:
        return self.name if self.axis >= 0 else f'["{bpy.utils.escape_identifier(self.name)}"]'

    @property
    def curve_path(self) -> str:
        return f"{self.bone.path_from_id()}{'.' * (self.axis >= 0)}{self.relative_path}"

    @property
    def source(self) -> drivers.Source:
        owner: Any = self.bone.id_data
        return drivers.Source(owner, self.curve_path + f"[{self.axis}]" * (self.axis >= 0))

    def get(self) -> float:
        return self.bone[self.name] if self.axis < 0 else getattr(self.bone, self.name)[self.axis]

    def set(self, value: float) -> None:
        if self.axis >= 0:
            getattr(self.bone, self.name)[self.axis] = value
        elif self.get() != value:
            self.bone[self.name] = float(value)
            self.source.owner.update_tag()  # Blender does not notice a custom property change.

    def create(self, default: float = 0.0, **look: Any) -> "Property":
        if self.name not in self.bone.keys():  # noqa: SIM118
            self.bone[self.name] = default
            limits = {"min": -1e4, "max": 1e4, "soft_min": -1.0, "soft_max": 1.0}
            settings: Any = self.bone.id_properties_ui(self.name)
            settings.update(default=default, **(limits | look))
            self.bone.property_overridable_library_set(self.relative_path, True)
        return self


class Controls:
    def __init__(self, obj: Object) -> None:
        self.object, self.bones, self.face_name = obj, pose_bones(obj), ""

    @classmethod
    def of(cls, meshes: Iterable[Object]) -> "Controls | None":
        """Find the controls by the keys' drivers, which a copy or an override keeps true."""
        for keys in filter(None, map(shape_keys_of, meshes)):
            for curve in keys.animation_data.drivers if keys.animation_data else ():
                target = drivers.first_target(curve)
                if isinstance(target, Object) and stored.CONTROLS.is_on(target):
                    return cls(target)
        return None

    @property
    def document(self) -> Document:
        """The record of each output's `performed` and `hand` property, and each key's region."""
        return _loaded(self.object[stored.CONTROLS.name], self.object.name_full)

    def update(self, changes: Document) -> None:
        stored.CONTROLS.save(self.object, self.document | changes)

    @property
    def revision(self) -> tuple[int, str]:
        """A value that tells these controls from any others, and from how they were before."""
        return self.object.session_uid, self.object[stored.CONTROLS.name]

    @property
    def character_name(self) -> str:
        """The face's name, unless the user has renamed the controls."""
        is_renamed = not self.object.name.startswith(self.document["name"])
        given = self.object.name.replace(" Controls", "")
        return self.face_name if self.face_name and not is_renamed else given

    def performed(self, output: str) -> Property:
        return Property(self.bones[layout.PERFORMANCE], self.document["performed"][output])

    def hand(self, output: str) -> Property:
        bone, name = self.document["hand"][output]
        return Property(self.bones[bone], name)

    def extra(self, output: str) -> Property:
        """Return what a key played before it had controls, beyond what hand keys can add."""
        return Property(self.bones[layout.OTHERS], f"+{self.document['extra'][output][:50]}")

    def influence(self, region: str) -> Property:
        return Property(self.bones[layout.INFLUENCE], region)

    def emotion(self, name: str) -> Property:
        return Property(self.bones[layout.EMOTION], name)


@lru_cache(maxsize=16)
def _loaded(text: str, owner_name: str) -> Document:
    """Parse the document once, since every slider asks for it on every redraw."""
    return stored.CONTROLS.parse(text, owner_name)
