"""The settings that Mien keeps on objects and scenes, each behind a typed accessor.

The interface registers the groups with its callbacks. The API and the command line work inside
`registered()`, so that they see what the sidebar has stored whether or not the add-on is enabled.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Generic, TypeVar

import bpy
from bpy.props import PointerProperty
from bpy.types import ID, Object, Scene, WindowManager

from ... import migrations
from ..common.props import Callbacks, register_class
from .base import Settings
from .character import MienCharacter, MienCue, MienMood
from .live import MienLive, MienNetwork
from .rig import MienKeyMeaning, MienRigSettings
from .scene import MienSceneSettings
from .sliders import MienSliders
from .speech import MienSpeech

_Owner = TypeVar("_Owner", bound=ID)
_Group = TypeVar("_Group", bound=Settings)


class Accessor(Generic[_Owner, _Group]):
    """Called with an object or a scene, it returns one of its groups."""

    def __init__(self, owner_type: type[_Owner], name: str, group: type[_Group]) -> None:
        self.owner_type, self.name, self.group = owner_type, name, group

    def __call__(self, owner: _Owner) -> _Group:
        if owner.override_library and owner.override_library.reference:
            # Blender keeps an override's changes only to a group that the linked object has too.
            getattr(owner.override_library.reference, self.name)
        group: _Group = getattr(owner, self.name)
        migrations.SETTINGS.require_supported(group.version, f"'{owner.name}'")
        return group


character_settings = Accessor(Object, "mien_character", MienCharacter)
rig_settings = Accessor(Object, "mien_settings", MienRigSettings)
slider_settings = Accessor(Object, "mien_sliders", MienSliders)
speech_settings = Accessor(Object, "mien_speech", MienSpeech)
live_settings = Accessor(Scene, "mien_live", MienLive)
scene_settings = Accessor(Scene, "mien", MienSceneSettings)
network_settings = Accessor(WindowManager, "mien_network", MienNetwork)

OBJECT_ACCESSORS = (character_settings, rig_settings, slider_settings, speech_settings)
_ACCESSORS = (*OBJECT_ACCESSORS, live_settings, scene_settings, network_settings)
CLASSES = (MienCue, MienMood, MienKeyMeaning, *(accessor.group for accessor in _ACCESSORS))


def register(callbacks: Mapping[type, Callbacks]) -> None:
    for cls in CLASSES:
        register_class(cls, callbacks.get(cls))
    for accessor in _ACCESSORS:
        pointer = PointerProperty(type=accessor.group, override={"LIBRARY_OVERRIDABLE"})
        setattr(accessor.owner_type, accessor.name, pointer)


def unregister() -> None:
    for accessor in _ACCESSORS:
        delattr(accessor.owner_type, accessor.name)
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)


@contextmanager
def registered() -> Iterator[None]:
    """Make the settings readable for the length of a block, if the add-on has not done so."""
    if is_registered():
        yield
        return
    # As Python exits, the bpy 4.2 wheel crashes if any property has had a callback, and the
    # 4.5 wheel hangs if a class is still registered. So neither is allowed here.
    register({})
    try:
        yield
    finally:
        unregister()


def is_registered() -> bool:
    return hasattr(character_settings.owner_type, character_settings.name)
