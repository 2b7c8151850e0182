"""Gives a head the mouth that it lacks: lips that part, a cavity, and teeth and a tongue."""

import bpy

# isort: split
from contextlib import ExitStack
from functools import partial
from itertools import chain

import bmesh
import numpy as np
from bmesh.types import BMEdge, BMesh, BMVert

from ...errors import MienError, Warn
from ...jobs import Job
from ...maths import Floats, transformed
from ...model.feature_points import OPENINGS, Landmarks
from ...rigging.anatomy import mouth_placement
from ..character import generated_keys
from ..character.character import Character
from ..common import stored
from ..common.access import mesh_of, required, view_layer
from ..common.ownership import mesh_signature
from . import build, builtin_head, lip_cut, original_mesh
from .head_finding import HeadSelection, find_head

_NEAR_LIPS = 35.0


def fix_mouth(character: Character, warn: Warn) -> Job[list[str]]:
    """Add what the mouth lacks, and rig it again. Returns what that was."""
    character.require_editable()
    face, sets = character.face, character.required_rig_data().sets
    yield 0.0
    found = find_head(face, None)
    lacks = found.head.mouth_lacks()
    if not lacks:
        raise MienError("this mouth already opens, and has a cavity and teeth")
    added, landmarks = [], found.landmarks
    unsculpted = [name for name, is_same in generated_keys.generated_keys(face).items() if is_same]
    with original_mesh.changing(face), ExitStack() as undoing:
        if "teeth" in lacks:
            added.append(teeth := builtin_head.teeth_and_tongue(partial(_teeth_places, found)))
            undoing.callback(lambda: bpy.data.batch_remove([teeth, mesh_of(teeth)]))
            face.users_collection[0].objects.link(teeth)
            teeth.matrix_world = face.matrix_world
        if "cavity" in lacks:
            face.data = mesh_of(face).copy()
            yield 0.1
            landmarks = _add_cavity(found, "opening" in lacks, warn)
            yield 0.2
            generated_keys.mark_as_generated(face, unsculpted)
        view_layer().update()
        mended = HeadSelection(found.objects + added, landmarks, found.confidence)
        yield from build.build_rig(mended, build.RigOptions(sets), warn)
        undoing.pop_all()
    for teeth in added:
        stored.ORIGINAL.save(teeth, {"name": None, "signature": mesh_signature(teeth)})
    return lacks


def _teeth_places(found: HeadSelection, points: Floats) -> Floats:
    placed = mouth_placement.placed(found.head, points, as_one=True)
    return transformed(found.to_local(found.face), placed)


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
            stops = mouth_placement.cut_stops(head)
            edges = lip_cut.cut(
                editable, [skin[index] for index in dict.fromkeys(head.skin.path(stops).tolist())]
            )
        else:
            inside = {skin[index] for index in mouth_placement.old_cavity_vertices(head)}
            if lining := inside - set(landmarks.values()):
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
    to_local = found.to_local(found.face)
    rim = transformed(np.linalg.inv(to_local), np.array([vertex.co for vertex in loop]))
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

    for ring in mouth_placement.cavity_rings(found.head, rim, len(upper)):
        inner = [*map(new_vertex, transformed(to_local, ring), loop)]
        for index in range(len(loop)):
            new_face(loop[index - 1], loop[index], inner[index], inner[index - 1])
        loop = inner
    throat = new_vertex(transformed(to_local, mouth_placement.throat(found.head)), loop[0])
    for index in range(len(loop)):
        new_face(loop[index - 1], loop[index], throat)
