"""What is remembered of a rig, on its face's object."""

from dataclasses import asdict, dataclass
from typing import Any

from bpy.types import Object

from ...errors import MienError
from ..storage import stored

_PROPERTY = "mien_rig"


@dataclass(frozen=True)
class RigData:
    """Positions and matrices are in the face's own coordinates."""

    to_face: list[list[float]]
    vertex_count: int
    landmarks: dict[str, Any]  # as given or found, in the form of a landmark file
    confidence: dict[str, float]  # for those that were found
    feature_points: dict[str, list[float]]
    feature_vertices: dict[str, int]  # for the points that are on this object
    fapus: dict[str, float]  # in face space
    bones: dict[str, str]
    sets: list[str]
    mouth_lacks: list[str]  # of "opening", "cavity" and "teeth"

    def store(self, face: Object) -> None:
        stored.save(face, _PROPERTY, asdict(self))

    @staticmethod
    def erase(face: Object) -> None:
        face.pop(_PROPERTY, None)

    @staticmethod
    def is_on(obj: Object) -> bool:
        return _PROPERTY in obj

    @classmethod
    def load(cls, face: Object) -> "RigData | None":
        try:
            return cls(**stored.load(face, _PROPERTY)) if cls.is_on(face) else None
        except TypeError as error:
            cause = f"the '{_PROPERTY}' property of '{face.name}' is damaged; delete it"
            raise MienError(cause) from error
