"""The version of everything that Mien stores, and the steps that bring older data up to date.

To change a format, add a step to its row. Its version is one more than its number of steps.
What a step cannot work out from the document alone, `blender/upgrade.py` fills in from the scene.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .errors import MienError

Document = dict[str, Any]
Step = Callable[[Document], Document]


class NewerVersionError(MienError):
    """The data comes from a later Mien, and must be left as it is."""


@dataclass(frozen=True)
class Format:
    name: str
    steps: tuple[Step, ...] = ()
    plain_names: tuple[str, ...] = ()  # Version 1 was these custom properties, and no document.

    @property
    def version(self) -> int:
        return len(self.steps) + 1

    @property
    def header(self) -> Document:
        """The entries that begin a file of this format."""
        return {"format": self.name, "version": self.version}

    def require_supported(self, version: int, what: str) -> None:
        if version > self.version:
            raise NewerVersionError(
                f"{what} was saved by a newer Mien (version {version} of its format, where this "
                f"one reads up to {self.version}); update Mien to use it"
            )

    def upgrade(self, document: Document, version: int, what: str) -> Document:
        """Return the document in today's form. `what` names it in a message."""
        self.require_supported(version, what)
        for step in self.steps[version - 1 :]:
            document = step(document)
        return document


def _once_plain(name: str, /, **plain_names: str) -> Format:
    """Declare a format whose fields were custom properties of their own in version 1."""

    def gather(plain: Document) -> Document:
        return {field: plain.get(held, False) for field, held in plain_names.items()}

    return Format(name, (gather,), (*plain_names.values(),) or (name,))


def _add_anchors(rig: Document) -> Document:
    places = rig["feature_points"]
    vertices = rig.get("feature_vertices", {})
    return rig | {"anchors": {str(vertex): places[name] for name, vertex in vertices.items()}}


def _add_bake_identity(bake: Document) -> Document:
    """Version 1 did not say whose a bake was, so what is not known is None."""
    unknown = dict.fromkeys(("action", "part", "face", "fps"))
    return bake | unknown | {"id": bake["name"], "is_layered": True, "is_shelved": True}


def _add_shot_signatures(bake: Document) -> Document:
    return bake | {"character": None, "sync": None, "acting": None, "overrides": {}}


def _add_pitch(heard: Document) -> Document:
    """Version 2's phones have more columns, which version 1's get as defaults when read."""
    return heard


# These are JSON files.
CHARACTER_PRESET = Format("mien-character")
EXPRESSION = Format("mien-expression")
LANDMARKS = Format("mien-landmarks")
LAYOUT = Format("mien-layout")
MAPPING = Format("mien-mapping")

# These are custom properties in a .blend file. Each name is the property's.
ARMATURE = Format("mien_armature")
BONES = Format("mien_bones")
BAKE = Format("mien_bake", (_add_bake_identity, _add_shot_signatures))
CAST = Format("mien_cast")
CHARACTER_NUMBER = _once_plain("mien_number", number="mien_number")
CONTROLS = Format("mien_controls")
CORRECTIVES = Format("mien_correctives")
DIALOGUE = _once_plain(
    "mien_dialogue", number="mien_number", is_added="mien_added", is_music="mien_music"
)
FLATTENED = Format("mien_flattened")
GENERATED_KEYS = Format("mien_keys")
KEY_MAPPING = Format("mien_mapping")
IMPORTED = Format("mien_imported")
LANDMARK_EMPTY = _once_plain("mien_point", name="mien_point", placed_at="mien_point_at")
LINE_ANALYSIS = Format("mien_line", (_add_pitch,))
LINE_MARKERS = Format("mien_line_markers")
MIRROR = Format("mien_mirroring")
ORIGINAL = Format("mien_original")
OVERRIDE_NUMBERS = Format("mien_numbers")
MOOD_CURVES = Format("mien_mood")
PORTRAIT = Format("mien_portrait")
# The first release summed a group's weights in their order, and the next sorted them.
REGIONS = Format("mien_regions", (lambda regions: regions | {"is_unsorted": True},))
RIG = Format("mien_rig", (_add_anchors,))
SCRIPT_SOUND = _once_plain("mien_script", number="mien_script")
STYLE = Format("mien_style")
SCRIPT_TAKE = Format("mien_take", (_add_pitch,))
SPEAKER = Format("mien_speaker")
SET_ASIDE = _once_plain("mien_set_aside")
# Version 1 named a VRM's file in place of keeping its tables.
SOURCE = Format("mien_source", (lambda source: source | {"targets": None},))
SKINNING = Format("mien_binding")
VRM_PART = Format("mien_vrm_part")
VRM_TABLES = Format("mien_vrm")

# This covers the sidebar's property groups, to which Blender itself adds a new setting's default.
SETTINGS = Format("settings")
