"""Connects the Rig panel's fields to the rig data that they show."""

from typing import Any

from bpy.types import Object, PropertyGroup

from ....errors import MienError
from ....model.feature_points import TWIN
from ....rigging.choices import LIMITS, SIZE_KEYS
from ...common.access import current_scene, of_class
from ...settings import rig_settings
from ...settings.rig import MienKeyMeaning, MienRigSettings
from .. import lazy


def _owner(group: PropertyGroup) -> Object:
    return of_class(group.id_data, Object)


def _character(group: PropertyGroup) -> "lazy.Character":
    return lazy.Character.from_object(_owner(group), current_scene())


def _region_field(setting: str) -> dict[str, Any]:
    def read(settings: MienRigSettings) -> float:
        return getattr(lazy.region_groups.settings(_owner(settings))[settings.region], setting)

    def write(settings: MienRigSettings, value: float) -> None:
        twin = TWIN.get(settings.region) if settings.use_symmetry else None
        changes = {point: {setting: value} for point in (settings.region, twin) if point}
        face = _owner(settings)
        lazy.region_groups.store_settings(face, lazy.region_groups.settings(face, changes))

    return {"get": read, "set": write}


def _size_field(key: str) -> dict[str, Any]:
    """Make one slider set a size key on all of a character's meshes."""

    def read(settings: MienRigSettings) -> float:
        return getattr(lazy.key_blocks(_owner(settings)).get(key), "value", 0.0)

    def write(settings: MienRigSettings, value: float) -> None:
        for mesh in _character(settings).keyed:
            if block := lazy.key_blocks(mesh).get(key):
                block.value = value

    return {"get": read, "set": write}


def _read_meaning(row: MienKeyMeaning) -> str:
    return lazy.meaning_text(_character(row).keys.get(row.name, {}))


def _write_meaning(row: MienKeyMeaning, text: str) -> None:
    settings = rig_settings(_owner(row))
    try:
        lazy.mapping.change(_character(row), {row.name: lazy.parse_meaning(text)})
        settings.mapping_error, row.confidence = "", 0.0
    except MienError as error:
        settings.mapping_error = str(error)


def _meanings(row: Any, context: Any, text: str) -> list[tuple[str, str]]:
    named = {
        name: unit.label for unit in lazy.SHAPES.values() for name in (unit.name, *unit.channels)
    }
    return [*named.items(), *((name, "expression") for name in lazy.EXPRESSIONS)]


CALLBACKS = {
    MienRigSettings: {
        **{setting: _region_field(setting) for setting in LIMITS},
        **{key: _size_field(key) for key in SIZE_KEYS},
    },
    MienKeyMeaning: {"meaning": {"get": _read_meaning, "set": _write_meaning, "search": _meanings}},
}
