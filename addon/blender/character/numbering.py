"""Each character's number, which says whose a marker or a sound strip is."""

from bpy.types import Object, Scene

from ..common import stored

OWNER = r"(?: *#(\d{1,3})(?: +(.*?))?)?"  # A marker's name ends with what `owner_tag` gives.


def number_of(scene: Scene, face: Object) -> int:
    """Return a character's number, or the first free one. Of two copies, the first keeps it."""
    numbered = filter(stored.CHARACTER_NUMBER.is_on, scene.objects)
    holders = {
        stored.CHARACTER_NUMBER.load(obj)["number"]: obj
        for obj in sorted(numbered, key=lambda obj: obj.name, reverse=True)
    }
    overrides = _override_numbers(scene)
    holders = {number: obj for number, obj in holders.items() if obj not in overrides}
    holders |= {number: obj for obj, number in overrides.items()}
    free = min(set(range(1, len(holders) + 2)) - holders.keys())
    return next((number for number, obj in holders.items() if obj == face), free)


def _override_numbers(scene: Scene) -> dict[Object, int]:
    named = stored.OVERRIDE_NUMBERS.load(scene).get("numbers", {})
    return {scene.objects[name]: number for name, number in named.items() if name in scene.objects}


def claim_number(scene: Scene, face: Object) -> int:
    number = number_of(scene, face)
    if face.override_library:  # Blender drops a property that is added to an override.
        numbers = {obj.name: own for obj, own in _override_numbers(scene).items()}
        stored.OVERRIDE_NUMBERS.save(scene, {"numbers": numbers | {face.name: number}})
    else:
        stored.CHARACTER_NUMBER.save(face, {"number": number})
    return number


def owner_name(scene: Scene, face: Object) -> str:
    """Return the name for a character's markers. One that is alone or has no controls has none."""
    from .character import Character  # This is too slow to load as Blender starts.

    characters = Character.all_in(scene)
    own = next((own for own in characters if own.face == face and own.controls), None)
    return own.name if own and len(characters) > 1 else ""


def owner_tag(number: int, name: str) -> str:
    return f" #{number} {name}".rstrip() if name or number != 1 else ""
