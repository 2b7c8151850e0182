"""Works out which meshes make up a head, and where its landmarks are. It changes nothing."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from bpy.types import Object
from numpy.typing import NDArray

from ...errors import MienError
from ...formats.landmarks import LandmarkFile, parse
from ...maths import Floats, Ints, transformed
from ...model import point_names as fp
from ...model.feature_points import OPENINGS, Landmarks
from ...rigging.anatomy.head import Head
from ...rigging.anatomy.placement import Geometry, is_on_head, locate
from ...rigging.anatomy.proxy import Proxy, proxy_of
from ...rigging.choices import CLICKS
from ...rigging.detection import NoFaceError, detect
from ...rigging.detection.clicks import Clicks
from ...rigging.detection.clues import Clues, Tracing
from ...rigging.detection.coarseness import given_tracing
from ...rigging.geometry.bvh import Anchors
from ..character import key_discovery
from ..character.rig_data import RigData
from ..character.rig_tracking import current_rig
from ..character.skeleton import armature_of, head_parent_transform
from ..common import materials, meshes, stored
from ..common.access import mesh_of, required, view_layer
from . import landmark_empties, later_edits, part_groups
from .rig_clues import rig_clues

# Landmarks come from a file or from clicks in the viewport. With None they are found.
LandmarkSource = LandmarkFile | dict[str, Floats] | None


@dataclass
class HeadSelection:
    objects: list[Object]  # The face comes first.
    landmarks: Landmarks  # These use the face's own vertices and coordinates.
    confidence: dict[str, float] = field(default_factory=dict)
    tracing: Tracing | None = None
    may_use_proxy: bool = False  # `head` is then a stand-in, if the face is dense.

    @property
    def face(self) -> Object:
        return self.objects[0]

    @cached_property
    def head(self) -> Head:
        if self._proxy:
            return Head(self._proxy.geometry, self._proxy.landmarks)
        return Head(self._geometry, _in_world(self.face, self.landmarks))

    @cached_property
    def rows(self) -> dict[Object, Ints]:
        """Each object's vertices, as indices into the head's points."""
        welded_as = self.head.placement.welded_as
        return self._by_object(welded_as[self._proxy.nearest] if self._proxy else welded_as)

    @property
    def sources(self) -> Ints:
        """For each of the head's points, a vertex that lies there. The face's are counted first."""
        own = np.unique(self.head.placement.welded_as, return_index=True)[1]
        return self._proxy.sources[own] if self._proxy else own

    def on_vertices(self, values: Floats) -> dict[Object, Floats]:
        """Return a row for each of the head's points, as one for each vertex of each object."""
        values = values[self.head.placement.welded_as]
        if self._proxy:
            anchors, is_set = self._proxy.anchors, values.reshape(len(values), -1).any(axis=1)
            own = np.flatnonzero(is_set[self._proxy.nearest])
            blended = np.zeros((len(anchors.vertices), *values.shape[1:]))
            blended[own] = Anchors(
                anchors.vertices[own], anchors.shares[own], anchors.gaps[own]
            ).sample(values)
            values = blended
        return self._by_object(values)

    @cached_property
    def _geometry(self) -> Geometry:
        return part_groups.geometry(self.objects)

    @cached_property
    def _proxy(self) -> Proxy | None:
        landmarks = _in_world(self.face, self.landmarks)
        return proxy_of(self._geometry, landmarks) if self.may_use_proxy else None

    def _by_object(self, rows: NDArray) -> dict[Object, NDArray]:
        ends = np.cumsum([len(mesh_of(obj).vertices) for obj in self.objects])
        return dict(zip(self.objects, np.split(rows, ends[:-1]), strict=True))

    @property
    def places(self) -> dict[str, Floats]:
        """The landmarks' places in the world."""
        points, given = meshes.world_points(self.face), _in_world(self.face, self.landmarks)
        return {
            name: points[at] if isinstance(at, int) else np.array(at) for name, at in given.items()
        }

    @property
    def middles(self) -> dict[str, Floats]:
        """The places of the eyes and the mouth in the world, as `clicks` gives them."""
        at = self.places
        return {
            click: np.mean([at[stops[2]] for stops in OPENINGS[name].values()], axis=0)
            for click, name in zip(CLICKS, ("eye.L", "eye.R", "mouth"), strict=True)
        }

    def to_local(self, obj: Object) -> Floats:
        """Return the matrix from face space to an object's own coordinates."""
        return np.linalg.inv(self.head.placement.to_face @ np.array(obj.matrix_world))


def visible_surfaces() -> list[Object]:
    view_layer().update()
    return [obj for obj in view_layer().objects if meshes.is_surface(obj) and obj.visible_get()]


def candidates(chosen: Object | None) -> list[Object]:
    """Return the meshes that may be the face: any, or those that go with the chosen object."""
    visible = visible_surfaces()
    if chosen is not None:
        armature = armature_of(chosen)
        siblings = [
            obj for obj in visible if obj != chosen and armature and armature_of(obj) == armature
        ]
        visible = [chosen, *siblings] if meshes.is_surface(chosen) else siblings
    if not visible:
        raise MienError(
            f"'{chosen.name}' is not a mesh with faces" if chosen else "there is no mesh to rig"
        )
    return visible


def find_head(
    chosen: Object | None,
    given: LandmarkSource,
    others: Iterable[Object] = (),
    for_completing: bool = False,
) -> HeadSelection:
    """Use the given landmarks, or else the rig's own with the user's edits, or else detect them.

    `for_completing` detects a coarse rig's again, since they have been moved onto its vertices.
    """
    possible = candidates(chosen)
    if isinstance(given, dict):
        found = _detected(possible, given)
    elif given is not None:
        found = _from_file(possible, given)
    elif face := next(filter(RigData.is_on, possible), None):
        found = _from_rig(face)
        if for_completing and _is_as_detected(face) and _is_coarse(found):
            found = _detected(possible, found.middles)
    else:
        found = _detected(possible)
    face, selected = found.face, set(others)
    if found.tracing is None and for_completing:
        found.tracing = given_tracing(meshes.geometry([face]), _in_world(face, found.landmarks))
    if found.tracing is None or not found.tracing.is_unusable:
        to_face = locate(_in_world(face, found.landmarks), meshes.world_points(face)).to_face
    else:  # Its landmarks may have fallen far from their places.
        to_face = np.linalg.inv(found.tracing.from_face)
    for obj in visible_surfaces():
        armature = armature_of(obj)
        if obj == face or armature not in (None, armature_of(face)) or RigData.is_on(obj):
            continue
        on_head = is_on_head(transformed(to_face, meshes.world_points(obj)))
        is_tied = armature or part_groups.has_roles(obj)
        if obj in selected or (on_head.any() if is_tied else on_head.all()):
            found.objects.append(obj)
    return found


def _from_file(possible: list[Object], given: LandmarkFile) -> HeadSelection:
    failures = []
    for obj in sorted(
        possible, key=lambda obj: (obj.name != given.mesh, -len(mesh_of(obj).vertices))
    ):
        try:
            locate(_in_world(obj, given.points), meshes.world_points(obj))
        except MienError as error:
            failures.append(error.cause)
        else:
            return HeadSelection([obj], given.points | _cut_margins(obj, given.points))
    raise MienError(failures[0], given.source)


def _cut_margins(face: Object, given: Landmarks) -> Landmarks:
    """Return the marked vertices that lie at given places, where a cut's other side does too."""
    marked, points = later_edits.marked_margins(mesh_of(face)), meshes.rest_points(face)
    return {
        name: vertex
        for name, vertex in marked.items()
        if isinstance(at := given.get(name), tuple) and np.allclose(at, points[vertex])
    }


def _is_as_detected(face: Object) -> bool:
    is_found = bool(required(RigData.load(face)).confidence) and not landmark_empties.dragged(face)
    return is_found and not stored.ORIGINAL.is_on(face)


def _is_coarse(found: HeadSelection) -> bool:
    return replace(found, may_use_proxy=True).head.style.is_coarse


def _from_rig(face: Object) -> HeadSelection:
    if (rig_data := required(current_rig(face))).is_stale:
        return _detected([face])
    dragged = landmark_empties.dragged(face)
    confidence = {name: sure for name, sure in rig_data.confidence.items() if name not in dragged}
    return HeadSelection([face], parse(rig_data.landmarks).points | dragged, confidence)


def clues_of(objects: list[Object], skin_count: int) -> Clues:
    """Return the clues of these meshes, of which the first so many may be the skin."""
    geometry = meshes.geometry(objects)
    readers = partial(materials.appearance, objects), partial(rig_clues, objects)
    return Clues(geometry, geometry.owners < skin_count, *readers)


def _at_rest(clues: Clues, face: Object, clicks: Clicks) -> Clicks:
    """Return clicks on a head that its body has moved, or that is shown at rest, as at rest."""
    unposed, places = np.linalg.inv(head_parent_transform(face)), np.array([*clicks.values()])
    ways = places, transformed(unposed, places)
    nearer = min(ways, key=lambda way: clues.surface.bvh.anchors(way).gaps.sum())
    return dict(zip(clicks, nearer, strict=True))


def _detected(possible: list[Object], clicks: Clicks | None = None) -> HeadSelection:
    # Eyeballs help to find the lids, and may be separate objects that nothing ties to the face.
    near = [obj for obj in visible_surfaces() if obj not in possible and armature_of(obj) is None]
    geometry = (clues := clues_of([*possible, *near], len(possible))).geometry
    try:
        detection = detect(clues, clicks and _at_rest(clues, possible[0], clicks))
    except NoFaceError as error:
        if count := len(key_discovery.key_map([*filter(key_discovery.key_names, possible)])):
            works = (
                f"but {count} of its own shape keys already work, so it can be animated as it is"
            )
            longer = NoFaceError(f"{error.cause}, {works}")
            longer.guess = error.guess
            raise longer from error
        raise
    face = possible[owner := geometry.owners[detection.vertices[fp.CHIN]]]
    start = int(np.searchsorted(geometry.owners, owner))
    to_local = np.linalg.inv(np.array(face.matrix_world))
    landmarks: Landmarks = {
        # A stuck-on eye may be an object of its own, so its landmarks are given as places.
        name: vertex - start
        if geometry.owners[vertex] == owner
        else tuple(transformed(to_local, geometry.points[vertex]).tolist())
        for name, vertex in detection.vertices.items()
    }
    landmarks |= later_edits.marked_margins(mesh_of(face))
    return HeadSelection([face], landmarks, detection.confidence, detection.tracing)


def _in_world(face: Object, landmarks: Landmarks) -> Landmarks:
    size = len(mesh_of(face).vertices)
    for name, landmark in landmarks.items():
        if isinstance(landmark, int) and landmark >= size:
            raise MienError(
                f"landmark {name} is vertex {landmark}, but '{face.name}' has only {size}"
            )
    return _moved(landmarks, np.array(face.matrix_world))


def _moved(landmarks: Landmarks, matrix: Floats) -> Landmarks:
    return {
        name: at if isinstance(at, int) else tuple(transformed(matrix, np.array(at)).tolist())
        for name, at in landmarks.items()
    }
