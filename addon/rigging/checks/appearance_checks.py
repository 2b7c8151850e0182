"""Measures faults that leave every opening shut and no face turned over, and still look wrong."""

import numpy as np

from ...maths import Floats, lengths, normalised
from ...model import point_names as fp
from ..anatomy.head import Head
from ..anatomy.openings import Opening
from ..geometry.surface import Surface

_COLUMNS, _ROWS = 24, 6
_MIN_FEATURE = 3.0  # An eye or a lip that is fewer millimetres tall is not judged.


def lid_roughness(head: Head, offsets: Floats) -> float | None:
    """Return by how many degrees the shut lids' shading strays from one even sweep across them."""
    moves = offsets[head.placement.is_skin]
    has_lids = not head.is_stuck_on("eye")
    openings = [lids for lids in head.lids.values() if has_lids and lids.height > _MIN_FEATURE]
    return max((roughness(head.skin, moves, lids) for lids in openings), default=None)


def roughness(at_rest: Surface, offsets: Floats, lids: Opening) -> float:
    is_near = (lengths(at_rest.points - lids.middle) < 2 * lids.width)[at_rest.triangles].any(
        axis=1
    )
    skin = Surface(at_rest.points + offsets, at_rest.triangles[is_near])
    along = np.linspace(0.2, 0.8, _COLUMNS)
    x = np.interp(along, [0, 1], lids.corners[:, 0])
    line = np.maximum(*(own.sample(skin.points, x)[:, 2] for own in (lids.upper, lids.lower)))
    z = np.polyval(np.polyfit(along, line, 2), along) + 1.5
    z = z + np.linspace(0, 0.5 * lids.height, _ROWS)[:, None]
    origins = np.column_stack([np.tile(x, _ROWS), np.full(z.size, -300.0), z.ravel()])
    triangles, places = skin.bvh.cast_back(origins)
    normals = normalised(skin.bvh.anchors_on(triangles, places).sample(skin.normals))
    across = normals.reshape(_ROWS, _COLUMNS, 3).swapaxes(0, 1).reshape(_COLUMNS, -1)
    sweep = np.vander(along, 4)
    strays = across - sweep @ np.linalg.lstsq(sweep, across, rcond=None)[0]
    return float(np.degrees(np.quantile(np.linalg.norm(strays.reshape(-1, 3), axis=1), 0.9)))


def upper_lip_share(head: Head, offsets: Floats) -> float | None:
    """Return how much of the upper lip's height still shows in the middle."""
    marks = [
        head.fit.landmarks[name]
        for name in (fp.UPPER_LIP_OUTER, fp.UPPER_LIP_INNER, fp.LOWER_LIP_INNER)
    ]
    rest = head.skin.points[marks, 2]
    before, after = (
        z[0] - z[1:].max() for z in (rest, rest + offsets[head.placement.is_skin][marks, 2])
    )
    return float(after / before) if before > _MIN_FEATURE and not head.style.is_drawn else None
