"""Keeps the script or capture that a character last baked, so that every later bake plays it too.

It is on a hidden text of its own, since Blender would copy it often if it were on the scene.
"""

import zlib
from typing import NamedTuple

import bpy
from bpy.types import Scene, Text

from ...formats import timeline_json
from ...model.timeline import Timeline
from ..animation import baked_actions
from ..character import identity
from ..character.character import Character
from ..common import stored
from ..common.timing import scene_fps


class Kept(NamedTuple):
    start: int
    timelines: list[Timeline]

    def from_frame(self, start: int, fps: float) -> list[Timeline]:
        """Return the timelines in a shot that begins on frame `start`."""
        delay = (self.start - start) / fps
        return [timeline.delayed(delay) if delay else timeline for timeline in self.timelines]


def new_holder(name: str, kept: Kept) -> Text:
    holder = bpy.data.texts.new(f".{name}")
    holder.use_fake_user = False
    documents = [*map(timeline_json.as_document, kept.timelines)]
    stored.SCRIPT_TAKE.save(holder, {"start": kept.start, "timelines": documents})
    return holder


def holder_of(scene: Scene, character: Character) -> Text | None:
    """Return the text that holds the script. A bake brings its own along."""
    action = baked_actions.playing_bake(character)
    brought = action.get(stored.SCRIPT_HOLDER) if action else None
    return identity.find(scene, character.face).script or brought


def load(holder: Text) -> Kept:
    try:
        document = stored.SCRIPT_TAKE.load(holder)
        return Kept(document["start"], [*map(timeline_json.parse, document["timelines"])])
    except (KeyError, TypeError, ValueError, zlib.error) as error:
        raise stored.SCRIPT_TAKE.damaged(holder) from error


def timelines(scene: Scene, character: Character, start: int) -> list[Timeline]:
    """Return the script's timelines, in a shot that begins on frame `start`."""
    holder = holder_of(scene, character)
    return load(holder).from_frame(start, scene_fps(scene)) if holder else []
