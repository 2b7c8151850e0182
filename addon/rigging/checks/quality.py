"""Measures what an animator would wince at, on any head and any keys. Lengths are in face space."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ...maths import Floats, Ints, lengths, normalised
from ...model import point_names as fp
from ...model.channels import Pose
from ...model.feature_points import RIGHT_OF
from ...model.presets import EXPRESSIONS
from ...model.units import SHAPES
from ..anatomy.cutouts import Cutout
from ..anatomy.head import Head
from ..anatomy.openings import Opening
from ..geometry.bvh import Anchors, SurfaceBVH
from ..geometry.surface import Surface
from .appearance_checks import lid_roughness, upper_lip_share
from .findings import Finding
from .pictures import Pictures

_MAX_GAP, _MAX_ASYMMETRY = 0.5, 0.25
_MAX_ROUGHNESS, _MIN_UPPER_LIP = 4.5, 0.5
_MAX_CUT_ROUGHNESS = 10.0  # A lid that was cut into a coarse face has that face's facets.
_TWIN_GAP, _LOPSIDED = 0.2, 1.5
_SMALL_SHAPE = 10.0  # In a shape that moves its points less, a difference counts as if they did.
_DRAWN_LINE = 0.2  # A drawn eye is shut when it is no taller than this share of its open height.
# These lie clear of the openings, where a mirrored place might land on the other lip or lid.
_SYMMETRY_POINTS = (
    fp.LEFT_CHIN_CORNER,
    fp.LEFT_JAW_CORNER,
    fp.LEFT_UNDER_EYE,
    fp.LEFT_OVER_EYE,
    fp.LEFT_BROW_INNER,
    fp.LEFT_BROW_MIDDLE,
    fp.LEFT_BROW_OUTER,
    fp.LEFT_CHEEK,
    fp.LEFT_CHEEKBONE,
    fp.LEFT_MOUTH_CORNER,
    fp.LEFT_UPPER_LIP,
    fp.LEFT_LOWER_LIP,
    fp.LEFT_NOSTRIL,
)
_STRETCHING = ("viseme_aa", "viseme_O", "viseme_PP", "joy", "anger")
_ASIDE = 25.0  # These are degrees.
_MIN_VISIBLE_COUNT, _MIN_VISIBLE_AREA = 3, 6  # Fewer vertices or square millimetres do not show.


def inspect(
    head: Head,
    pictures: Pictures,
    offsets_of: Callable[[Pose], Floats | None],
    channels: Iterable[str],
) -> list[Finding]:
    """Run the checks.

    `offsets_of` gives a pose's offsets of `head.points`, or None if it can't show.
    """
    showing: dict[str, int] = {}
    flipped: dict[str, int] = {}
    at_landmarks: dict[str, Floats] = {}
    eyes = [(head.lids[side], ball.vertices) for side, ball in head.eyeballs.items()]
    behind = [(head.lips, _teeth(head)), *eyes]
    hidden = [_Hidden(head, opening, vertices) for opening, vertices in behind if vertices.size]
    left = [head.fit.landmarks[name] for name in _SYMMETRY_POINTS]
    right = _mirror_images(head, left)
    for channel in channels:
        if (offsets := offsets_of({channel: 1.0})) is not None:
            skin = offsets[head.placement.is_skin]
            if hidden:
                showing[channel] = sum(part.showing(offsets) for part in hidden)
            flipped[channel] = _flipped(head, skin)
            at_landmarks[channel] = np.stack([skin[left], right.sample(skin)], axis=1)
    mouth, blink = [(head.lips, head.mouth.vertices)], offsets_of({"AU45_L": 1.0, "AU45_R": 1.0})
    posed = {name: offsets_of(EXPRESSIONS.get(name, {name: 1.0})) for name in _STRETCHING}
    return [
        _with_paint(_gap("lid gap", head, eyes, blink, "a blink"), head, pictures, blink),
        pictures.gaze(*(offsets_of({"gaze_yaw": yaw}) for yaw in (_ASIDE, -_ASIDE))),
        pictures.mouth_opening(offsets_of({"viseme_aa": 1.0})),
        _gap("lip seal", head, mouth, offsets_of({"viseme_PP": 1.0}), "viseme_PP"),
        _lid_shape(head, blink),
        _smile(head, offsets_of({"AU12_L": 1.0, "AU12_R": 1.0})),
        pictures.smearing({name: own for name, own in posed.items() if own is not None}),
        _count(
            "showing through",
            showing,
            "eyeball or tooth vertices outside the skin",
            _MIN_VISIBLE_COUNT,
        ),
        _count("flipped faces", flipped, "square millimetres turned over", _MIN_VISIBLE_AREA),
        Finding("symmetry", None, None, "its sides differ at rest")
        if head.style.is_flat or np.quantile(right.gaps, 0.8) > _LOPSIDED
        else _symmetry(at_landmarks),
    ]


def _gap(
    check: str,
    head: Head,
    openings: Sequence[tuple[Opening, Ints]],
    offsets: Floats | None,
    pose: str,
) -> Finding:
    if offsets is None:
        return Finding(check, False, None, f"the character cannot show {pose}")
    kind = "eye" if check == "lid gap" else "mouth"
    if pieces := [cutout for cutout in head.cutouts if cutout.name.startswith(kind)]:
        gap = max(
            _excess_height(piece, offsets, _DRAWN_LINE if kind == "eye" else 1.0)
            for piece in pieces
        )
        return Finding(check, bool(gap <= _MAX_GAP), gap, f"{gap:.1f} mm open on {pose}")
    gap, x = max(
        (_seen_height(head, opening, behind, offsets), opening.middle[0])
        for opening, behind in openings
    )
    where = f", in its {'left' if x > 0 else 'right'} eye" * (kind == "eye" and gap > _MAX_GAP)
    return Finding(check, bool(gap <= _MAX_GAP), gap, f"{gap:.1f} mm open on {pose}{where}")


def _with_paint(gap: Finding, head: Head, pictures: Pictures, blink: Floats | None) -> Finding:
    """Judge by its colours an eye that is painted or stuck on, whatever its margins do."""
    if head.has_hidden_eyes:
        return Finding(gap.check, None, None, "its eyes are hidden")
    sides = [
        side
        for side, ball in head.eyeballs.items()
        if not ball.vertices.size or head.has_folded_lids(side)
    ]
    seen = [pictures.paint_in_blink(side, blink) for side in sides] if blink is not None else []
    shown = max((own for own in seen if own is not None), default=None)
    is_stuck_on = head.is_stuck_on("eye")
    if shown is None or not (is_stuck_on or (gap.passed and shown > _MAX_GAP)):
        return gap
    return Finding(
        gap.check, shown <= _MAX_GAP, shown, f"{shown:.1f} mm of an eye shows in a blink"
    )


def _lid_shape(head: Head, offsets: Floats | None) -> Finding:
    if offsets is None or head.style.is_flat or (degrees := lid_roughness(head, offsets)) is None:
        return Finding("lid shape", None, None, "no lids to measure")
    summary = f"shut lids are uneven by {degrees:.0f} degrees"
    most = _MAX_CUT_ROUGHNESS if head.lid_shares.any() else _MAX_ROUGHNESS
    return Finding("lid shape", bool(degrees <= most), degrees, summary)


def _smile(head: Head, offsets: Floats | None) -> Finding:
    if offsets is None or (share := upper_lip_share(head, offsets)) is None:
        return Finding("smile", None, None, "no upper lip to measure")
    summary = f"a full smile shows {share:.0%} of the upper lip"
    return Finding("smile", bool(share >= _MIN_UPPER_LIP), share, summary)


def _excess_height(piece: Cutout, offsets: Floats, allowed_share: float) -> float:
    heights = piece.points[:, 2]
    return max(
        float(np.ptp(heights + offsets[piece.vertices, 2]) - allowed_share * np.ptp(heights)), 0.0
    )


def _seen_height(head: Head, opening: Opening, behind: Ints, offsets: Floats) -> float:
    """Return how tall a strip of what lies behind an opening shows; else how far apart its margins
    are.
    """
    surface, moved = head.placement.surface, head.points + offsets
    skin = moved[head.placement.is_skin]
    hidden = surface.triangles[np.isin(surface.triangles[:, 0], behind)]
    if not len(hidden):
        x = np.interp(np.linspace(0.2, 0.8, 13), [0, 1], opening.corners[:, 0])
        gaps = (opening.lower.sample(skin, x) - opening.upper.sample(skin, x))[:, 2]
        # Margins that are one surface keep a thin line between them, and zigzag about it.
        return max(0.0, float(-np.median(gaps)) - _DRAWN_LINE * abs(opening.height))
    step = 0.1
    x, z = (
        np.linspace(opening.corners[0, 0], opening.corners[1, 0], 31)[1:-1],
        opening.middle[2] + np.arange(-16, 16, step),
    )
    front, back = SurfaceBVH(skin, head.skin.triangles), SurfaceBVH(moved, hidden)
    covered = np.nan_to_num(front.from_the_front(x, z)[..., 1], nan=np.inf)
    return step * float((back.from_the_front(x, z)[..., 1] < covered).sum(axis=1).max())


def _count(check: str, counts: dict[str, int], what: str, least: int) -> Finding:
    faulty = sorted(
        (name for name in counts if counts[name] >= least),
        key=lambda name: -counts[name],
    )
    if not counts:
        return Finding(check, None, None, "nothing to measure it on")
    if not faulty:
        return Finding(check, True, 0.0, f"none in {len(counts)} shapes")
    named = ", ".join(faulty[:4]) + (f" and {len(faulty) - 4} more" if len(faulty) > 4 else "")
    return Finding(check, False, counts[faulty[0]], f"up to {counts[faulty[0]]} {what}, in {named}")


def _mirror_images(head: Head, left: list[int]) -> Anchors:
    """Return the places on the right that answer to the symmetry points, at these vertices."""
    skin = head.skin
    mirrored = skin.points[left] * [-1, 1, 1]
    mirrored[:, 0] += sum(lids.corners[:, 0].mean() for lids in head.lids.values())
    right, island = skin.bvh.anchors(mirrored), skin.islands()
    # Where a piece lies on the skin, the nearest surface may be either, but a twin vertex is sure.
    for row, place in enumerate(mirrored):
        if (gaps := lengths(skin.points - place)).min() < _TWIN_GAP:
            right.vertices[row] = gaps.argmin()
        elif head.cutouts:
            piece = island[head.fit.landmarks[RIGHT_OF[_SYMMETRY_POINTS[row]]]]
            bvh = SurfaceBVH(skin.points, skin.triangles[island[skin.triangles[:, 0]] == piece])
            on_piece = bvh.anchors(place[None])
            right.vertices[row], right.shares[row] = on_piece.vertices, on_piece.shares
    return right


def _symmetry(moves: dict[str, Floats]) -> Finding:
    """Return how far each shape differs from its twin's mirror image, at the landmarks."""
    errors = {}
    for shape in SHAPES.values():
        left, right = shape.channels[0], shape.channels[-1]
        if left in moves and right in moves:
            size = max(float(np.linalg.norm(moves[left])), _SMALL_SHAPE)
            errors[shape.name] = float(
                np.linalg.norm(moves[left] * [-1, 1, 1] - moves[right][:, ::-1]) / size
            )
    if not errors:
        return Finding("symmetry", None, None, "no shapes to compare")
    worst = max(errors, key=lambda name: errors[name])
    summary = f"sides differ by at most {errors[worst]:.0%}, in {worst}"
    return Finding("symmetry", bool(errors[worst] <= _MAX_ASYMMETRY), errors[worst], summary)


def _teeth(head: Head) -> Ints:
    mouth = head.mouth
    return mouth.vertices[
        (mouth.tongue == 0) & (np.abs(mouth.points[:, 2] - head.lips.middle[2]) < 12)
    ]


def _flipped(head: Head, offsets: Floats) -> int:
    """Return the area that can be seen from the front once moved, and then shows its back."""
    triangles = head.skin.triangles[(lengths(offsets)[head.skin.triangles] > 0.1).any(axis=1)]
    moved = head.skin.points + offsets
    before, after = (
        normalised(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
        for corners in (head.skin.points[triangles], moved[triangles])
    )
    # The mesh may be wound inwards.
    outward = -np.sign(head.skin.normals[head.fit.landmarks[fp.NOSE_TIP], 1])
    is_over = (outward * before[:, 1] < -0.2) & (outward * after[:, 1] > 0.2)
    centres = moved[triangles[is_over]].mean(axis=1)
    areas = Surface(moved, triangles[is_over]).areas * np.abs(after[is_over, 1])
    if areas.sum() < _MIN_VISIBLE_AREA:
        return 0
    bvh = SurfaceBVH(moved, triangles)
    return round(areas[np.isinf(bvh.distances(centres - [0, 0.05, 0], -np.eye(3)[1]))].sum())


class _Hidden:
    """A part that may be seen through its opening, and nowhere else."""

    def __init__(self, head: Head, opening: Opening, vertices: Ints) -> None:
        self._head, self._opening = head, opening
        front = vertices[head.points[vertices, 1] < opening.middle[1] + 22]
        self._probes = front[:: len(front) // 250 + 1]
        self._near = lengths(head.skin.points - opening.middle) < 1.1 * opening.width + 15
        self._triangles = head.skin.subset(self._near).triangles
        self._at_rest = self._exposed(np.zeros_like(head.points))

    def showing(self, offsets: Floats) -> int:
        skin = offsets[self._head.placement.is_skin][self._near]
        if not self._probes.size or lengths(np.vstack([skin, offsets[self._probes]])).max() < 0.3:
            return 0
        return len(self._exposed(offsets) - self._at_rest)

    def _exposed(self, offsets: Floats) -> set[int]:
        skin = self._head.skin.points + offsets[self._head.placement.is_skin]
        probes = (self._head.points + offsets)[self._probes]
        x, z = probes[:, 0], probes[:, 2]
        upper, lower = (
            skin[margin.vertices] for margin in (self._opening.upper, self._opening.lower)
        )
        top, bottom = (
            np.interp(x, *margin[np.argsort(margin[:, 0]), ::2].T) for margin in (upper, lower)
        )
        outside = np.flatnonzero((z > top + 1.5) | (z < bottom - 1.5))
        if not outside.size:
            return set()
        near = skin[self._near]
        # A face whose corners all lie beyond one side of the probes' box cannot hide them.
        low, high = probes[outside].min(axis=0), probes[outside].max(axis=0)
        low[1] = -np.inf
        beyond = np.packbits(np.hstack([near < low, near > high]), axis=1)[self._triangles.T, 0]
        bvh = SurfaceBVH(near, self._triangles[np.bitwise_and.reduce(beyond) == 0])
        return {int(index) for index in outside if bvh.hit(probes[index], (0, -1, 0)) is None}
