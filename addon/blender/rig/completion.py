"""Gives a head the lids, eyeballs and mouth that it lacks, as part of its own mesh."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...errors import MienError
from ...maths import Ints, lengths, transformed
from ...model import point_names as fp
from ...model.feature_points import OPENINGS, TWIN, Landmarks
from ...rigging.anatomy.part_roles import HEAD
from ...rigging.anatomy.placement import locate
from ...rigging.completion.plan import Plan, lacking, lip_marks, margins_of, planned
from ...rigging.completion.skin import Skin
from ...rigging.detection.clues import Clues
from ...rigging.geometry.surface import Surface
from ..character import generated_keys
from ..character.style import style_of
from ..common import materials, meshes
from ..common.access import mesh_of, required
from . import later_edits, part_groups
from .added_materials import AddedMaterials
from .eye_cutting import cut_eye
from .head_finding import HeadSelection
from .mesh_cutting import Cutter, cutting
from .mouth_cutting import cut_mouth, inscribe, put_away
from .own_pieces import may_be_replaced, own_pieces, riders

_MAX_PIECE_SIZE, _ROUND_LIDS = 85.0, 1.5  # These are millimetres in face space.


class Completion:
    """Plans at once, which changes nothing."""

    def __init__(self, found: HeadSelection) -> None:
        self._found = found = _from_in_front(found)
        tracing, head = required(found.tracing), None
        self._to_face = np.linalg.inv(tracing.from_face)
        with suppress(MienError):  # Its landmarks may have fallen together, for want of vertices.
            head = None if tracing.is_unusable else found.head
        eyes, lacks = lacking(head, tracing.places)
        self.plan: Plan | None = None
        if not (eyes or lacks or tracing.is_coarse or may_be_replaced(found, head)):
            return
        points = transformed(self._to_face, meshes.world_points(found.face))
        places = {
            name: transformed(self._to_face, place) for name, place in found.places.items()
        } | dict(tracing.places)
        if head:  # Those that the user has not placed have been worked out by now.
            to_own = self._to_face @ np.linalg.inv(head.placement.to_face)
            derived = {name: head.skin.points[at] for name, at in head.fit.landmarks.items()}
            places = {name: transformed(to_own, at) for name, at in derived.items()} | places
        geometry = meshes.geometry(found.objects)
        clues = Clues(geometry, geometry.owners == 0)
        chin = clues.welded_as[lengths(points - places[fp.CHIN]).argmin()]
        whole = Surface(transformed(self._to_face, clues.surface.points), clues.drawn.triangles)
        low, high = clues.island_bounds(whole.points)
        islands = clues.island[whole.triangles[:, 0]]
        is_skin, is_small = islands == clues.island[chin], (high - low).max(1) < _MAX_PIECE_SIZE
        self._is_skin = (clues.island[clues.welded_as] == clues.island[chin])[: len(points)]
        looks = materials.appearance(found.objects, is_sharp=True)
        skin = Skin(whole, looks, is_skin, is_small[islands] & ~is_skin, np.arange(len(islands)))
        marks = np.full((len(geometry.points), 2), -1.0)
        if head and lacks:
            marks = lip_marks(head)[np.concatenate([*found.rows.values()])]
        self._marks, is_bag = marks[: len(points)], (marks[geometry.triangles, 0] > 0).any(axis=1)
        self._triangles = geometry.triangles
        tracing = tracing._replace(places=places)
        plan = planned(
            skin,
            tracing,
            eyes,
            lacks,
            is_bag,
            own_pieces(found, head, geometry),
            style_of(found.face),
        )
        self.plan = plan if plan.is_needed else None
        self._riders = riders(found, head)
        for own in plan.replaced.values():
            self._riders[geometry.triangles[own]] = False

    def carry_out(self) -> Landmarks:
        """Change the face's mesh, and return its landmarks as they then are."""
        face, plan = self._found.face, required(self.plan)
        unsculpted = [name for name, same in generated_keys.generated_keys(face).items() if same]
        looks = AddedMaterials(face, plan)
        with cutting(face, self._to_face, self._is_skin, self._marks) as cutter:
            cutter.divide(plan.longest_edges, self._riders)
            rims = {name: cut_eye(cutter, eye, looks, name) for name, eye in plan.eyes.items()}
            for name, lines in plan.lines.items():
                rims[name] = [inscribe(cutter, line) for line in lines]
            if plan.mouth:
                lips = cut_mouth(cutter, plan.mouth, plan.teeth_and_tongue(), looks)
                rims |= {"mouth": lips} if plan.mouth.ending == "seal" else {}
            for name, triangles in plan.replaced.items():
                if all(map(len, rims.get(name, ()))):  # If the cut has failed, they are needed.
                    put_away(cutter, np.unique(self._triangles[triangles]), plan.behind(name))
            cutter.weigh(part_groups.group_of(HEAD), self._worn(cutter, plan), 1.0)
            landmarks = self._landmarks(cutter, plan, rims)
        generated_keys.mark_as_generated(face, unsculpted)
        later_edits.mark_margins(mesh_of(face), landmarks)
        return landmarks

    def _worn(self, cutter: Cutter, plan: Plan) -> Ints:
        own = cutter.skin[required(self._found.tracing).worn.holds(cutter.places[cutter.skin])]
        for eye in plan.eyes.values():
            own = own[eye.outside(cutter.places[own]) > _ROUND_LIDS]
        return own

    def _landmarks(self, cutter: Cutter, plan: Plan, rims: dict[str, list[Ints]]) -> Landmarks:
        landmarks = dict(self._found.landmarks)
        gone = {at for own in plan.replaced.values() for at in self._triangles[own].flat}
        gone.update(np.setdiff1d(np.flatnonzero(self._is_skin), cutter.skin) if gone else ())
        gone.update(self._triangles[plan.riding_brows].flat)
        lost = [name for name, at in landmarks.items() if at in gone]
        for name in [*required(self._found.tracing).places, *lost]:
            landmarks[name] = cutter.nearest(plan.places[name])
        for name, sides in rims.items():
            if not all(map(len, sides)):
                continue
            every, wanted = np.concatenate(sides), margins_of(name, plan.places)[0, :, 0]
            across = cutter.places @ (plan.eyes[name].axes[0] if name in plan.eyes else [1, 0, 0])
            x = across[every]
            wanted = np.interp(wanted, wanted[[0, -1]], [x.min(), x.max()])
            for stops, own in zip(OPENINGS[name].values(), sides, strict=True):
                # Under an overhanging lip, the cut runs through more than one layer.
                misses = np.abs(across[own] - wanted[:, None])
                nearest = (misses + 0.2 * cutter.places[own, 1] * (name == "mouth")).argmin(axis=1)
                landmarks |= dict(zip(stops, own[nearest].tolist(), strict=True))
                landmarks |= {stops[0]: int(every[x.argmin()]), stops[-1]: int(every[x.argmax()])}
        return landmarks


def _from_in_front(found: HeadSelection) -> HeadSelection:
    """Turn round a mask that was seen from within, or its mouth would be built before it."""
    tracing = required(found.tracing)
    traced = {name: transformed(tracing.from_face, at) for name, at in tracing.places.items()}
    places: Landmarks = {name: tuple(at.tolist()) for name, at in (found.places | traced).items()}
    with suppress(MienError):  # Rigging will say so, if they make no face.
        if (locate(places, meshes.world_points(found.face)).to_face @ tracing.from_face)[1, 1] < 0:
            landmarks = {TWIN.get(name, name): at for name, at in found.landmarks.items()}
            return replace(found, landmarks=landmarks, tracing=tracing.turned_round())
    return found
