"""The custom properties that Mien keeps in a .blend file, each a JSON document with a version.

Reading upgrades a document in memory and never writes, so a panel may read while it is drawn.
"""

import json
from collections.abc import Iterable
from typing import Any

from ... import migrations
from ...errors import MienError
from ...migrations import Document, Format
from . import compat

Owner = Any  # A data-block or a sound strip, which share no base class that has properties.


class StoredProperty:
    """One kind of custom property."""

    def __init__(self, format: Format, is_checked: bool = True) -> None:
        """Declare a stored document, which `require_supported` checks if `is_checked`.

        One that is too large to read on every redraw is left unchecked.
        """
        self.name, self._format, self._plain_names = format.name, format, format.plain_names
        if is_checked:
            _ALL.append(self)

    def is_on(self, owner: Owner) -> bool:
        return self.name in owner or bool(self._plain_names and self._plain_names[0] in owner)

    def load(self, owner: Owner) -> Document:
        """Return the document in today's form, or an empty one if the owner has none."""
        if not self.is_on(owner):
            return {}
        try:
            document = self._as_stored(owner)
            version = document.pop("version")
            return self._format.upgrade(document, version, f"'{owner.name}'")
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise self.damaged(owner) from error

    def parse(self, text: str, owner_name: str) -> Document:
        """Read a document that `require_supported` has already passed."""
        document = json.loads(text)
        return self._format.upgrade(document, document.pop("version"), f"'{owner_name}'")

    def save(self, owner: Owner, document: Document) -> None:
        self.erase(owner)
        owner[self.name] = json.dumps({**document, "version": self._format.version})

    def erase(self, owner: Owner) -> None:
        self.load(owner)  # This refuses to lose what a newer Mien has stored.
        for name in (self.name, *self._plain_names):
            compat.remove_property(owner, name)

    def damaged(self, owner: Owner) -> MienError:
        return MienError(f"the '{self.name}' property of '{owner.name}' is damaged; delete it")

    def _as_stored(self, owner: Owner) -> Document:
        value = owner.get(self.name)
        if hasattr(value, "to_dict"):  # Version 1 of a bake's property was a group.
            return value.to_dict()
        if self._plain_names and not (isinstance(value, str) and value.startswith("{")):
            plain = {name: owner[name] for name in self._plain_names if name in owner}
            return {**plain, "version": 1}
        return json.loads(value)


def require_supported(owners: Iterable[Owner]) -> None:
    """Refuse, before anything is changed, if these hold damaged data or a newer Mien's."""
    for owner in owners:
        for stored in _ALL if owner.keys() else ():
            if stored.name in owner:
                stored.load(owner)


_ALL: list[StoredProperty] = []

ARMATURE = StoredProperty(migrations.ARMATURE)
BAKE = StoredProperty(migrations.BAKE)
BONES = StoredProperty(migrations.BONES)
CHARACTER_NUMBER = StoredProperty(migrations.CHARACTER_NUMBER)
CONTROLS = StoredProperty(migrations.CONTROLS)
CORRECTIVES = StoredProperty(migrations.CORRECTIVES)
DIALOGUE = StoredProperty(migrations.DIALOGUE)
FLATTENED = StoredProperty(migrations.FLATTENED)
GENERATED_KEYS = StoredProperty(migrations.GENERATED_KEYS)
IMPORTED = StoredProperty(migrations.IMPORTED)
KEY_MAPPING = StoredProperty(migrations.KEY_MAPPING)
LANDMARK_EMPTY = StoredProperty(migrations.LANDMARK_EMPTY)
LINE_ANALYSIS = StoredProperty(migrations.LINE_ANALYSIS)
LINE_MARKERS = StoredProperty(migrations.LINE_MARKERS)
MIRROR = StoredProperty(migrations.MIRROR)
MOOD_CURVES = StoredProperty(migrations.MOOD_CURVES)
ORIGINAL = StoredProperty(migrations.ORIGINAL)
OVERRIDE_NUMBERS = StoredProperty(migrations.OVERRIDE_NUMBERS)
PORTRAIT = StoredProperty(migrations.PORTRAIT)
REGIONS = StoredProperty(migrations.REGIONS)
RIG = StoredProperty(migrations.RIG)
SCRIPT_SOUND = StoredProperty(migrations.SCRIPT_SOUND)
SCRIPT_TAKE = StoredProperty(migrations.SCRIPT_TAKE)
SPEAKER = StoredProperty(migrations.SPEAKER)
SET_ASIDE = StoredProperty(migrations.SET_ASIDE)
SOURCE = StoredProperty(migrations.SOURCE)
SKINNING = StoredProperty(migrations.SKINNING)
STYLE = StoredProperty(migrations.STYLE)
VRM_PART = StoredProperty(migrations.VRM_PART)
VRM_TABLES = StoredProperty(migrations.VRM_TABLES, is_checked=False)
VRM_PICTURES = "mien_vrm_pictures"  # These are bytes, beside VRM_TABLES, by each picture's number.
# JSON cannot point to a data-block, so these pointers stand beside MIRROR and ORIGINAL.
HALF_MESH, ORIGINAL_MESH = "mien_half_mesh", "mien_original_mesh"
# These point from a bake to its script, and from a flattened one to the controls' actions.
SCRIPT_HOLDER, LAYERED_BAKE, LAYERED_POLISH = "mien_played", "mien_layered", "mien_polish"
