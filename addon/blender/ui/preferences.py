"""The add-on's preferences, where large models are fetched and removed."""

from pathlib import Path
from typing import Any

import bpy
from bpy.types import AddonPreferences, Context, Event

from ...audio import models
from ...jobs import Job
from ...resources import settings_folder
from ..common.access import preferences, required
from ..common.props import StringProperty
from .base import JobOperator, MienOperator, Status
from .context import window_manager
from .widgets import button

PACKAGE = __name__.removesuffix(".blender.ui.preferences")
_OFFLINE = "Fetching needs Allow Online Access, in Preferences > System > Network"


class ModelName:
    name: str = StringProperty("Model", "Its name", skip_save=True)


class MIEN_OT_fetch_model(JobOperator, ModelName):
    """Download this model from the Hugging Face hub"""

    bl_idname = "mien.fetch_model"
    bl_label = "Fetch Model"
    bl_options = set()

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set(_OFFLINE)
        return bpy.app.online_access

    def job(self, context: Context) -> Job[None]:
        return models.fetch(models.named(self.name.strip()))

    def done(self, context: Context, result: None) -> None:
        self.report({"INFO"}, f"Fetched {self.name}")
        for window in window_manager(context).windows:
            for area in window.screen.areas:
                area.tag_redraw()


class MIEN_OT_remove_model(MienOperator, ModelName):
    """Delete the files that Mien fetched for this model"""

    bl_idname = "mien.remove_model"
    bl_label = "Remove Model"
    bl_options = set()

    def invoke(self, context: Context, event: Event) -> Status:
        return window_manager(context).invoke_confirm(self, event)

    def run(self, context: Context) -> None:
        models.remove(models.named(self.name))


class MienPreferences(AddonPreferences):
    bl_idname = PACKAGE

    models_folder: str = StringProperty(
        "Models Folder", "Where models are kept; Mien's own folder if empty", subtype="DIR_PATH"
    )
    other_voice: str = StringProperty("Another Voice", "The name of any Piper voice on the hub")

    def draw(self, context: Context) -> None:
        layout = required(self.layout)
        layout.prop(self, "models_folder", placeholder=str(models.folder()))
        if not bpy.app.online_access:
            layout.label(text=_OFFLINE, icon="INFO")
        for model in (own for own in models.listed() if not own.is_shipped):
            split = layout.box().split(factor=0.8)
            column = split.column(align=True)
            column.label(text=f"{model.name}: {model.about}", translate=False)
            column.label(
                text=f"{model.megabytes:.0f} MB. Licence: {model.licence}", translate=False
            )
            if model.paths():
                button(split, "mien.remove_model", text="Remove", icon="TRASH").name = model.name
            else:
                button(split, "mien.fetch_model", text="Fetch", icon="IMPORT").name = model.name
        split = layout.split(factor=0.8)
        split.prop(self, "other_voice", placeholder="such as fr_FR-siwis-medium")
        button(split, "mien.fetch_model", text="Fetch", icon="IMPORT").name = self.other_voice


def _folder() -> Path:
    addon: Any = preferences().addons.get(PACKAGE)
    if addon and addon.preferences and addon.preferences.models_folder:
        return Path(bpy.path.abspath(addon.preferences.models_folder))
    is_extension = PACKAGE.startswith("bl_ext.")
    return (
        Path(bpy.utils.extension_path_user(PACKAGE)) if is_extension else settings_folder() / "mien"
    ) / "models"


def attach() -> None:
    models.chosen_folder.append(_folder)


def detach() -> None:
    models.chosen_folder.remove(_folder)


CLASSES = (MIEN_OT_fetch_model, MIEN_OT_remove_model, MienPreferences)
