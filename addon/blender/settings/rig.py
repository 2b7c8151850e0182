"""The Rig panel's settings. Some only show rig data, through the interface's callbacks."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    StringProperty,
)
from bpy.types import PropertyGroup

from ...model import point_names as fp
from ...rigging.choices import DEFAULT_SETS, LIMITS, REGION_POINTS, SIZE_KEYS, label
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


def add_geometry_property(*options: Any) -> Any:
    return BoolProperty(
        name="Add Geometry",
        description="Find the face afresh, and subdivide it if it is too coarse to bend",
        options=set(options),
    )


def sets_property(*options: Literal["SKIP_SAVE"]) -> Any:
    return EnumProperty(
        name="Keys",
        description="The kinds of shape key to make",
        items=_SET_ITEMS,
        default={name.upper() for name in DEFAULT_SETS},
        options={"ENUM_FLAG", *options},
    )


class MienKeyMeaning(PropertyGroup):
    """One row of the mapping list. Its `name` is the key's, and the mapping is on the meshes."""

    meaning: Annotated[
        str,
        StringProperty(
            name="Shows",
            description="Channels or an expression, such as joy or AU06 0.5, AU12; empty for none",
        ),
    ]
    confidence: Annotated[
        float,
        FloatProperty(name="Confidence", description="How sure Match by Shape was", min=0, max=1),
    ]


class MienRigSettings(Settings):
    add_geometry: Annotated[bool, add_geometry_property()]
    landmarks: Annotated[
        str,
        StringProperty(
            name="Landmarks",
            description="Optional: Mien's JSON, or a JSON list of 68 vertex indices in iBUG order",
            subtype="FILE_PATH",
        ),
    ]
    sets: Annotated[set[str], sets_property()]
    region: Annotated[
        str,
        EnumProperty(
            name="Region",
            description="The feature point whose region to adjust",
            items=_REGION_ITEMS,
            default=fp.LEFT_BROW_INNER,
            options=set(),
        ),
    ]
    use_symmetry: Annotated[
        bool,
        BoolProperty(
            name="Both Sides",
            description="Change the other side's region too",
            default=True,
            options=set(),
        ),
    ]
    half_distance: Annotated[
        float,
        number_property(
            "Half Distance",
            "Where the weight is a half, in millimetres on a life-size head",
            LIMITS["half_distance"],
        ),
    ]
    slope: Annotated[
        float, number_property("Slope", "How steeply the weight falls there", LIMITS["slope"])
    ]
    strength: Annotated[
        float, number_property("Strength", "Scales all motion in the region", LIMITS["strength"])
    ]
    meanings: Annotated[
        "bpy_prop_collection_idprop[MienKeyMeaning]",
        CollectionProperty(type=MienKeyMeaning, description="Its own keys"),
    ]
    meaning_index: Annotated[
        int, IntProperty(name="Key", description="The chosen row", options=set())
    ]
    mapping_error: Annotated[str, StringProperty(description="Why the last change was refused")]
    report: Annotated[str, StringProperty(description="What the last check found, a line each")]


MienRigSettings.__annotations__ |= {
    key: number_property(key.removeprefix("size_").title(), "From smaller to larger", (-1, 1))
    for key in SIZE_KEYS
}
