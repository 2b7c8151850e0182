"""Each character's number, which says whose a marker or a sound strip is."""

from bpy.types import Object, Scene

_NUMBER = "mien_number"


def number_of(scene: Scene, face: Object) -> int:
    """A character's own number, or else the first free one. Of two copies, the first keeps it."""
    holders = {
        obj[_NUMBER]: obj
        for obj in sorted(scene.objects, key=lambda obj: obj.name, reverse=True)
        if isinstance(obj.get(_NUMBER), int)
    }
    free = min(set(range(1, len(holders) + 2)) - holders.keys())
    return next((number for number, obj in holders.items() if obj == face), free)


def claim_number(scene: Scene, face: Object) -> int:
    face[_NUMBER] = number_of(scene, face)
    return face[_NUMBER]
