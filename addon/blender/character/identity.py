"""Who is who in a scene, whatever anything is called and however it has been copied.

The scene keeps an entry for each character, which points to its face. Nothing points to a copy, so
a copy is somebody new.
"""

import itertools
import uuid
import zlib
from typing import Any

import bpy
from bpy.types import ID, Object, Scene, Text

from ... import migrations


class Identity:
    """A character's entry. Its number says whose a marker or a sound strip is."""

    def __init__(self, number: int, entry: Any) -> None:
        self.number, self._entry = number, entry

    @property
    def id(self) -> str:
        return self._entry.get("id", "")

    @property
    def script(self) -> Text | None:
        """The data-block that holds the script or the capture that it plays."""
        return self._entry.get("script")

    def set_script(self, holder: Text | None) -> None:
        if before := self.script:
            del self._entry["script"]
        if holder:
            self._entry["script"] = holder
        if before and not before.users:
            bpy.data.texts.remove(before)

    def target(self, scene: Scene, label: str | None) -> Object | None:
        """Return what a look names, which may have been renamed since."""
        known = self._entry.get("targets", {}).get(_key(label or ""))
        return known if _is_in(scene, known) else scene.objects.get(label or "")

    def pin(self, scene: Scene, label: str) -> None:
        """Have a name that was typed stay with the object that has it now."""
        if target := self.target(scene, label):
            self._entry["targets"][_key(label)] = target

    def label_for(self, scene: Scene, target: Object) -> str:
        """Return a name by which `target` will find this object from now on."""
        numbered = (f"{target.name} ({number})" for number in itertools.count(2))
        labels = itertools.chain([target.name], numbered)
        label = next(label for label in labels if self.target(scene, label) in (target, None))
        self._entry["targets"][_key(label)] = target
        return label


def _key(label: str) -> str:
    """Return a label as a property's name, which has to be short."""
    return f"{zlib.crc32(label.encode()):x}"


def _is_in(scene: Scene, block: ID | None) -> bool:
    return isinstance(block, Object) and scene in block.users_scene


def _entries(scene: Scene) -> dict[int, Any]:
    cast = scene.get(migrations.CAST.name, {})
    migrations.CAST.require_supported(cast.get("version", 1), f"'{scene.name}'")
    return {int(number): entry for number, entry in cast.items() if number.isdigit()}


def find(scene: Scene, face: Object, wanted: int = 1) -> Identity:
    """Return a character's identity, or the empty one that it would get. This changes nothing."""
    entries = _entries(scene)
    for number, entry in entries.items():
        if entry.get("face") == face:
            return Identity(number, entry)
    taken = {number for number, entry in entries.items() if _is_in(scene, entry.get("face"))}
    numbers = itertools.chain([wanted], itertools.count(1))
    return Identity(next(number for number in numbers if number not in taken), {})


def claim(scene: Scene, face: Object, wanted: int = 1) -> Identity:
    """Return a character's identity, and enter it in the scene if it is not there yet."""
    if not (identity := find(scene, face, wanted)).id:
        forget_deleted(scene)
        if scene.get(migrations.CAST.name) is None:
            scene[migrations.CAST.name] = {"version": migrations.CAST.version}
        entry = {"id": uuid.uuid4().hex, "face": face, "targets": {}}
        scene[migrations.CAST.name][str(identity.number)] = entry
    return find(scene, face)


def forget_deleted(scene: Scene) -> None:
    """Let go of objects that have left the scene, which a pointer would keep in the file."""
    for number, entry in _entries(scene).items():
        if not _is_in(scene, entry.get("face")):
            del scene[migrations.CAST.name][str(number)]
            continue
        for key, target in [*entry["targets"].items()]:
            if not _is_in(scene, target):
                del entry["targets"][key]
