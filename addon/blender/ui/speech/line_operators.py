"""Editing a line that a character already has: its timing, mouth shapes, words and acting."""

import textwrap
from typing import Any

from bpy.types import Context, Event

from ....errors import MienError, unknown
from ....jobs import Job
from ...common import stored
from ...common.access import required, scene_of
from ...common.props import EnumProperty, FloatProperty, StringProperty
from ...settings.character import EMOTION_ITEMS
from .. import lazy
from ..baking import BakeOperator
from ..base import CharacterOperator, Status, character_in
from ..context import window_manager

NO_EMOTION = "NONE"


def emotion_property() -> Any:
    items = [
        (NO_EMOTION, "As Heard", "As its recording sounds, or as the rest of the shot has it", 0)
    ]
    items += [(*item[:3], number) for number, item in enumerate(EMOTION_ITEMS, 1)]
    description = "What is felt for as long as the line lasts"
    return EnumProperty("Emotion", description, items=items, skip_save=True)


class LineOperator(CharacterOperator):
    strip: str = StringProperty("Strip", "The name of its sound strip", hidden=True, skip_save=True)

    def line(self, context: Context) -> Any:
        strip = lazy.dialogue_strips.strip_named(scene_of(context), self.strip)
        if strip not in lazy.dialogue_strips.listed(scene_of(context), character_in(context).face):
            raise MienError(f"'{self.strip}' is not one of this character's lines")
        return strip


class MIEN_OT_show_line(LineOperator):
    """Show or hide these on the timeline. Drag one to retime it, or rename a shape; then bake"""

    bl_idname = "mien.show_line"
    bl_label = "Show on the Timeline"

    kind: str = EnumProperty(
        "Show",
        "What gets a marker",
        items=(("WORDS", "Words", "Each word"), ("PHONES", "Mouth Shapes", "Each sound")),
    )

    def run(self, context: Context) -> None:
        scene, strip = scene_of(context), self.line(context)
        lazy.line_markers.apply_edits(scene)
        if lazy.line_markers.showing(scene) == (strip.name, self.kind.lower()):
            lazy.line_markers.hide(scene)
        else:
            lazy.line_markers.show(scene, strip, self.kind.lower())


class MIEN_OT_retype_line(BakeOperator, LineOperator):
    """Change the words, and bake. A typed line is spoken anew, and a recording is heard anew"""

    bl_idname = "mien.retype_line"
    bl_label = "Retype Line"

    text: str = StringProperty("Words", "What is said", skip_save=True)

    def invoke(self, context: Context, event: Event) -> Status:
        self.interactive = True
        if self.text:
            return self.execute(context)
        strip = self.line(context)
        heard = " ".join(word.text for word in lazy.dialogue_strips.analysis_of(strip).words)
        self.text = stored.DIALOGUE.load(strip).get("text") or heard
        return window_manager(context).invoke_props_dialog(self, width=520)

    def job(self, context: Context) -> Job[str]:
        scene, character = scene_of(context), character_in(context)
        yield from lazy.new_lines.retype(
            scene, character.face, self.line(context), self.text, self.warn
        )
        return self.bake_shot(scene, character)


def _object_names(operator: object, context: Context, typed: str) -> list[str]:
    return [obj.name for obj in scene_of(context).objects]


class MIEN_OT_direct_line(BakeOperator, LineOperator):
    """Give the line an emotion, stressed words and a look, which move and go with it"""

    bl_idname = "mien.direct_line"
    bl_label = "Direct Line"

    emotion: str = emotion_property()
    intensity: float = FloatProperty(
        "Intensity",
        "How strongly it is felt. At 0 no emotion is taken from its recording",
        min=0,
        max=1,
        default=0.8,
        subtype="FACTOR",
        skip_save=True,
    )
    stress: str = StringProperty("Stress", "Words of the line to stress", skip_save=True)
    look_at: str = StringProperty(
        "Look At",
        "An object or a character to look at meanwhile",
        search=_object_names,
        skip_save=True,
    )

    def invoke(self, context: Context, event: Event) -> Status:
        self._fill_in(context)
        self.interactive = True
        return window_manager(context).invoke_props_dialog(self)

    def _fill_in(self, context: Context) -> None:
        """Take whatever has been left out from the line as it is directed now."""
        scene, now = scene_of(context), lazy.dialogue_strips.direction_of(self.line(context))
        target = lazy.identity.find(scene, character_in(context).face).target(scene, now.look)
        said = lazy.line_acting.words_of(lazy.dialogue_strips.analysis_of(self.line(context)))
        values = {"emotion": now.emotion or NO_EMOTION, "intensity": now.intensity}
        values |= {"stress": " ".join(word for word in now.stress if word in said)}
        for name, value in (values | {"look_at": target.name if target else ""}).items():
            if not self.properties.is_property_set(name):
                setattr(self, name, value)

    def draw(self, context: Context) -> None:
        layout = required(self.layout)
        words = stored.DIALOGUE.load(self.line(context)).get("words", "")
        for row in textwrap.wrap(words, 44):
            layout.label(text=row, translate=False)
        if heard := stored.DIALOGUE.load(self.line(context)).get("heard"):
            layout.label(text=f"Heard: {heard}", icon="LIGHT")
        layout.use_property_split = True
        for name in ("emotion", "intensity", "stress", "look_at"):
            layout.prop(self, name)

    def job(self, context: Context) -> Job[str]:
        scene, character, strip = scene_of(context), character_in(context), self.line(context)
        self._fill_in(context)
        if (target := scene.objects.get(self.look_at)) is None and self.look_at:
            raise MienError(unknown("object", self.look_at, scene.objects.keys()))
        emotion = "" if self.emotion == NO_EMOTION else self.emotion
        direction = lazy.line_acting.Direction(emotion, self.intensity, (*self.stress.split(),))
        yield from lazy.new_lines.direct(scene, character.face, strip, direction, self.warn)
        look = lazy.markers.label_for(scene, character, target)
        lazy.dialogue_strips.direct(strip, direction._replace(look=look))
        return self.bake_shot(scene, character)


CLASSES = (MIEN_OT_show_line, MIEN_OT_retype_line, MIEN_OT_direct_line)
