"""The sidebar's panels for personality, mood and the emotion list."""

from typing import Any

import bpy
from bpy.types import Context, Menu, UILayout, UIList

from ....model.markers import PHASES, Emotion
from ....model.persona import OCTANTS, octant_in_words
from ...common.access import required, scene_of
from ...settings import character_settings, scene_settings
from .. import lazy
from ..base import character_in
from ..widgets import CharacterPanel, button, section
from .operators import TRAIT_GROUPS


def _sliders(layout: UILayout, settings: Any, group: str, title: str, toggle: Any = None) -> None:
    row = layout.row(align=True)
    row.label(text=title)
    if toggle:
        row.prop(*toggle, text="", icon="PROP_ON")
    button(row, "mien.key_traits", text="", icon="KEY_HLT").group = group
    column = layout.column(align=True)
    for name in TRAIT_GROUPS[group]:
        column.prop(settings, name, slider=True)


def _remover(row: UILayout, rows: str, index: int) -> None:
    properties = button(row, "mien.remove_profile_row", text="", icon="X", emboss=False)
    properties.rows, properties.index = rows, index


class MIEN_MT_characters(Menu):
    bl_label = "Presets"

    def draw(self, context: Context | None) -> None:
        layout, saved = required(self.layout), lazy.library()
        for name in saved.character_names()[len(OCTANTS) :]:
            text = name if name in saved.characters else name.title()
            button(layout, "mien.load_character", text=text, translate=False).name = name
        layout.separator()
        for title in OCTANTS.values():
            properties = button(layout, "mien.load_character", text=title)
            properties.name, properties.keep_rest = title, True
        layout.separator()
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("mien.save_character", text="Save...", icon="ADD")
        for name in saved.characters:
            button(
                layout, "mien.delete_character", text=f"Delete {name}...", icon="TRASH"
            ).name = name


class MIEN_PT_personality(CharacterPanel):
    bl_label = "Personality"
    bl_order = 3
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, face = self.layout, character_in(context).face
        settings = character_settings(face)
        layout.menu("MIEN_MT_characters", icon="PRESET")
        _sliders(layout, settings, "OCEAN", "Five Traits")
        words = octant_in_words(*lazy.CIRCLE.place(face))
        _sliders(
            layout, settings, "WIGGINS", words, (scene_settings(scene_of(context)), "show_circle")
        )
        layout.prop(settings, "use_link")
        layout.prop(settings, "idle", slider=True)
        row = layout.row(align=True)
        row.prop(settings, "gaze_target")
        row.prop(settings, "use_eyes_only", text="", icon="HIDE_OFF")
        row.operator("mien.key_look", text="", icon="KEY_HLT")
        if column := section(layout, "cues", "Cues"):
            column.operator_menu_enum("mien.add_cue", "cue", icon="ADD")
            for index, cue in enumerate(settings.cues):
                box = column.box().column(align=True)
                row = box.row()
                row.label(text=cue.name.replace("-", " ").title())
                _remover(row, "cues", index)
                for name in ("strength", "duration", "frequency"):
                    box.prop(cue, name)
                box.prop(cue, "timing", text="")
                box.prop(cue, "marks", text="")


class MIEN_UL_emotions(UIList):
    def draw_item(  # type: ignore[override]
        self, context: Context, layout: UILayout, data: Any, item: Any, icon: int, _: Any, __: str
    ) -> None:
        row = layout.row(align=True)
        row.label(icon="MARKER")
        left = row.split(factor=0.25, align=True)
        left.prop(item, "frame", text="")
        right = left.split(factor=0.65, align=True)
        right.prop(item, "mien_emotion", text="")
        right.prop(item, "mien_intensity", text="", slider=True)

    def draw_filter(self, context: Context | None, layout: UILayout) -> None:
        """Draw no filter, since the list is always the character's own markers in time order."""

    def filter_items(self, context: Any, scene: Any, name: str | None) -> Any:
        listed = lazy.markers.listed(scene, character_in(context).face, Emotion)
        markers = list(scene.timeline_markers)
        frames: Any = [(index, marker.frame) for index, marker in enumerate(markers)]
        order = bpy.types.UI_UL_list.sort_items_helper(frames, lambda row: row[1])
        return [self.bitflag_filter_item * (marker in listed) for marker in markers], order


class MIEN_PT_emotions(CharacterPanel):
    bl_label = "Mood and Emotions"
    bl_order = 5
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, scene, character = self.layout, scene_of(context), character_in(context)
        settings = character_settings(character.face)
        words = lazy.affect.in_words(lazy.mood_curves.mood_now(scene, character)).capitalize()
        _sliders(layout, settings, "PAD", words, (scene_settings(scene), "show_disc"))
        layout.template_list(
            "MIEN_UL_emotions", "", scene, "timeline_markers", settings, "marker_index", rows=3
        )
        chosen = scene.timeline_markers[settings.marker_index : settings.marker_index + 1]
        if lazy.markers.listed(scene, character.face, Emotion).keys() & chosen:
            row = layout.row(align=True)
            for phase, word in PHASES.items():
                row.prop(chosen[0], f"mien_{phase}", text=word.title())
        row = layout.row(align=True)
        row.operator_menu_enum("mien.add_emotion", "emotion", icon="ADD")
        row.operator("mien.remove_emotion", text="", icon="REMOVE")
        row.operator("mien.select_markers", text="", icon="RESTRICT_SELECT_OFF")
        row.prop(scene_settings(scene), "show_plot", text="", icon="GRAPH")
        row = layout.row(align=True)
        row.scale_y = 1.3
        row.operator("mien.bake_shot", text="Bake", icon="KEYINGSET")
        button(row, "mien.bake_shot", text="", icon="COMMUNITY").everyone = True
        row = layout.row()
        row.prop(scene_settings(scene), "use_auto_bake")
        row.prop(settings, "seed")
        if column := section(layout, "mood_changes", "Mood Changes"):
            column.row().prop(settings, "mood_changes", expand=True)
            changes = column.column(align=True)
            changes.active = settings.mood_changes != "NEVER"
            changes.prop(settings, "mood_interval")
            for index, mood in enumerate(settings.moods):
                row = changes.row(align=True)
                row.prop(mood, "emotion", text="")
                row.prop(mood, "likelihood", text="", slider=True)
                _remover(row, "moods", index)
            changes.operator("mien.add_mood", icon="ADD")
            column.separator()
            column.prop(settings, "affect_model")


CLASSES = (MIEN_MT_characters, MIEN_UL_emotions, MIEN_PT_personality, MIEN_PT_emotions)
