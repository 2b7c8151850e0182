"""What Mien notes on a baked action, and deciding by it which earlier bakes may be deleted."""

import re
import zlib
from collections.abc import Collection
from dataclasses import asdict, dataclass, fields, replace

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

from ...errors import MienError, Warn
from ...model.control_layout import GROUPS
from ..common import compat, stored
from ..common.fcurves import PLACES, has_plain_keys


@dataclass(frozen=True)
class BakeRecord:
    """Before Blender 4.4 a bake is several actions, which share an `id`.

    The others are companions of the face's, and `part` names what each of those animates. In the
    release's bakes, `action`, `part`, `face` and `fps` are None.
    """

    name: str  # This is the name that was asked for.
    id: str
    face: str | None
    fps: float | None
    is_layered: bool  # Mien has put it on an NLA strip.
    action: str | None = None  # This is the name that Blender gave it.
    part: str | None = None
    checksum: str = ""
    is_shelved: bool = False  # Its fake user is of Mien's setting.


def mark(action: Action, record: BakeRecord, part: str | None) -> None:
    marked = replace(record, action=action.name, part=part, checksum=_checksum(action))
    stored.BAKE.save(action, asdict(marked))


def record_of(action: Action | None) -> BakeRecord | None:
    """Return an action's record, unless it has none, or one that this Mien cannot read."""
    try:
        document = stored.BAKE.load(action) if action else {}
        record = BakeRecord(**{field.name: document[field.name] for field in fields(BakeRecord)})
    except (MienError, KeyError):
        return None
    if record.action is None and action:
        # The release told a companion only by its name.
        found = re.fullmatch(rf"{re.escape(record.name)} \((.+?)\)( \(edited\))?", action.name)
        part = found[1] if found and found[1] != "edited" else None
        return replace(record, action=f"{record.name} ({part})" if part else record.name, part=part)
    return record


def companions(action: Action) -> dict[str, Action]:
    """Return the other actions of a bake, by what each animates."""
    if (own := record_of(action)) is None:
        return {}
    records = _all_records().items()
    return {record.part: other for other, record in records if record.id == own.id and record.part}


def keep_in_file(action: Action) -> None:
    """Give an action a fake user, so that Blender saves it even when nothing plays it."""
    if not action.use_fake_user and not action.library:
        action.use_fake_user = True
        if record_of(action):
            stored.BAKE.save(action, stored.BAKE.load(action) | {"is_shelved": True})


def retire(taken_off: Collection[Action], name: str, face: Object, warn: Warn) -> None:
    """Make way for a new bake of this name. Only this face's own, untouched, is deleted."""
    records = _all_records()
    replaced = [
        action
        for action, record in records.items()
        if record.name == name and record.action == action.name
        if action.users == action.use_fake_user and _belongs_to(face, record, action in taken_off)
    ]
    edited = {records[action].id for action in replaced if _is_edited(action, records[action])}
    # A bake that has been renamed or copied still needs its companions.
    living = {own.id for action, own in records.items() if action not in replaced and not own.part}
    for action in taken_off:
        if not action.users:
            keep_in_file(action)
    for action in replaced:
        if (record := records[action]).id in edited:
            keep_in_file(action)
            action.name += " (edited)"
            if not record.part:
                warn(f"the last bake had been edited, and is kept as '{action.name}'")
        elif not (record.part and record.id in living):
            bpy.data.actions.remove(action)


def _all_records() -> dict[Action, BakeRecord]:
    local = (action for action in bpy.data.actions if not action.library)
    return {action: record for action in local if (record := record_of(action))}


def _belongs_to(face: Object, record: BakeRecord, was_playing: bool) -> bool:
    """Go by the face's name, or if no object has that any more, by where the bake was playing."""
    return record.face == face.name or (was_playing and (record.face or "") not in bpy.data.objects)


def _is_edited(action: Action, record: BakeRecord) -> bool:
    return bool(
        (action.use_fake_user and not record.is_shelved)
        or action.asset_data
        or action.pose_markers
        or action.use_frame_range
        or action.use_cyclic
        or any(not name.startswith("mien_") for name in action.keys())  # noqa: SIM118
        or any(map(_has_settings, compat.curves_of(action)))
        or record.checksum != _checksum(action)
    )


def _has_settings(curve: FCurve) -> bool:
    is_plain = curve.extrapolation == "CONSTANT" and has_plain_keys(curve)
    is_regrouped = curve.group is not None and curve.group.name not in GROUPS
    return curve.mute or curve.lock or is_regrouped or not is_plain


def _checksum(action: Action) -> str:
    total = 0
    for curve in compat.curves_of(action):
        total = zlib.crc32(f"{curve.data_path} {len(curve.modifiers)}".encode(), total)
        numbers = np.empty(2 * len(curve.keyframe_points), dtype=np.float32)
        for name in PLACES:
            curve.keyframe_points.foreach_get(name, numbers)
            total = zlib.crc32(numbers.tobytes(), total)
        modes = np.empty(len(curve.keyframe_points), dtype=np.int32)
        curve.keyframe_points.foreach_get("interpolation", modes)
        total = zlib.crc32(modes.tobytes(), total)
    return f"{total:08x}"
