"""The sidebar's panel for speech and music."""

from bpy.types import Context

from ..base import character_in
from ..widgets import CharacterPanel, section


class MIEN_PT_speech(CharacterPanel):
    bl_label = "Speech and Music"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        from ...animation.audio import dialogue_strips
        from ...common import compat

        layout, face = self.layout, character_in(context).face
        speech, traits = face.mien_speech, face.mien_character
        layout.row().prop(speech, "source", expand=True)
        column = layout.column(align=True)
        if speech.source == "TEXT":
            column.prop(speech, "text", text="", placeholder="What to say")
        else:
            name, hint = (
                ("filepath", "Recording") if speech.source == "FILE" else ("strip", "Sound strip")
            )
            column.prop(speech, name, text="", placeholder=hint)
            column.prop(speech, "heard_as", text="")
            if speech.heard_as != "MUSIC":
                column.prop(speech, "transcript", text="", placeholder="Transcript (optional)")
                column.prop(speech, "words_file", text="", placeholder="Or its file, or timings")
        button = layout.operator("mien.add_line", text="Add and Bake", icon="SPEAKER")
        button.text = speech.text if speech.source == "TEXT" else speech.transcript
        if speech.source != "TEXT":
            button.filepath, button.strip = (
                (speech.filepath, "") if speech.source == "FILE" else ("", speech.strip)
            )
            button.words_file, button.heard_as = speech.words_file, speech.heard_as
        if strips := dialogue_strips.listed(context.scene, face):
            column = layout.box().column(align=True)
            for strip in strips:
                row = column.row(align=True)
                split = row.split(factor=0.3, align=True)
                split.prop(strip, compat.STRIP_START, text="")
                split.label(text=" " + strip.name, translate=False)
                row.operator("mien.remove_line", text="", icon="X", emboss=False).strip = strip.name
        layout.prop(traits, "articulation", slider=True)
        if column := section(layout, "voice", "Voice and Delivery"):
            for name in ("language", "voice", "rate", "pitch"):
                column.prop(speech, name)
            column.separator()
            column.prop(traits, "impulse_threshold")
            column.prop(traits, "emphasis_threshold")
            column.prop(context.scene, "sync_mode", text="")


CLASSES = (MIEN_PT_speech,)
