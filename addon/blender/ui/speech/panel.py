"""The sidebar's panel for speech and music."""

from typing import Any

from bpy.types import Context, UILayout

from ....errors import MienError
from ....model.sound import Voice
from ...common import stored
from ...common.access import scene_of
from ...settings import character_settings, speech_settings
from ...settings.speech import MienSpeech
from .. import lazy
from ..base import character_in
from ..preferences import PACKAGE
from ..widgets import CharacterPanel, button, paragraph, section


def _choices(listing: str) -> Any:
    def search(settings: Any, context: Context, typed: str) -> list[str]:
        try:
            return getattr(lazy.espeak, listing)()
        except MienError:
            return []

    return search


def _voices(settings: Any, context: Context, typed: str) -> list[str]:
    neural = [model.name for model in lazy.models.fetched(lazy.models.VOICE)]
    return [Voice.variant, *neural] + _choices("variants")(settings, context, typed)


def _speakers(settings: Any, context: Context, typed: str) -> list[str]:
    try:
        return lazy.synthesis.speakers(lazy.synthesis.chosen(settings.as_voice()))
    except MienError:
        return []


def _offer_voice(layout: UILayout, context: Context, speech: MienSpeech) -> None:
    voice = lazy.synthesis.chosen(speech.as_voice())
    if voice.variant != Voice.variant or voice.pitch != Voice.pitch:
        return
    paragraph(box := layout.box(), context, "A neural voice would sound like a person", "INFO")
    if known := lazy.synthesis.fitting_voices(voice.language, lazy.models.listed()):
        text = f"Fetch One ({known[0].megabytes:.0f} MB)"
        button(box, "mien.fetch_model", text=text, icon="IMPORT").name = known[0].name
    else:
        button(box, "preferences.addon_show", text="Get Models...").module = PACKAGE


def _strips(settings: Any, context: Context, typed: str) -> list[str]:
    return [
        strip.name
        for strip in lazy.sound_strips.all_in(scene_of(context))
        if not lazy.sound_strips.is_from_script(strip)
    ]


class MIEN_PT_speech(CharacterPanel):
    bl_label = "Speech and Music"
    bl_order = 6
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, face = self.layout, character_in(context).face
        speech, traits = speech_settings(face), character_settings(face)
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
        properties = button(layout, "mien.add_line", text="Add and Bake", icon="SPEAKER")
        properties.text = speech.text if speech.source == "TEXT" else speech.transcript
        if speech.source != "TEXT":
            properties.filepath, properties.strip = (
                (speech.filepath, "") if speech.source == "FILE" else ("", speech.strip)
            )
            properties.words_file, properties.heard_as = speech.words_file, speech.heard_as
        if speech.source == "TEXT":
            _offer_voice(layout, context, speech)
        if strips := lazy.dialogue_strips.listed(scene_of(context), face):
            column = layout.box().column(align=True)
            shown = lazy.line_markers.showing(scene_of(context))
            for strip in strips:
                column.label(text=strip.name, translate=False)
                row = column.row(align=True)
                row.prop(strip, lazy.compat.STRIP_START, text="")
                for kind, icon in (("WORDS", "SYNTAX_OFF"), ("PHONES", "MARKER")):
                    is_shown = shown == (strip.name, kind.lower())
                    properties = button(row, "mien.show_line", text="", icon=icon, depress=is_shown)
                    properties.strip, properties.kind = strip.name, kind
                direction = lazy.dialogue_strips.direction_of(strip)
                is_directed = direction != lazy.line_acting.Direction()
                look = {"text": "", "icon": "MONKEY", "depress": is_directed}
                button(row, "mien.direct_line", **look).strip = strip.name
                button(row, "mien.retype_line", text="", icon="GREASEPENCIL").strip = strip.name
                button(row, "mien.remove_line", text="", icon="X", emboss=False).strip = strip.name
                if not (about := stored.DIALOGUE.load(strip)).get("is_spoken") and about.get(
                    "words"
                ):
                    paragraph(column, context, about["words"], "BLANK1")
                if about.get("heard") and direction.intensity and not direction.emotion:
                    text = f"Heard: {about['heard']}"
                    button(column, "mien.direct_line", text=text, icon="LIGHT").strip = strip.name
        column = layout.column(align=True)
        for name in ("articulation", "speech_motion", "heard_emotion"):
            column.prop(traits, name, slider=True)
        if body := section(layout, "voice", "Voice and Delivery"):
            is_neural = lazy.synthesis.is_neural(lazy.synthesis.chosen(speech.as_voice()))
            for name in ("language", "voice", "rate", "speaker" if is_neural else "pitch"):
                body.prop(speech, name)
            body.operator("mien.preview_voice", icon="PLAY")
            body.separator()
            body.prop(traits, "impulse_threshold")
            body.prop(traits, "emphasis_threshold")
            body.prop(scene_of(context), "sync_mode", text="")


CLASSES = (MIEN_PT_speech,)


CALLBACKS = {
    MienSpeech: {
        "strip": {"search": _strips},
        "language": {"search": _choices("languages")},
        "voice": {"search": _voices},
        "speaker": {"search": _speakers},
    }
}
