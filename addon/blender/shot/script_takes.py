"""Keeps a baked script with its action, so that baking the shot again plays it too."""

import zlib
from collections.abc import Sequence

from bpy.types import Action, Scene

from ...formats import timeline_json
from ...model.moves import Recording, of_type
from ...model.timeline import Timeline
from ..animation import baked_actions
from ..character.character import Character
from ..common import stored
from ..common.timing import scene_fps

# A longer capture is not kept, since it would swell every undo step. Ten minutes of ARKit's fit.
_MAX_VALUES = 2_500_000


def remember(action: Action, played: Sequence[Timeline], start: int) -> None:
    clips = (move.clip for own in played for move in of_type(own.moves, Recording))
    if sum(len(clip.times) * len(clip.channels) for clip in clips) <= _MAX_VALUES:
        documents = [*map(timeline_json.as_document, played)]
        stored.SCRIPT_TAKE.save(action, {"start": start, "timelines": documents})


def playing(character: Character) -> Action | None:
    """Return the bake that the face plays, if that has a script."""
    action = baked_actions.playing_bake(character)
    return action if action and stored.SCRIPT_TAKE.is_on(action) else None


def timelines(scene: Scene, character: Character, start: int) -> list[Timeline]:
    """Return the playing script's timelines, in a shot that begins on frame `start`."""
    if (action := playing(character)) is None:
        return []
    try:
        kept = stored.SCRIPT_TAKE.load(action)
        found, delay = (
            map(timeline_json.parse, kept["timelines"]),
            (kept["start"] - start) / scene_fps(scene),
        )
        return [own.delayed(delay) if delay else own for own in found]
    except (KeyError, TypeError, ValueError, zlib.error) as error:
        raise stored.SCRIPT_TAKE.damaged(action) from error
