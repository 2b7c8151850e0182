"""Parts a face's lips, and gives them a lining, teeth and a tongue."""

import numpy as np
from bmesh.types import BMLoop

from ...maths import Floats, Ints, lengths
from ...rigging.anatomy.part_roles import HEAD
from ...rigging.completion.mouth import NEAR_LIPS, Mouth, above
from ...rigging.completion.skin import Part
from ...rigging.completion.slit import Slit
from . import part_groups
from .added_materials import AddedMaterials
from .mesh_cutting import Cutter

_NEAR_LINE, _REACH, _PUT_AWAY = 5.0, 95.0, 0.05  # The last is the old lining's new size.
Lips = list[list[BMLoop]]  # These are the open edges of the upper lip, and of the lower.


def inscribe(cutter: Cutter, line: Floats) -> Ints:
    """Run edges along a line, and return those of their vertices that show from the front."""
    near = _near(cutter, line, _NEAR_LINE)
    added = np.array(cutter.inscribe(near, lambda at: above(line, cutter.places[at]))[0], int)
    x, y, _ = cutter.places[added].T
    return added[np.abs(y - np.interp(x, *line[:, :2].T)) < 2 * _NEAR_LINE]


def cut_mouth(cutter: Cutter, mouth: Mouth, parts: list[Part], looks: AddedMaterials) -> list[Ints]:
    """Open the mouth, and return the vertices of the upper and the lower lip's edge."""
    lips = _new_lips(cutter, mouth, looks) if isinstance(mouth, Slit) else _lips(cutter, mouth)
    rims = [np.unique([cutter.ends(loop) for loop in own]).astype(int) for own in lips]
    if rim := np.union1d(*rims).tolist():
        sides = np.isin(rim, rims[0]) * 1.0 - np.isin(rim, rims[1])
        rows = [cutter.add(loop, rim) for loop in mouth.lining(cutter.places[rim], sides)]
        throat = cutter.add(mouth.throat[None], rim[:1]).repeat(len(rim))
        ways = dict(zip(rim, np.transpose([*rows, throat]).tolist(), strict=True))
        of_lips = {*rim, *rows[0].tolist()}
        for face in cutter.strips([*lips[0], *lips[1]], ways):
            if not of_lips.issuperset(map(cutter.number, face.loops)):
                cutter.paint(face, looks.slot("Mouth"))
    like = cutter.loop_at(cutter.nearest(mouth.line[len(mouth.line) // 2] + [0, 0, _NEAR_LINE]))
    for part in parts:
        looks.add(cutter, part, like)
    return rims


def _lips(cutter: Cutter, mouth: Mouth) -> Lips:
    near = _near(cutter, mouth.line, NEAR_LIPS)
    if mouth.ending in ("seal", "bite"):
        pairs = cutter.cut(near, lambda at: above(mouth.line, cutter.places[at]))
        return [[pair[side] for pair in pairs] for side in (0, 1)]
    loops = cutter.open_loops(near) if mouth.ending == "hole" else []
    if mouth.ending == "bag":
        bag = np.intersect1d(cutter.skin, np.flatnonzero(cutter.marks[:, 0] > 0))
        pairs = cutter.cut(bag, lambda at: cutter.marks[at, 0])
        loops = [lip for _, lip in pairs]
        bag = np.union1d(bag, [end for inner, _ in pairs for end in cutter.ends(inner)]).astype(int)
        put_away(cutter, bag, mouth.behind_throat)
    sides = [cutter.marks[[*cutter.ends(loop)], 1].sum() > 0 for loop in loops]
    return [[loop for loop, own in zip(loops, sides, strict=True) if own == up] for up in (1, 0)]


def _new_lips(cutter: Cutter, slit: Slit, looks: AddedMaterials) -> Lips:
    """Cut out a band along the lips' line, with all behind it, and stitch in their edges."""
    inscribe(cutter, slit.line)
    near = cutter.skin[lengths(cutter.places[cutter.skin] - slit.line.mean(axis=0)) < _REACH]
    pairs, inside = cutter.cut_out(near, lambda at: slit.outside(cutter.places[at]))
    put_away(cutter, inside, slit.behind_throat)
    if not (loops := [lip for lip, _ in pairs]):
        return [[], []]
    ends = np.array([cutter.ends(loop) for loop in loops])
    places = cutter.places[rim := np.unique(ends)]
    is_upper = slit.is_upper(cutter.places[ends])
    sides = np.isin(rim, ends[is_upper]) * 1.0 - np.isin(rim, ends[~is_upper])
    edge = cutter.add_row(slit.edge(places, sides), rim)
    ways = dict(zip(rim.tolist(), edge[:, None].tolist(), strict=True))
    both = np.append(rim, edge)
    uvs = looks.lip_uvs(slit.close_up.uvs(cutter.places[both, ::2]))
    painted, lips = dict(zip(both.tolist(), uvs, strict=True)), list[list[BMLoop]]([[], []])
    for loop, is_above in zip(loops, is_upper, strict=True):
        for face in cutter.strips([loop], ways):
            cutter.paint(face, looks.slot("Eyes"), painted)
            lips[not is_above] += [
                own for own in face.loops if np.isin(cutter.ends(own), edge).all()
            ]
    return lips


def put_away(cutter: Cutter, vertices: Ints, place: Floats) -> None:
    """Shrink vertices to a place out of sight, since deleting them would renumber others."""
    cutter.move(vertices, place + _PUT_AWAY * (cutter.places[vertices] - place))
    cutter.hide(vertices)
    cutter.weigh(part_groups.group_of(HEAD), vertices, 1.0)


def _near(cutter: Cutter, line: Floats, reach: float) -> Ints:
    return (skin := cutter.skin)[np.abs(above(line, cutter.places[skin])) < reach]
