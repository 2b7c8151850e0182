"""Each character's number, which says whose a marker or a sound strip is."""

from bpy.types import Object, Scene

from ..common import stored


def number_of(scene: Scene, face: Object) -> int:
    """Return a character's number, or the first free one. Of two copies, the first keeps it."""
    numbered = filter(stored.CHARACTER_NUMBER.is_on, scene.objects)
    holders = {
        stored.CHARACTER_NUMBER.load(obj)["number"]: obj
        for obj in sorted(numbered, key=lambda obj: obj.name, reverse=True)
    }
    free = min(set(range(1, len(holders) + 2)) - holders.keys())
    return next((number for number, obj in holders.items() if obj == face), free)


def claim_number(scene: Scene, face: Object) -> int:
    stored.CHARACTER_NUMBER.save(face, {"number": (number := number_of(scene, face))})
    return number
