"""Cuts a face's mesh and adds to it, in face space. No vertex is deleted or renumbered.

New vertices lie on the old surface, and take their UVs, colours, normals, weights and keys from it.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import bpy  # noqa: F401

# isort: split
import bmesh
import numpy as np
from bmesh.types import BMEdge, BMesh, BMFace, BMLoop, BMVert
from bpy.types import Object
from mathutils import Vector

from ...maths import Floats, Ints, Mask, lengths, normalised, rows, transformed
from ...rigging.geometry.surface import spots, welded
from ..common import meshes
from ..common.access import mesh_of
from .later_edits import OLD_FACE

Field = Callable[[Ints], Floats]  # This gives a value for each of some vertices.
_NORMALS = "mien_normals"
_MAX_PASSES, _NEAR_CUT = 14, 7.0  # The second is in millimetres.
_CLEAR_OF_ENDS = 0.03  # A cut stays this share of an edge from its ends, so no face is empty.


@contextmanager
def cutting(face: Object, to_face: Floats, is_skin: Mask, marks: Floats) -> Iterator["Cutter"]:
    """Edit the object's mesh. Its normals are carried over, or smooth skin would turn faceted."""
    mesh = mesh_of(face)
    normals = np.empty(3 * len(mesh.loops), np.float32)
    mesh.corner_normals.foreach_get("vector", normals)
    layer: Any = mesh.attributes.new(_NORMALS, "FLOAT_VECTOR", "CORNER")
    layer.data.foreach_set("vector", normals)
    editable = bmesh.new()
    try:
        editable.from_mesh(mesh)
        yield Cutter(editable, face, to_face, is_skin, marks)
        editable.to_mesh(mesh)
    finally:
        editable.free()
    normals, layer = np.empty((len(mesh.loops), 3), np.float32), mesh.attributes[_NORMALS]
    layer.data.foreach_get("vector", normals.ravel())
    mesh.attributes.remove(layer)
    mesh.normals_split_custom_set(rows(normalised(normals.astype(float))))


def _colour_layers(layers: Any) -> list[Any]:
    return [*layers.color.values(), *layers.float_color.values()]


class Cutter:
    """Knows each vertex by its number in the mesh that will result."""

    def __init__(
        self, editable: BMesh, face: Object, to_face: Floats, is_skin: Mask, marks: Floats
    ) -> None:
        self._editable, self._face = editable, face
        self._deform = editable.verts.layers.deform.verify()
        self._uvs = editable.loops.layers.uv.values() or [editable.loops.layers.uv.new("UVMap")]
        self._tints = _colour_layers(editable.loops.layers)
        self._vertex_tints = _colour_layers(editable.verts.layers)
        self._to_local = np.linalg.inv(to_face @ np.array(face.matrix_world))[:3, :3]
        self.is_mirrored = bool(np.linalg.det(self._to_local) < 0)
        self._vertices = list(editable.verts)
        self._numbers = {vertex: number for number, vertex in enumerate(self._vertices)}
        self._places = transformed(to_face, meshes.world_points(face))
        self._is_skin, self._marks = is_skin.copy(), marks.copy()
        self._parted: list[int] = []  # A later cut goes round these.

    @property
    def places(self) -> Floats:
        return self._places[: len(self._vertices)]

    @property
    def marks(self) -> Floats:
        """A row of the caller's for each vertex, which those between it and others blend."""
        return self._marks[: len(self._vertices)]

    @property
    def skin(self) -> Ints:
        """The vertices of the skin's own surface."""
        return np.flatnonzero(self._is_skin[: len(self._vertices)])

    def divide(self, longest: Callable[[Floats, Floats], Floats], riders: Mask) -> None:
        """Halve the edges of the skin, and of pieces that ride on it, until none is too long."""
        ends: Ints = np.empty((len(mesh_of(self._face).edges), 2), np.int32)
        mesh_of(self._face).edges.foreach_get("vertices", ends.ravel())
        ends = ends[(self._is_skin | riders)[ends].all(axis=1)]
        for _ in range(_MAX_PASSES):
            sizes = lengths(self._places[ends[:, 0]] - self._places[ends[:, 1]])
            is_long = sizes > longest(self._places[ends].mean(axis=1), sizes)
            pairs = ends[is_long][np.argsort(-sizes[is_long], kind="stable")].tolist()
            edges = [self._edge(*pair) for pair in pairs]
            diagonals = self._triangulate(face for edge in edges for face in edge.link_faces)
            added = [self._split(pair, 0.5) for pair in pairs]
            if not (ends := self._ends([*diagonals, *self._edges_at(added)])).size:
                break

    def inscribe(self, near: Ints, field: Field) -> tuple[list[int], dict[int, float]]:
        """Run edges where a field is 0, round these vertices, and not where it is NaN.

        Returns the new vertices, and the field's values at those beside them.
        """
        self._triangulate(self._faces_at(near.tolist()))
        ends = self._ends(self._edges_at(near.tolist()))
        values = field(ends.ravel()).reshape(-1, 2)
        values[np.isin(ends, self._parted)] = np.abs(values[np.isin(ends, self._parted)])
        is_crossed = ((values[:, 0] < 0) != (values[:, 1] < 0)) & np.isfinite(values).all(axis=1)
        ends, values = ends[is_crossed], values[is_crossed]
        shares = np.clip(values[:, 0] / (values @ [1, -1]), _CLEAR_OF_ENDS, 1 - _CLEAR_OF_ENDS)
        added = [
            self._split(pair, share) for pair, share in zip(ends.tolist(), shares, strict=True)
        ]
        return added, dict(zip(ends.ravel().tolist(), values.ravel().tolist(), strict=True))

    def cut(self, near: Ints, field: Field) -> list[tuple[BMLoop, BMLoop]]:
        """Part the skin along such edges. Returns each one's positive and negative loop."""
        added, sides = self.inscribe(near, field)
        on_cut, pairs = {self._vertices[number] for number in added}, []
        for edge in self._edges_at(added):
            if on_cut.issuperset(edge.verts) and len(edge.link_loops) == 2:
                one, other = edge.link_loops
                first, second = (sides.get(self.number(own.link_loop_prev)) for own in (one, other))
                if first is not None and second is not None and (first < 0) != (second < 0):
                    pairs.append((other, one) if first < 0 else (one, other))
        self._part(pairs)
        return pairs

    def cut_out(self, near: Ints, field: Field) -> tuple[list[tuple[BMLoop, BMLoop]], Ints]:
        """Cut round where a field is negative among some vertices, and round all that it shuts in.

        Returns the pairs of loops, and the vertices that have been cut out and hidden.
        """
        faces = ([*map(self.number, face.loops)] for face in self._faces_at(near.tolist()))
        fans = [(ring[0], *side) for ring in faces for side in pairwise(ring[1:])]
        own, triangles = np.unique(np.array(fans, int), return_inverse=True)
        if not own.size:
            return [], own
        surface, joined = welded(self._places[own], triangles.reshape(-1, 3), 0 * own)
        values, is_kept = field(own), np.zeros(len(surface), bool)
        is_kept[joined] = values >= 0
        pieces = surface.islands(among=is_kept)[joined]
        inside = own[(values < 0) | ~np.isin(pieces, pieces[~np.isin(own, near)])]
        pairs = self.cut(
            own[np.abs(values) < _NEAR_CUT],
            lambda at: np.where(np.isin(at, inside), -1, 1) * (np.abs(field(at)) + 1e-6),
        )
        twins = [end for _, inner in pairs for end in self.ends(inner)]
        kept = [end for outer, _ in pairs for end in self.ends(outer)]
        self.hide(inside := np.setdiff1d(np.append(inside, twins).astype(int), kept))
        return pairs, inside

    def open_loops(self, near: Ints) -> list[BMLoop]:
        """Return the loops round the holes at these vertices. A seam's two sides are no hole."""
        loops = [edge.link_loops[0] for edge in self._edges_at(near.tolist()) if edge.is_boundary]
        middles = [(*self._places[[*self.ends(loop)]].mean(axis=0).round(3),) for loop in loops]
        uses = Counter(middles)
        return [loop for loop, middle in zip(loops, middles, strict=True) if uses[middle] == 1]

    def number(self, loop: BMLoop) -> int:
        return self._numbers[loop.vert]

    def nearest(self, place: Floats) -> int:
        """Return the skin's vertex that is nearest to a place."""
        return int((skin := self.skin)[lengths(self._places[skin] - place).argmin()])

    def loop_at(self, number: int) -> BMLoop:
        return self._vertices[number].link_loops[0]

    def ends(self, loop: BMLoop) -> tuple[int, int]:
        return self.number(loop), self.number(loop.link_loop_next)

    def move(self, numbers: Ints, places: Floats) -> None:
        """Move vertices, in every key too."""
        shifts = (places - self._places[numbers]) @ self._to_local.T
        layers = self._editable.verts.layers.shape.values()
        for number, shift in zip(numbers.tolist(), map(Vector, shifts.tolist()), strict=True):
            vertex = self._vertices[number]
            vertex.co += shift
            for layer in layers:
                vertex[layer] += shift
        self._places[numbers] = places

    def hide(self, numbers: Ints) -> None:
        """Note that these vertices are no longer on the skin's surface."""
        self._is_skin[numbers] = False

    def add(self, places: Floats, like: Iterable[int]) -> Ints:
        """Add vertices that move as some others do."""
        numbers = []
        for model in like:
            vertex = self._editable.verts.new(self._vertices[model].co[:], self._vertices[model])
            for layer in self._editable.verts.layers.shape.values():
                vertex[layer] = self._vertices[model][layer]
            numbers.append(self._note(vertex, model, model, 0.0))
        self.move(added := np.array(numbers, int), places)
        self.hide(added)
        return added

    def add_row(self, places: Floats, like: Ints) -> Ints:
        """Do as `add` does, with one vertex for both sides of a seam."""
        _, first, shared = np.unique(spots(self._places[like]), True, True)
        return self.add(places[first], like[first].tolist())[shared]

    def strips(self, loops: Iterable[BMLoop], ways: Mapping[int, Sequence[int]]) -> list[BMFace]:
        """Carry open edges on through each vertex's row, and return the new faces."""
        faces = []
        for loop in loops:
            loop.edge.smooth = False
            rungs = zip(*([end, *ways[end]] for end in self.ends(loop)), strict=True)
            for (a, b), (c, d) in pairwise(rungs):
                faces.append(self.face([b, a, c, d], loop))
        return [face for face in faces if face]

    def face(self, numbers: Sequence[int], like: BMLoop) -> BMFace | None:
        """Add a smooth face that looks all over as a loop does, unless it would be empty."""
        corners = [self._vertices[number] for number in dict.fromkeys(numbers)]
        if len(corners) < 3 or self._editable.faces.get(corners):
            return None
        face = self._editable.faces.new(corners, like.face)
        face.smooth, face[self._editable.faces.layers.int[OLD_FACE]] = True, 0
        for loop in face.loops:
            for layer in self._uvs:
                loop[layer].uv = like[layer].uv
            for tint in self._tints:
                loop[tint] = like[tint]
        return face

    def paint(self, face: BMFace, slot: int, uvs: Mapping[int, Any] | None = None) -> None:
        """Give a face a material of Mien's, whose colours no vertex colour may tint."""
        face.material_index = slot
        for loop in face.loops:
            for layer in self._uvs if uvs else ():
                loop[layer].uv = uvs[self.number(loop)]  # type: ignore[index]
            for tint in self._tints:
                loop[tint] = (1, 1, 1, 1)
            for tint in () if self._is_skin[self.number(loop)] else self._vertex_tints:
                loop.vert[tint] = (1, 1, 1, 1)

    def weigh(self, group: str, numbers: Ints, weights: Floats | float) -> None:
        if not len(numbers):
            return
        groups = self._face.vertex_groups
        index = (groups.get(group) or groups.new(name=group)).index
        for number, weight in zip(*np.broadcast_arrays(numbers, weights), strict=True):
            self._vertices[number][self._deform][index] = weight

    def _part(self, pairs: list[tuple[BMLoop, BMLoop]]) -> None:
        before = {loop: self.ends(loop) for pair in pairs for loop in pair}
        bmesh.ops.split_edges(self._editable, edges=[one.edge for one, _ in pairs])
        twins = {
            corner.vert: number
            for loop, numbers in before.items()
            for corner, number in zip((loop, loop.link_loop_next), numbers, strict=True)
        }
        self._editable.verts.ensure_lookup_table()
        self._parted += twins.values()
        for vertex in self._editable.verts[len(self._vertices) :]:
            twin = twins.get(vertex)
            if twin is None:  # A third fan of faces met here.
                twin = min(
                    twins.values(), key=lambda at: (self._vertices[at].co - vertex.co).length
                )
            self._parted.append(self._note(vertex, twin, twin, 0.0))

    def _note(self, vertex: BMVert, first: int, second: int, share: float) -> int:
        """Number a new vertex, which lies between two others."""
        number = self._numbers[vertex] = len(self._vertices)
        if number == len(self._places):
            self._places, self._marks = np.tile(self._places, (2, 1)), np.tile(self._marks, (2, 1))
            self._is_skin = np.tile(self._is_skin, 2)
        self._vertices.append(vertex)
        self._is_skin[number] = self._is_skin[first]
        for own in (self._places, self._marks):
            own[number] = own[first] + share * (own[second] - own[first])
        return number

    def _split(self, ends: Sequence[int], share: float) -> int:
        """Put a vertex on an edge of triangles, and keep them triangles."""
        first, second = ends
        edge = self._edge(first, second)
        across = [(loop.face, loop.link_loop_prev.vert) for loop in edge.link_loops]
        vertex = bmesh.utils.edge_split(edge, self._vertices[first], share)[1]
        for face, corner in across:
            bmesh.utils.face_split(face, vertex, corner)
        return self._note(vertex, first, second, share)

    def _triangulate(self, faces: Iterable[BMFace]) -> list[BMEdge]:
        """Cut faces along the diagonals that they are drawn with, and return those."""
        if not (chosen := [face for face in dict.fromkeys(faces) if len(face.verts) > 3]):
            return []
        return bmesh.ops.triangulate(self._editable, faces=chosen, quad_method="FIXED")["edges"]

    def _edge(self, first: int, second: int) -> Any:
        return self._editable.edges.get((self._vertices[first], self._vertices[second]))

    def _edges_at(self, numbers: list[int]) -> list[BMEdge]:
        return [*dict.fromkeys(edge for at in numbers for edge in self._vertices[at].link_edges)]

    def _faces_at(self, numbers: list[int]) -> list[BMFace]:
        return [*dict.fromkeys(face for at in numbers for face in self._vertices[at].link_faces)]

    def _ends(self, edges: Iterable[BMEdge]) -> Ints:
        ends = [[self._numbers[end] for end in edge.verts] for edge in dict.fromkeys(edges)]
        return np.array(ends, int).reshape(-1, 2)
