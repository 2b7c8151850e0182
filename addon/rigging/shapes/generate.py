"""Every key of the chosen sets, for one head."""

from collections.abc import Iterable, Iterator

from ...errors import MienError, unknown
from ...maths import Floats
from ...model.faps import KEYED_FAPS
from ...model.units import ACTION_UNITS, ARKIT, VISEMES
from ..anatomy.head import Head
from ..anatomy.part_roles import HEAD
from ..choices import SIZE_KEYS
from .fap_shapes import fap_shapes
from .influence import Influence
from .muscle_shapes import MuscleShapes
from .proportions import proportion_shapes

_MUSCLE_SETS = {"facs": ACTION_UNITS, "visemes": VISEMES, "arkit": ARKIT}
SETS = {
    **{
        name: [channel for shape in shapes.values() for channel in shape.channels]
        for name, shapes in _MUSCLE_SETS.items()
    },
    "fap": [fap.key for fap in KEYED_FAPS],
    "sizes": SIZE_KEYS,
}


def chosen_sets(names: Iterable[str]) -> list[str]:
    wanted = {name.strip().lower() for name in names} - {""}
    for name in wanted - SETS.keys():
        raise MienError(unknown("set", name, SETS))
    if not wanted:
        raise MienError(f"choose at least one set of keys: {', '.join(SETS)}")
    return [name for name in SETS if name in wanted]


def generate(head: Head, sets: list[str], influence: Influence) -> Iterator[tuple[str, Floats]]:
    """Yield each key's name, and its offsets of `head.points` in face space."""
    for name, offsets in _shapes(head, sets, influence):
        offsets[head.roles == HEAD] = 0.0
        yield name, offsets


def _shapes(head: Head, sets: list[str], influence: Influence) -> Iterator[tuple[str, Floats]]:
    shapes = [shape for name in sets for shape in _MUSCLE_SETS.get(name, {}).values()]
    if shapes:
        yield from MuscleShapes(head, influence.emphasis()).made(shapes)
    if "fap" in sets:
        yield from fap_shapes(head, influence)
    if "sizes" in sets:
        yield from proportion_shapes(head)
