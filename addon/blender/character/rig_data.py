"""What Mien remembers about a rig, which it keeps on the face's object."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

from bpy.types import Object

from ..common import stored

_last_read: dict[str, "RigData"] = {}


@dataclass(frozen=True)
class RigData:
    """What a generated rig stores on its face.

    Positions and matrices are in the face's own coordinates, and FAPUs in face space.

    `landmarks` has the form of a landmark file. `confidence` is for those that were detected, and
    `feature_vertices` for the feature points that lie on the face's own mesh. `anchors` has the
    place of each vertex that is named here, by which `rig_tracking` follows edits to the mesh.
    """

    to_face: list[list[float]]
    vertex_count: int
    landmarks: dict[str, Any]
    feature_points: dict[str, list[float]]
    fapus: dict[str, float]
    sets: list[str]
    confidence: dict[str, float] = field(default_factory=dict)
    feature_vertices: dict[str, int] = field(default_factory=dict)
    bones: dict[str, str] = field(default_factory=dict)
    mouth_lacks: list[str] = field(default_factory=list)  # It may lack an opening, cavity or teeth.
    anchors: dict[str, list[float]] = field(default_factory=dict)
    parts: list[list[str]] = field(
        default_factory=list
    )  # Each is an object, a material and a role.
    has_keyed_gaze: bool = False  # Its eyeballs were added, and the user's eye bones lack them.
    is_stale: bool = False  # The mesh has changed so much that its places mean nothing any more.

    def store(self, face: Object) -> None:
        stored.RIG.save(face, stored.RIG.load(face) | asdict(self))

    @staticmethod
    def is_on(obj: Object) -> bool:
        return stored.RIG.is_on(obj)

    @classmethod
    def load(cls, face: Object) -> "RigData | None":
        """Return the face's rig data as it was stored, without any fields that are not known."""
        if not cls.is_on(face):
            return None
        # A live tick asks twice, and parsing the same text again would be a quarter of its time.
        if (known_data := _last_read.get(text := str(face[stored.RIG.name]))) is not None:
            return known_data
        document = stored.RIG.load(face)
        known = {entry.name for entry in fields(cls)}
        try:
            _last_read.clear()
            values = {name: value for name, value in document.items() if name in known}
            return _last_read.setdefault(text, cls(**values))
        except TypeError as error:
            raise stored.RIG.damaged(face) from error
