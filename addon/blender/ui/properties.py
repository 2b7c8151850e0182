"""What the sidebar stores: a character's sliders and rig settings, and the scene's script."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty, StringProperty
from bpy.types import Context, Object, PropertyGroup, Scene, Text

from ...behaviour.mixer import mix_poses
from ...face.channels import GAZE, HEAD, RANGES, scaled
from ...face.clip import Clip
from ...face.faps import FAPS
from ...face.feature_points import COMPONENTS, FEATURE_POINTS
from ...face.presets import EXPRESSIONS
from ...face.units import SHAPES
from ...rigging.regions import FACTOR_RANGE, regions
from .. import posing
from ..character import Character

SLIDERS = [*EXPRESSIONS, *RANGES]
REGION_COMPONENTS = [
    name for name in COMPONENTS if any(FEATURE_POINTS[at].component == name for at in regions())
]
QUALITY_ITEMS = (
    ("PREVIEW", "Preview", "Small and quick, with Workbench"),
    ("FINAL", "Final", "With the scene's own engine, size and samples"),
)
SET_ITEMS = (
    ("FACS", "FACS", "Action units"),
    ("FAP", "FAP", "MPEG-4 facial animation parameters"),
    ("VISEMES", "Visemes", "The 14 MPEG-4 mouth shapes of speech"),
)
ALL_SETS = {item[0] for item in SET_ITEMS}


def slider_clip(sliders: Any) -> Clip:
    poses = [scaled(pose, getattr(sliders, name)) for name, pose in EXPRESSIONS.items()]
    poses.append({name: value for name in RANGES if (value := getattr(sliders, name))})
    return mix_poses(poses, sliders.use_constraints)


def reset(sliders: Any) -> None:
    for name in SLIDERS:
        sliders.property_unset(name)


def _show(sliders: Any, context: Context) -> None:
    if character := Character.around(sliders.id_data, context.scene):
        posing.show(character, slider_clip(sliders))


def _slider(name: str, description: str, low: float = 0.0, high: float = 1.0, **more: Any) -> Any:
    # Not animatable: it is the keys and bones that get keyframes, so a file plays without Mien.
    settings = {"update": _show, "options": set(), "precision": 2, **more}
    return FloatProperty(name=name, description=description, min=low, max=high, **settings)


def _sided_slider(channel: str, twin: str, description: str) -> Any:
    def update(sliders: Any, context: Context) -> None:
        if sliders.use_symmetry and getattr(sliders, twin) != getattr(sliders, channel):
            setattr(sliders, twin, getattr(sliders, channel))  # which shows the pose in its turn
        else:
            _show(sliders, context)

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
        label = channel.partition("_")[2].title()
        description = "Degrees; positive is the character's left, or up"
        sliders[channel] = _slider(
            label, description, *RANGES[channel], soft_min=-40, soft_max=40, precision=1
        )
    return sliders


class MienSliders(PropertyGroup):
    use_constraints: BoolProperty(
        name="Constraints",
        description="Scale back action units that no real face could combine",
        default=True,
        options=set(),
        update=_show,
    )
    use_symmetry: BoolProperty(
        name="Symmetry",
        description="Move an action unit's left and right sliders together",
        default=True,
        options=set(),
    )


MienSliders.__annotations__ |= _all_sliders()


def _region_factor(name: str, description: str) -> Any:
    low, high = FACTOR_RANGE
    return FloatProperty(
        name=name, description=description, default=1.0, min=low, max=high, options=set()
    )


class MienRigSettings(PropertyGroup):
    landmarks: StringProperty(
        name="Landmarks",
        description="Mien's JSON, or a JSON list of 68 vertex indices in iBUG order",
        subtype="FILE_PATH",
    )
    sets: EnumProperty(name="Keys", items=SET_ITEMS, default=ALL_SETS, options={"ENUM_FLAG"})


for _component in REGION_COMPONENTS:
    MienRigSettings.__annotations__ |= {
        f"size_{_component}": _region_factor(
            "Size", "Scales the FAP regions' half-weight distance"
        ),
        f"slope_{_component}": _region_factor("Slope", "Scales how steeply the FAP regions end"),
    }


class MienSceneSettings(PropertyGroup):
    source: EnumProperty(
        name="Source",
        items=(("TEXT", "Text", "A text in this file"), ("FILE", "File", "A file on disk")),
        options=set(),
    )
    text: PointerProperty(name="Script", type=Text)
    filepath: StringProperty(name="Script", subtype="FILE_PATH")
    action: StringProperty(name="Action", description="The action's name; the script's if empty")
    quality: EnumProperty(name="Quality", items=QUALITY_ITEMS, options=set())


def attach() -> None:
    Object.mien_sliders = PointerProperty(type=MienSliders)
    Object.mien_settings = PointerProperty(type=MienRigSettings)
    Scene.mien = PointerProperty(type=MienSceneSettings)


def detach() -> None:
    del Object.mien_sliders, Object.mien_settings, Scene.mien


CLASSES = (MienSliders, MienRigSettings, MienSceneSettings)
