"""Editing a line that a character already has: its timing, mouth shapes, words and acting."""

import textwrap
from typing import Annotated, Any

from bpy.props import EnumProperty, FloatProperty, StringProperty
from bpy.types import Context, Event

from ....errors import MienError, unknown
from ....jobs import Job
from ...common import stored
from ...common.access import required, scene_of
from ...settings.character import EMOTION_ITEMS
from ..baking import BakeOperator
from ..base import CharacterOperator, Status, character_in
from ..context import window_manager

NO_EMOTION = "NONE"


def emotion_property() -> Any:
    items = [(NO_EMOTION, "None", "As the rest of the shot has it", 0)]
    items += [(*item[:3], number) for number, item in enumerate(EMOTION_ITEMS, 1)]
    description = "What is felt for as long as the line lasts"
    return EnumProperty(name="Emotion", description=description, items=items, options={"SKIP_SAVE"})


class LineOperator(CharacterOperator):
    strip: Annotated[
        str,
        StringProperty(
            name="Strip", description="The name of its sound strip", options={"HIDDEN", "SKIP_SAVE"}
        ),
    ]

    def line(self, context: Context) -> Any:
        from ...shot import dialogue_strips

        strip = dialogue_strips.strip_named(scene_of(context), self.strip)
        if strip not in dialogue_strips.listed(scene_of(context), character_in(context).face):
            raise MienError(f"'{self.strip}' is not one of this character's lines")
        return strip


class MIEN_OT_show_line(LineOperator):
    """Show or hide these on the timeline. Drag one to retime it, or rename a shape; then bake"""

    bl_idname = "mien.show_line"
    bl_label = "Show on the Timeline"

    kind: Annotated[
        str,
        EnumProperty(
            name="Show",
            description="What gets a marker",
            items=(("WORDS", "Words", "Each word"), ("PHONES", "Mouth Shapes", "Each sound")),
        ),
    ]

    def run(self, context: Context) -> None:
        from ...shot import line_markers

        scene, strip = scene_of(context), self.line(context)
        line_markers.apply_edits(scene)
        if line_markers.showing(scene) == (strip.name, self.kind.lower()):
            line_markers.hide(scene)
        else:
            line_markers.show(scene, strip, self.kind.lower())


class MIEN_OT_retype_line(BakeOperator, LineOperator):
    """Change the words, and bake. A typed line is spoken anew, and a recording is heard anew"""

    bl_idname = "mien.retype_line"
    bl_label = "Retype Line"

    text: Annotated[
        str, StringProperty(name="Words", description="What is said", options={"SKIP_SAVE"})
    ]

    def invoke(self, context: Context, event: Event) -> Status:
        from ...shot import dialogue_strips

        self.interactive = True
        if self.text:
            return self.execute(context)
        strip = self.line(context)
        heard = " ".join(word.text for word in dialogue_strips.analysis_of(strip).words)
        self.text = stored.DIALOGUE.load(strip).get("text") or heard
        return window_manager(context).invoke_props_dialog(self, width=520)

    def job(self, context: Context) -> Job[str]:
        from ...shot import new_lines

        scene, character = scene_of(context), character_in(context)
        yield from new_lines.retype(scene, character.face, self.line(context), self.text, self.warn)
        return self.bake_shot(scene, character)


def _object_names(operator: object, context: Context, typed: str) -> list[str]:
    return [obj.name for obj in scene_of(context).objects]


class MIEN_OT_direct_line(BakeOperator, LineOperator):
    """Give the line an emotion, stressed words and a look, which move and go with it"""

    bl_idname = "mien.direct_line"
    bl_label = "Direct Line"

    emotion: Annotated[str, emotion_property()]
    intensity: Annotated[
        float,
        FloatProperty(
            name="Intensity", description="How strongly it is felt", min=0, max=1, default=0.8,
            subtype="FACTOR", options={"SKIP_SAVE"},
        ),
    ]  # fmt: skip
    stress: Annotated[
        str,
        StringProperty(
            name="Stress", description="Words of the line to stress", options={"SKIP_SAVE"}
        ),
    ]
    look_at: Annotated[
        str,
        StringProperty(
            name="Look At", description="An object or a character to look at meanwhile",
            search=_object_names, options={"SKIP_SAVE"},
        ),
    ]  # fmt: skip

    def invoke(self, context: Context, event: Event) -> Status:
        self._fill_in(context)
        self.interactive = True
        return window_manager(context).invoke_props_dialog(self)

    def _fill_in(self, context: Context) -> None:
        """Take whatever has been left out from the line as it is directed now."""
        from ...character import identity
        from ...shot import dialogue_strips

        scene, now = scene_of(context), dialogue_strips.direction_of(self.line(context))
        target = identity.find(scene, character_in(context).face).target(scene, now.look)
        said = dialogue_strips.words_of(dialogue_strips.analysis_of(self.line(context)))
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
        layout.use_property_split = True
        for name in ("emotion", "intensity", "stress", "look_at"):
            layout.prop(self, name)

    def job(self, context: Context) -> Job[str]:
        from ...character import identity
        from ...shot import dialogue_strips

        scene, character, strip = scene_of(context), character_in(context), self.line(context)
        self._fill_in(context)
        if (target := scene.objects.get(self.look_at)) is None and self.look_at:
            raise MienError(unknown("object", self.look_at, scene.objects.keys()))
        yield 1.0
        look = identity.claim(scene, character.face).label_for(scene, target) if target else ""
        emotion = "" if self.emotion == NO_EMOTION else self.emotion
        direction = dialogue_strips.Direction(
            emotion, self.intensity, (*self.stress.split(),), look
        )
        dialogue_strips.direct(strip, direction)
        return self.bake_shot(scene, character)


CLASSES = (MIEN_OT_show_line, MIEN_OT_retype_line, MIEN_OT_direct_line)
