"""The Rig panel's settings. Some only show rig data, through the interface's callbacks."""

from typing import TYPE_CHECKING, Any

from bpy.types import PropertyGroup

from ...model import point_names as fp
from ...rigging.choices import DEFAULT_SETS, LIMITS, REGION_POINTS, SIZE_KEYS, STYLES, label
from ..common.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    StringProperty,
    add_properties,
)
from .base import Settings, number_property
from .enum_numbers import feature_point_number

if TYPE_CHECKING:
    from bpy.types import bpy_prop_collection_idprop

_SET_ITEMS = (
    ("FACS", "FACS", "Action units"),
    ("FAP", "FAP", "MPEG-4 facial animation parameters"),
    ("VISEMES", "Visemes", "The 14 MPEG-4 mouth shapes of speech"),
    ("ARKIT", "ARKit", "The 52 shapes that game engines and capture apps expect"),
    ("SIZES", "Sizes", "Keys that resize the ears, nose, eyes and mouth"),
)
_REGION_ITEMS = [
    (point, f"{label(point)} ({point})", "", feature_point_number(point))
    for point in sorted(REGION_POINTS, key=label)
]


def keep_mesh_property(skip_save: bool = False) -> Any:
    return BoolProperty(
        "Keep Mesh",
        "Add no vertex. Painted eyes then get no lids or eyeballs, and sealed lips stay sealed",
        skip_save=skip_save,
    )


def style_property() -> Any:
    items = [(name.upper(), *words) for name, words in STYLES.items()]
    return EnumProperty("Style", "How the face moves", items=items, skip_save=True)


def sets_property(skip_save: bool = False) -> Any:
    return EnumProperty(
        "Keys",
        "The kinds of shape key to make",
        items=_SET_ITEMS,
        default={name.upper() for name in DEFAULT_SETS},
        enum_flag=True,
        skip_save=skip_save,
    )


class MienKeyMeaning(PropertyGroup):
    """One row of the mapping list. Its `name` is the key's, and the mapping is on the meshes."""

    meaning: str = StringProperty(
        "Shows", "Channels or an expression, such as joy or AU06 0.5, AU12; empty for none"
    )
    confidence: float = FloatProperty("Confidence", "How sure Match by Shape was", min=0, max=1)


class MienRigSettings(Settings):
    keep_mesh: bool = keep_mesh_property()
    landmarks: str = StringProperty(
        "Landmarks",
        "Optional: Mien's JSON, or a JSON list of 68 vertex indices in iBUG order",
        subtype="FILE_PATH",
    )
    sets: set[str] = sets_property()
    region: str = EnumProperty(
        "Region",
        "The feature point whose region to adjust",
        items=_REGION_ITEMS,
        default=fp.LEFT_BROW_INNER,
    )
    use_symmetry: bool = BoolProperty(
        "Both Sides", "Change the other side's region too", default=True
    )
    half_distance: float = number_property(
        "Half Distance",
        "Where the weight is a half, in millimetres on a life-size head",
        LIMITS["half_distance"],
    )
    slope: float = number_property("Slope", "How steeply the weight falls there", LIMITS["slope"])
    strength: float = number_property(
        "Strength", "Scales all motion in the region", LIMITS["strength"]
    )
    meanings: "bpy_prop_collection_idprop[MienKeyMeaning]" = CollectionProperty(
        type=MienKeyMeaning, description="Its own keys"
    )
    meaning_index: int = IntProperty("Key", "The chosen row")
    mapping_error: str = StringProperty(description="Why the last change was refused")
    report: str = StringProperty(description="What the last check found, a line each")


add_properties(
    MienRigSettings,
    {
        key: number_property(key.removeprefix("size_").title(), "From smaller to larger", (-1, 1))
        for key in SIZE_KEYS
    },
)
