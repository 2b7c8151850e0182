"""One clip of a character's keys, bones and objects, in a form that any exporter can write."""

from dataclasses import dataclass

from ..maths import Floats
from .clip import Tracks


@dataclass(frozen=True)
class Motion:
    """Weights are by object and then by key. A 4 x 4 matrix at each time takes a bone or an object
    from its rest to its pose, in the bone's own axes or in Blender's."""

    times: Floats
    weights: dict[str, Tracks]
    bones: dict[str, Floats]
    objects: dict[str, Floats]
    name: str = ""
