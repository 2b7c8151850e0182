"""The end of a marker's name, such as `#2 Anna`, which says whose the marker is."""

from bpy.types import Object, Scene

from ..character import identity

PATTERN = r"(?: *#(\d{1,3})(?: +(.*?))?)?"


def owner(scene: Scene, face: Object) -> tuple[int, str]:
    """Return the character's number, and its name if there are others to tell it from."""
    from ..character.character import Character  # This is too slow to load as Blender starts.

    is_alone = len(Character.all_in(scene)) < 2
    name = "" if is_alone else Character.from_object(face, scene).name
    return identity.claim(scene, face).number, name


def tag(number: int, name: str) -> str:
    return f" #{number} {name}".rstrip() if name or number != 1 else ""
