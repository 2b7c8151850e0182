"""What the sidebar stores: a character's sliders and rig settings, and the scene's script."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Context, Object, PropertyGroup, Scene, Text

from ...errors import MienError
from ...model.channels import GAZE, HEAD, RANGES
from ...model.faps import FAPS
from ...model.feature_points import TWIN
from ...model.presets import EXPRESSIONS
from ...model.units import SHAPES
from ...rigging.choices import DEFAULT_SETS, LIMITS, REGION_POINTS, SIZE_KEYS, label
from .pose import preview
from .pose.preview import show_face

BOARDS = ("plot", "disc", "circle")  # from the bottom of the viewport up
QUALITY_ITEMS = (
    ("PREVIEW", "Preview", "Small and quick, with Workbench"),
    ("FINAL", "Final", "With the scene's own engine, size and samples"),
)
_SET_ITEMS = (
    ("FACS", "FACS", "Action units"),
    ("FAP", "FAP", "MPEG-4 facial animation parameters"),
    ("VISEMES", "Visemes", "The 14 MPEG-4 mouth shapes of speech"),
    ("ARKIT", "ARKit", "The 52 shapes that game engines and capture apps expect"),
    ("SIZES", "Sizes", "Keys that resize the ears, nose, eyes and mouth"),
)
# A file stores an item's number, so it is made from the feature point's and never changes.
REGION_ITEMS = [
    (
        point,
        f"{label(point)} ({point})",
        "",
        int(point.split(".")[0]) * 100 + int(point.split(".")[1]),
    )
    for point in sorted(REGION_POINTS, key=label)
]


def sets_property(*options: str) -> Any:
    return EnumProperty(
        name="Keys",
        description="The kinds of shape key to make",
        items=_SET_ITEMS,
        default={name.upper() for name in DEFAULT_SETS},
        options={"ENUM_FLAG", *options},
    )


def number_property(name: str, description: str, limits: Any, **more: Any) -> Any:
    """One that takes no keyframes."""
    more = {"options": set(), "min": limits[0], "max": limits[1], **more}
    return FloatProperty(name=name, description=description, **more)


def _slider(name: str, description: str, low: float = 0.0, high: float = 1.0, **more: Any) -> Any:
    # Not animatable: it is the keys and bones that get keyframes, so a file plays without Mien.
    settings = {"update": show_face, "precision": 2, **more}
    return number_property(name, description, (low, high), **settings)


def _sided_slider(channel: str, twin: str, description: str) -> Any:
    def update(sliders: Any, context: Context) -> None:
        if (
            sliders.use_symmetry
            and not preview.is_paused()
            and getattr(sliders, twin) != getattr(sliders, channel)
        ):
            setattr(sliders, twin, getattr(sliders, channel))  # which shows the pose in its turn
        else:
            show_face(sliders, context)

    return _slider(channel, description, update=update)


def _all_sliders() -> dict[str, Any]:
    sliders = {name: _slider(name.title(), f"How much {name} shows") for name in EXPRESSIONS}
    for shape in SHAPES.values():
        for channel, twin in zip(shape.channels, shape.channels[::-1], strict=True):
            if shape.sided and not shape.recipe.get("opposed"):
                sliders[channel] = _sided_slider(channel, twin, shape.label)
            else:
                sliders[channel] = _slider(channel, shape.label)
    for channel, fap in FAPS.items():
        sliders[channel] = _slider(
            f"{fap.number} {fap.name.replace('_', ' ')}",
            f"Feature point {fap.point}, {fap.direction}, in units of {fap.unit}",
            *RANGES[channel],
            soft_min=0.0 if fap.one_way else -fap.full_scale,
            soft_max=fap.full_scale,
            precision=0,
        )
    for channel in (*HEAD, *GAZE):
        title = channel.partition("_")[2].title()
        description = "Degrees; positive is the character's left, or up"
        sliders[channel] = _slider(
            title, description, *RANGES[channel], soft_min=-40, soft_max=40, precision=1
        )
    return sliders


class MienSliders(PropertyGroup):
    use_constraints: BoolProperty(
        name="Constraints",
        description="Scale back action units that no real face could combine",
        default=True,
        options=set(),
        update=show_face,
    )
    use_symmetry: BoolProperty(
        name="Symmetry",
        description="Move an action unit's left and right sliders together",
        default=True,
        options=set(),
    )


MienSliders.__annotations__ |= _all_sliders()


def _region_setting(setting: str, name: str, description: str) -> Any:
    """Shows the chosen region's setting, which is stored with the rig."""

    def read(settings: Any) -> float:
        from ..rig import region_groups

        return getattr(region_groups.settings(settings.id_data)[settings.region], setting)

    def write(settings: Any, value: float) -> None:
        from ..rig import region_groups

        twin = TWIN.get(settings.region) if settings.use_symmetry else None
        changes = {point: {setting: value} for point in (settings.region, twin) if point}
        face = settings.id_data
        region_groups.store_settings(face, region_groups.settings(face, changes))

    low, high = LIMITS[setting]
    return FloatProperty(
        name=name, description=description, min=low, max=high, get=read, set=write, options=set()
    )


def _size_slider(key: str) -> Any:
    """Sets one size key on all of a character's meshes."""

    def read(settings: Any) -> float:
        from ..common.meshes import key_blocks

        return getattr(key_blocks(settings.id_data).get(key), "value", 0.0)

    def write(settings: Any, value: float) -> None:
        from ..character.character import Character
        from ..common.meshes import key_blocks

        for mesh in Character.from_object(settings.id_data, bpy.context.scene).meshes:
            if block := key_blocks(mesh).get(key):
                block.value = value

    name = key.removeprefix("size_").title()
    return FloatProperty(
        name=name,
        description="From smaller to larger",
        min=-1,
        max=1,
        get=read,
        set=write,
        options=set(),
    )


class MienKeyMeaning(PropertyGroup):
    """One row of the mapping list. Its `name` is the key's; the mapping itself is on the meshes."""

    def _read(self) -> str:
        from ...formats.key_mapping import meaning_text
        from ..character.character import Character

        return meaning_text(
            Character.from_object(self.id_data, bpy.context.scene).keys.get(self.name, {})
        )

    def _write(self, text: str) -> None:
        from ...formats.key_mapping import parse_meaning
        from ..character.character import Character
        from ..rig import mapping

        settings = self.id_data.mien_settings
        try:
            mapping.change(
                Character.from_object(self.id_data, bpy.context.scene),
                {self.name: parse_meaning(text)},
            )
            settings.mapping_error = ""
        except MienError as error:
            settings.mapping_error = str(error)

    meaning: StringProperty(
        name="Shows",
        description="Channels or an expression, such as AU12_L, or AU06 0.5, AU12; empty for none",
        get=_read,
        set=_write,
    )


class MienRigSettings(PropertyGroup):
    landmarks: StringProperty(
        name="Landmarks",
        description="Optional: Mien's JSON, or a JSON list of 68 vertex indices in iBUG order",
        subtype="FILE_PATH",
    )
    sets: sets_property()
    region: EnumProperty(
        name="Region",
        description="The feature point whose region to adjust",
        items=REGION_ITEMS,
        default="4.1",
        options=set(),
    )
    use_symmetry: BoolProperty(
        name="Both Sides",
        description="Change the other side's region too",
        default=True,
        options=set(),
    )
    half_distance: _region_setting(
        "half_distance",
        "Half Distance",
        "Where the weight is a half, in millimetres on a life-size head",
    )
    slope: _region_setting("slope", "Slope", "How steeply the weight falls there")
    strength: _region_setting("strength", "Strength", "Scales all motion in the region")
    meanings: CollectionProperty(type=MienKeyMeaning, description="Its own keys")
    meaning_index: IntProperty(name="Key", description="The chosen row", options=set())
    mapping_error: StringProperty(description="Why the last change was refused")
    report: StringProperty(description="What the last check found, a line each")


MienRigSettings.__annotations__ |= {key: _size_slider(key) for key in SIZE_KEYS}


def shown_boards(scene: Scene) -> list[str]:
    return [name for name in BOARDS if getattr(scene.mien, f"show_{name}")]


def _board(name: str, what: str) -> Any:
    def redraw(settings: Any, context: Context) -> None:
        if (view := context.space_data) and view.type == "VIEW_3D":
            view.show_gizmo = True
            context.area.tag_redraw()

    description = f"Show in the viewport {what}"
    return BoolProperty(name=name, description=description, options=set(), update=redraw)


class MienSceneSettings(PropertyGroup):
    source: EnumProperty(
        name="Source",
        description="Where the script is",
        items=(("TEXT", "Text", "A text in this file"), ("FILE", "File", "A file on disk")),
        options=set(),
    )
    text: PointerProperty(name="Script", description="A text of FML or EVA script", type=Text)
    filepath: StringProperty(name="Script", description="An FML or EVA file", subtype="FILE_PATH")
    action: StringProperty(name="Action", description="The action's name; the script's if empty")
    quality: EnumProperty(
        name="Quality", description="How to render", items=QUALITY_ITEMS, options=set()
    )
    report: StringProperty(description="What the last check of the script found, a line each")
    show_disc: _board("Mood Disc", "a disc of valence and arousal to drag")
    show_circle: _board("Wiggins Circle", "a circle of affiliation and dominance to drag")
    show_plot: _board("Mood Plot", "pleasure, arousal and dominance over the shot")


def attach() -> None:
    Object.mien_sliders = PointerProperty(type=MienSliders)
    Object.mien_settings = PointerProperty(type=MienRigSettings)
    Scene.mien = PointerProperty(type=MienSceneSettings)


def detach() -> None:
    del Object.mien_sliders, Object.mien_settings, Scene.mien


CLASSES = (MienSliders, MienKeyMeaning, MienRigSettings, MienSceneSettings)
