"""What Mien notes on a baked action, and deciding by it which earlier bakes may be deleted."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field, fields, replace

import bpy
from bpy.types import Action

from ...errors import MienError, Warn
from ...migrations import Document
from ..common import compat, ownership, stored
from ..common.access import Animated


@dataclass(frozen=True)
class BakeRecord:
    """What Mien notes on a baked action.

    Before Blender 4.4 a bake is several actions, which share an `id`. The others are companions of
    the face's, and `part` names what each of those animates. What an older version did not note is
    None.
    """

    name: str  # This is the name that was asked for.
    id: str
    fps: float | None
    is_layered: bool  # Mien has put it on an NLA strip.
    character: str | None = None
    # These are the signatures of the shot that it was made from.
    sync: str | None = None
    acting: str | None = None
    overrides: Document = field(default_factory=dict)  # A script may ask for another seed, say.
    action: str | None = None  # This is the name that Blender gave it.
    part: str | None = None
    checksum: str = ""
    is_shelved: bool = False  # Its fake user is of Mien's setting.


def action_for(owner: Animated, name: str, parts: dict[Action, str | None]) -> Action:
    """Return the action that is to animate `owner`, and enter it among a bake's `parts`."""
    action = compat.action_for(owner, name, next(iter(parts), None))
    parts.setdefault(action, compat.label_of(owner) if parts else None)
    return action


def mark(action: Action, record: BakeRecord, part: str | None) -> None:
    marked = replace(
        record, action=action.name, part=part, checksum=ownership.action_signature(action)
    )
    stored.BAKE.save(action, asdict(marked))


def record_of(action: Action | None) -> BakeRecord | None:
    """Return an action's record, unless it has none, or one that this Mien cannot read."""
    try:
        document = stored.BAKE.load(action) if action else {}
        return BakeRecord(**{entry.name: document[entry.name] for entry in fields(BakeRecord)})
    except (MienError, KeyError):
        return None


def companions(action: Action) -> dict[str, Action]:
    """Return the other actions of a bake, by what each animates."""
    if (main := record_of(action)) is None:
        return {}
    records = _all_records().items()
    return {record.part: other for other, record in records if record.id == main.id and record.part}


def keep_in_file(action: Action) -> None:
    """Give an action a fake user, so that Blender saves it even when nothing plays it."""
    if not action.use_fake_user and not action.library:
        action.use_fake_user = True
        if record_of(action):
            stored.BAKE.save(action, stored.BAKE.load(action) | {"is_shelved": True})


def rename(action: Action, name: str) -> None:
    """Rename a bake, without that counting as the user's doing."""
    is_as_named = (record := record_of(action)) and record.action == action.name
    action.name = name
    if is_as_named:
        stored.BAKE.save(action, stored.BAKE.load(action) | {"action": action.name})


def is_edited(action: Action) -> bool:
    record = record_of(action)
    return record is None or ownership.is_action_edited(action, record.checksum, record.is_shelved)


def retire(taken_off: Collection[Action], new: BakeRecord, warn: Warn) -> None:
    """Make way for a new bake. Only the character's own of that name, untouched, is deleted."""
    records = _all_records()
    replaced = [
        action
        for action, record in records.items()
        if record.name == new.name and record.action == action.name
        if action.users == action.use_fake_user
        if action in taken_off or record.character == new.character
    ]
    edited = {records[action].id for action in replaced if is_edited(action)}
    # A bake that has been renamed or copied still needs its companions.
    living = {
        kept.id for action, kept in records.items() if action not in replaced and not kept.part
    }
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
            delete(action)


def delete(action: Action) -> None:
    """Delete a bake, and its script if nothing else plays that."""
    script = action.get(stored.SCRIPT_HOLDER)
    bpy.data.actions.remove(action)
    if script and not script.users:
        bpy.data.texts.remove(script)


def names() -> set[str]:
    return {record.name for record in _all_records().values()}


def _all_records() -> dict[Action, BakeRecord]:
    local = (action for action in bpy.data.actions if not action.library)
    return {action: record for action in local if (record := record_of(action))}
