"""The settings that Mien keeps on objects and scenes, each behind a typed accessor.

An accessor registers the groups on first use, so that the API and the command line see what the
sidebar has stored. The interface registers them with its callbacks instead.
"""

import atexit
from collections.abc import Mapping
from typing import Generic, TypeVar

import bpy
from bpy.props import PointerProperty
from bpy.types import ID, Object, Scene, WindowManager

from ... import migrations
from ..common.registration import Callbacks, register_class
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
        if not hasattr(owner, self.name):
            _register_for_scripts()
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
    unregister()
    for cls in CLASSES:
        register_class(cls, callbacks.get(cls))
    for accessor in _ACCESSORS:
        setattr(accessor.owner_type, accessor.name, PointerProperty(type=accessor.group))


def unregister() -> None:
    atexit.unregister(unregister)
    if "bl_rna" in vars(MienCharacter):
        for accessor in _ACCESSORS:
            delattr(accessor.owner_type, accessor.name)
        for cls in reversed(CLASSES):
            bpy.utils.unregister_class(cls)


def _register_for_scripts() -> None:
    # As Python exits, the bpy 4.2 wheel crashes if any property has had a callback, and the
    # 4.5 wheel hangs if a class is still registered.
    register({})
    if not bpy.app.binary_path:
        atexit.register(unregister)
