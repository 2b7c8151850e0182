"""Every key of the chosen sets, for one head."""

from collections.abc import Iterable, Iterator, Mapping

from ..errors import MienError, unknown
from ..face.faps import KEYED_FAPS
from ..face.units import ACTION_UNITS, VISEMES
from ..maths import Floats
from .fap_shapes import fap_shapes
from .head import Head
from .muscle_shapes import muscle_shapes
from .regions import Region

SETS = {
    "facs": [channel for unit in ACTION_UNITS.values() for channel in unit.channels],
    "visemes": list(VISEMES),
    "fap": [fap.key for fap in KEYED_FAPS],
}


def chosen_sets(names: Iterable[str]) -> list[str]:
    wanted = {name.strip().lower() for name in names} - {""}
    for name in wanted - SETS.keys():
        raise MienError(unknown("set", name, SETS))
    if not wanted:
        raise MienError(f"choose at least one set of keys: {', '.join(SETS)}")
    return [name for name in SETS if name in wanted]


def generate(
    head: Head, sets: list[str], regions: Mapping[str, Region]
) -> Iterator[tuple[str, Floats]]:
    """Each key's name, and its offsets of `head.points` in face space."""
    if "facs" in sets:
        yield from muscle_shapes(head, ACTION_UNITS.values())
    if "visemes" in sets:
        yield from muscle_shapes(head, VISEMES.values())
    if "fap" in sets:
        yield from fap_shapes(head, regions)
