"""What all of Mien's operators share: finding the character, and reporting."""

from pathlib import Path

import bpy
from bpy.types import Context, Operator

from ...errors import MienError
from ..character import Character

Status = set[str]


def character_in(context: Context) -> Character:
    return Character.find(context.scene, context.active_object)


def path_from(written: str, what: str) -> Path:
    if not written:
        raise MienError(f"choose {what}")
    return Path(bpy.path.abspath(written))


def sentence(error: MienError) -> str:
    message = str(error)
    return message if error.source else message[:1].upper() + message[1:]


class MienOperator(Operator):
    """A subclass does its work in `run`, and raises `MienError` to refuse."""

    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Context) -> None:
        raise NotImplementedError

    def execute(self, context: Context) -> Status:
        try:
            self.run(context)
        except MienError as error:
            return self.refuse(error)
        return {"FINISHED"}

    def refuse(self, error: MienError) -> Status:
        self.report({"ERROR"}, sentence(error))
        return {"CANCELLED"}

    def warn(self, message: str) -> None:
        self.report({"WARNING"}, f"Mien: {message}")


class CharacterOperator(MienOperator):
    """Greyed out, with the reason, while there is no character to work on."""

    @classmethod
    def poll(cls, context: Context) -> bool:
        try:
            character_in(context).require_editable()
        except MienError as error:
            cls.poll_message_set(sentence(error))
            return False
        return True
