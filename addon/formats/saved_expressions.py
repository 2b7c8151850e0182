"""A saved expression: a pose as JSON."""

from typing import Any

from ..errors import BadEntry, MienError, quoted
from ..migrations import EXPRESSION
from ..model.channels import RANGES, Pose, as_pose
from ..model.units import SHAPES
from .json_documents import lower_cased, upgraded

_SPELLINGS = {name.lower(): name for name in (*SHAPES, *RANGES)}


def parse(document: Any) -> Pose:
    document = upgraded(document, EXPRESSION)
    entries = lower_cased(document, ("channels",))
    if not isinstance(entries.get("channels"), dict):
        raise MienError('expected an object with "channels"')
    pose: Pose = {}
    for name, value in entries["channels"].items():
        try:
            if not isinstance(value, int | float) or abs(value) > 1e9:
                raise MienError(f"{name} must be a number within its range, not {quoted(value)}")
            pose |= as_pose({_SPELLINGS.get(name.strip().lower(), name): value})
        except MienError as error:
            raise BadEntry(error.cause, f'"{name}"') from error
    return pose


def as_document(pose: Pose) -> dict[str, Any]:
    channels = {name: round(value, 4) for name, value in pose.items()}
    return {**EXPRESSION.header, "channels": channels}
