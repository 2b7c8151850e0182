"""Gives a head the mouth that it lacks: lips that part, a cavity, and teeth and a tongue."""

import bpy

# isort: split
from itertools import chain

import bmesh
import numpy as np
from bmesh.types import BMEdge, BMesh, BMVert

from ...errors import MienError, Warn
from ...jobs import Job
from ...maths import Floats, Ints, lengths, transformed
from ...model.feature_points import OPENINGS, Landmarks
from ...rigging.anatomy.fit import template_openings
from ...rigging.anatomy.head import Head
from ...rigging.anatomy.muzzle import is_muzzle
from ..character import generated_keys
from ..character.character import Character
from ..common import stored
from ..common.access import mesh_of, required, view_layer
from . import armature, build, builtin_head, lip_cut, original_mesh
from .head_finding import HeadSelection, find_head

_NEAR_LIPS, _LIP_DEPTH, _SKIN_DEPTH, _PAINTED_OPEN = 35.0, 5.0, 2.5, 6.0
_LINING_DEPTH = 4.5  # The lining moves with the lips, and needs more room than teeth do.
# Each loop of the cavity has a half-width, a Y at the middle and the corners, a top and a bottom.
_CAVITY = (
    (23.5, -25.0, -16.0, -61.5, -64.5),
    (28.0, -24.5, -6.0, -47.0, -79.0),
    (34.0, -6.0, 14.0, -36.0, -84.0),
    (32.0, 34.0, 38.0, -38.0, -82.0),
    (20.0, 56.0, 54.0, -50.0, -76.0),
)
_MOUTH_CENTRE, _CLEAR_OF_LIPS = np.array([0.0, 22.0, 1.0]), 12.0
_MIN_SHARE, _MUZZLE_SHARE, _MUZZLE_CAVITY = 0.3, 0.75, np.array([1.0, 0.75, 0.6])
_LIP_LINE, _THROAT = -63.0, np.array([[0.0, 62.0, -63.0]])


def fix_mouth(character: Character, warn: Warn) -> Job[list[str]]:
    """Add what the mouth lacks, and rig it again. Returns what that was."""
    character.require_editable()
    face, sets = character.face, character.required_rig_data().sets
    yield 0.0
    found = find_head(face, None)
    lacks = found.head.mouth_lacks()
    if not lacks:
        raise MienError("this mouth already opens, and has a cavity and teeth")
    original_mesh.forget_if_edited(face)
    original, added, was_unpainted = mesh_of(face), [], armature.is_unpainted(face)
    unsculpted = [
        name for name, is_unchanged in generated_keys.generated_keys(face).items() if is_unchanged
    ]
    try:
        if "teeth" in lacks:
            added.append(
                builtin_head.teeth_and_tongue(lambda points: _placed(found, points, as_one=True))
            )
            face.users_collection[0].objects.link(added[0])
            added[0].matrix_world = face.matrix_world
        landmarks = found.landmarks
        if "cavity" in lacks:
            face.data = original.copy()
            yield 0.1
            landmarks = _add_cavity(found, "opening" in lacks, warn)
            yield 0.2
            generated_keys.mark_as_generated(face, unsculpted)
        view_layer().update()
        mended = HeadSelection(found.objects + added, landmarks, found.confidence)
        yield from build.build_rig(mended, build.RigOptions(sets), warn)
    except BaseException:
        changed, face.data = face.data, original
        bpy.data.batch_remove({changed, *added, *(obj.data for obj in added)} - {original})
        raise
    if face.data != original:
        original_mesh.keep(face, original)
    if was_unpainted:
        armature.mark_as_unpainted(face)
    for teeth in added:
        stored.ORIGINAL.save(teeth, {"name": None, "signature": original_mesh.signature(teeth)})
    return lacks


def _placed(found: HeadSelection, points: Floats, as_one: bool = False) -> Floats:
    """Take points from the template to the face's own coordinates, rigidly, since a warp bends
    teeth.

    What would show through a receding chin goes back: each point by itself, or all `as_one`.
    """
    head, theirs = found.head, template_openings()["mouth"]
    size = np.clip(head.lips.width / theirs.width, 0.6, 1.5) ** 0.7
    ours, usual = (lips.corners[:, 1].mean() - lips.middle[1] for lips in (head.lips, theirs))
    points = (points - theirs.middle) * size
    if is_muzzle(head.lips):  # The lips reach further back, and the rows of teeth go with them.
        points[:, 1] += np.interp(points[:, 1], [0, 3 * usual], [0, max(ours - usual, 0) / 2])
        points *= 1 if as_one else _MUZZLE_CAVITY
    points += _middle(head) + [0, 1, 0]
    bvh, sunk = head.skin.bvh, np.zeros(len(points))
    offsets, depth = points - head.lips.middle, _SKIN_DEPTH if as_one else _LINING_DEPTH
    for index in np.flatnonzero((np.abs(offsets[:, 2]) > 6) & (offsets[:, 1] < 30)):
        if (skin := bvh.place(points[index] - [0, 99, 0], (0, 1, 0))) is not None:
            sunk[index] = np.clip(skin[1] + depth - points[index, 1], 0, 12)
    points[:, 1] += sunk.max() if as_one else sunk
    return transformed(found.to_local(found.face), _inside(head, points, as_one))


def _middle(head: Head) -> Floats:
    """Return the lips' middle, centred between the corners."""
    # The lips' middle vertex may lie to one side on an uneven mesh, but the teeth must not.
    return np.array([head.lips.corners[:, 0].mean(), *head.lips.middle[1:]])


def _inside(head: Head, points: Floats, as_one: bool) -> Floats:
    """Draw in what would come out under a short chin, or through the sides of a muzzle."""
    is_outside = np.ones(len(head.skin), bool)
    is_outside[_old_cavity_vertices(head)] = False
    bvh, centre = head.skin.subset(is_outside).bvh, _middle(head) + _MOUTH_CENTRE
    room = _MUZZLE_SHARE if is_muzzle(head.lips) else 1.0
    spokes, shares = points - centre, np.ones(len(points))
    for index in np.flatnonzero(lengths(points - head.lips.middle) > _CLEAR_OF_LIPS):
        if (skin := bvh.place(centre, spokes[index])) is not None:
            shares[index] = (room * lengths(skin - centre) - _SKIN_DEPTH) / lengths(spokes[index])
    shares = np.clip(shares, _MIN_SHARE, 1)
    return centre + spokes * (np.quantile(shares, 0.01) if as_one else shares[:, None])


def _add_cavity(found: HeadSelection, cut: bool, warn: Warn) -> Landmarks:
    """Edit the face's mesh. Returns its landmarks afresh, since vertices are renumbered."""
    head, face = found.head, found.face
    editable = bmesh.new()
    try:
        editable.from_mesh(mesh_of(face))
        every = list(editable.verts)
        skin = [every[source] for source in head.placement.skin_sources.tolist()]
        near = {skin[index] for index in np.flatnonzero(head.lips.distance < _NEAR_LIPS)}
        _, first, group = np.unique(found.rows[face], return_index=True, return_inverse=True)
        seams = {
            vertex: every[twin] for vertex, twin in zip(every, first[group].tolist(), strict=True)
        }
        bmesh.ops.weld_verts(
            editable,
            targetmap={one: twin for one, twin in seams.items() if one != twin and twin in near},
        )
        # Landmarks that were only derived stay so, or they would shift an animal's face space.
        names = [*head.placement.landmarks, *chain(*OPENINGS["mouth"].values())]
        landmarks = {name: skin[head.fit.landmarks[name]] for name in names}
        if cut:
            stops = _cut_stops(head)
            edges = lip_cut.cut(
                editable, [skin[index] for index in dict.fromkeys(head.skin.path(stops).tolist())]
            )
        else:
            lining = {skin[index] for index in _old_cavity_vertices(head)} - set(landmarks.values())
            if lining:
                warn("the mouth's empty lining was replaced to make room; Remove brings it back")
            bmesh.ops.delete(
                editable, geom=list({f for v in lining for f in v.link_faces}), context="FACES"
            )
            edges = {edge for v in near if v.is_valid for edge in v.link_edges if edge.is_boundary}
        upper, lower = _rims(edges, np.linalg.inv(found.to_local(face)))
        if cut:
            for side, rim in (("upper", upper), ("lower", lower)):
                for name, stop in zip(OPENINGS["mouth"][side][1:4], stops[1:4], strict=True):
                    apart = [(vertex.co - skin[stop].co).length for vertex in rim[1:-1]]
                    landmarks[name] = rim[1 + int(np.argmin(apart))]
        _extrude_cavity(editable, upper, lower, found)
        editable.verts.index_update()
        editable.to_mesh(mesh_of(face))
        return {name: vertex.index for name, vertex in landmarks.items() if vertex.is_valid}
    finally:
        editable.free()


def _cut_stops(head: Head) -> list[int]:
    """Return the vertices that the cut between the lips runs through.

    A mouth that is painted open is cut across its middle, so that each lip keeps its teeth.
    """
    upper, lower = (
        [head.fit.landmarks[name] for name in OPENINGS["mouth"][side]]
        for side in ("upper", "lower")
    )
    if head.lips.height > _PAINTED_OPEN:
        between = head.skin.points[[upper[1:4], lower[1:4]]].mean(axis=0)
        upper[1:4] = head.skin.bvh.anchors(between).nearest_vertices().tolist()
    return upper


def _old_cavity_vertices(head: Head) -> Ints:
    """Return the skin's vertices inside the mouth, which the lips cut off from the nose."""
    beyond = head.lips.distance > _LIP_DEPTH
    # Edges join them, since on a coarse mesh a vertex may have no whole face clear of the lips.
    island = head.skin.islands(among=beyond)
    pieces = head.skin.islands()  # Eyes and brows that are stuck on count as skin too.
    is_inside = beyond & (pieces == pieces[head.lips.upper.vertices[0]])
    is_inside &= island != np.bincount(island[is_inside], minlength=1).argmax()
    return np.flatnonzero(is_inside & (lengths(head.skin.points - head.lips.middle) < 110))


def _hole(edges: set[BMEdge]) -> list[BMVert]:
    """Return the longest way round these open edges."""
    longest: list[BMVert] = []
    for first in sorted(edges, key=lambda edge: edge.calc_length()):
        corner, way = first.link_loops[0], []
        while corner.edge in edges:
            edges = edges - {corner.edge}
            way.append(corner.vert)
            corner = corner.link_loop_next
            for _ in corner.vert.link_edges:  # This turns about the vertex to its next open edge.
                if not corner.edge.is_boundary:
                    corner = corner.link_loop_radial_next.link_loop_next
        longest = max(longest, way, key=len) if corner.edge == first else longest
    return longest


def _rims(edges: set[BMEdge], to_face: Floats) -> tuple[list[BMVert], list[BMVert]]:
    """Return the upper and the lower edge of the hole, each from the right corner to the left."""

    def place(point: object) -> Floats:
        return transformed(to_face, np.array(point))

    if len(hole := _hole(edges)) < 6:
        raise MienError("the lips' edge makes no loop; drag the lip points onto it, and try again")
    across = [place(vertex.co)[0] for vertex in hole]
    right = int(np.argmin(across))
    left, hole = (int(np.argmax(across)) - right) % len(hole), hole[right:] + hole[: right + 1]
    rims = [hole[: left + 1], hole[left:][::-1]]
    rims.sort(
        key=lambda rim: (
            -np.mean([place(f.calc_center_median())[2] for v in rim for f in v.link_faces])
        )
    )
    return rims[0], rims[1]


def _extrude_cavity(
    editable: BMesh, upper: list[BMVert], lower: list[BMVert], found: HeadSelection
) -> None:
    """Extrude the hole's edge back into a closed bag."""
    materials = mesh_of(found.face).materials
    for material in ([] if materials else [None]) + [builtin_head.cavity_material()]:
        materials.append(material)
    loop = upper + lower[-2:0:-1]
    to_face = np.linalg.inv(found.to_local(found.face))
    rim = transformed(to_face, np.array([vertex.co for vertex in loop]))
    across = np.interp(rim[:, 0], [rim[:, 0].min(), rim[:, 0].max()], [-1, 1])
    edge = required(editable.edges.get(loop[:2]))
    is_backwards = edge.link_loops[0].vert == loop[0]

    def new_vertex(place: Floats, like: BMVert) -> BMVert:
        vertex = editable.verts.new(place.tolist(), like)
        vertex.co = place.tolist()
        for layer in editable.verts.layers.shape.values():
            vertex[layer] = vertex.co
        return vertex

    def new_face(*corners: BMVert) -> None:
        face = editable.faces.new(corners[::-1] if is_backwards else corners)
        face.material_index, face.smooth = len(materials) - 1, True

    for half_width, middle, corner, top, bottom in _CAVITY:
        height = np.where(np.arange(len(loop)) < len(upper), top, bottom) - _LIP_LINE
        ring = np.column_stack(
            [
                half_width * across,
                middle + (corner - middle) * across**2,
                _LIP_LINE + height * np.sqrt(1 - across**2),
            ]
        )
        places = _placed(found, ring)
        # Lips that already turn in need no lining where they are.
        if transformed(to_face, places)[:, 1].mean() > rim[:, 1].mean():
            inner = [new_vertex(place, like) for place, like in zip(places, loop, strict=True)]
            for index in range(len(loop)):
                new_face(loop[index - 1], loop[index], inner[index], inner[index - 1])
            loop = inner
    throat = new_vertex(_placed(found, _THROAT)[0], loop[0])
    for index in range(len(loop)):
        new_face(loop[index - 1], loop[index], throat)
