"""Adopting a character's own keys, with the user's mapping for names that Mien does not know."""

from bpy.types import Object, Scene

from ...errors import MienError, Warn
from ...model.key_names import KeyMap
from ..character import generated_keys, key_discovery
from ..character.character import Character
from ..character.empty_keys import empty_keys
from ..common.access import current_scene
from . import control_rig, following_keys


def with_keys(scene: Scene, obj: Object | None) -> Character:
    """Return the character of `obj` or of the scene, as long as its head has keys of any name."""
    possible = [obj] if obj else list(filter(key_discovery.key_names, scene.objects))
    for character in (Character.from_object(one, scene) for one in possible):
        if character.keyed:
            return character
    raise MienError("there are no shape keys on the head to adopt; rig it instead")


def users_key_names(mesh: Object) -> list[str]:
    made = generated_keys.generated_names(mesh)
    return [name for name in key_discovery.key_names(mesh) if name not in made]


def own_meanings(objects: list[Object]) -> KeyMap:
    """Return what the user's keys on these meshes are known to show, or have been said to."""
    known: KeyMap = {}
    for mesh in objects:
        known |= key_discovery.known_keys(mesh, users_key_names(mesh))
        known |= key_discovery.stored_mapping(mesh)
    return known


def change(character: Character, mapping: KeyMap) -> None:
    """Add to the stored mapping. A key mapped to nothing is one that Mien leaves alone."""
    character.require_editable()
    for mesh in character.keyed:
        if changes := {
            name: mapping[name] for name in key_discovery.key_names(mesh) if name in mapping
        }:
            key_discovery.store_mapping(mesh, key_discovery.stored_mapping(mesh) | changes)
    control_rig.refresh(current_scene(), character.face)


def adopt(scene: Scene, obj: Object | None, mapping: KeyMap, warn: Warn) -> Character:
    character = with_keys(scene, obj)
    names = {name for mesh in character.keyed for name in key_discovery.key_names(mesh)}
    known = own_meanings(character.keyed)
    meanings = {name: pose for name, pose in (known | mapping).items() if name in names}
    meant = [name for name, pose in meanings.items() if pose]
    empty = sorted(empty_keys(character.keyed, meant), key=meant.index)
    if len(empty) == len(meant):
        raise MienError(
            "no key that moves the head has a name that Mien knows; map them, or rig it"
        )
    if absent := sorted(mapping.keys() - names):
        warn(f"the mapping names keys that the head lacks: {', '.join(absent)}")
    if empty:
        warn(f"these keys move nothing, and are left out: {', '.join(empty)}")
    change(character, meanings | {name: {} for name in empty})
    return following_keys.renew(Character.from_object(character.face, scene), warn)
