"""What all of Mien's operators share: finding the character, and reporting."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import bpy
from bpy.types import Context, Event, Header, Operator
from bpy_extras import io_utils

from ...errors import MienError, capitalised, from_system
from ...jobs import Job, finish
from ..common.access import required, scene_of
from ..common.props import BoolProperty, StringProperty
from . import lazy
from .context import window_manager

Status = set[Literal["RUNNING_MODAL", "CANCELLED", "FINISHED", "PASS_THROUGH", "INTERFACE"]]
_STEP_SECONDS = 0.25


def character_in(context: Context) -> "lazy.Character":
    return lazy.Character.require(scene_of(context), context.active_object)


def file_filter(*suffixes: str) -> Any:
    """Declare the `filter_glob` that has a file browser show only these kinds of file."""
    return StringProperty(default=";".join(f"*{suffix}" for suffix in suffixes), hidden=True)


def path_from(written: str, what: str) -> Path:
    if not written:
        raise MienError(f"choose {what}")
    return Path(bpy.path.abspath(written))


def sentence(error: MienError) -> str:
    message = str(error)
    return message if error.source else capitalised(message)


class MienOperator(Operator):
    """A subclass does its work in `run`, and raises `MienError` to refuse."""

    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Context) -> None:
        raise NotImplementedError

    def execute(self, context: Context) -> Status:
        try:
            lazy.upgrade.prepare(scene_of(context), context.active_object)
            self.run(context)
        except MienError as error:
            return self.refuse(error)
        except OSError as error:
            return self.refuse(from_system(error))
        return {"FINISHED"}

    def refuse(self, error: MienError) -> Status:
        self.report({"ERROR"}, sentence(error))
        return {"CANCELLED"}

    def warn(self, message: str) -> None:
        self.report({"WARNING"}, f"Mien: {message}")


class CharacterOperator(MienOperator):
    """This operator is greyed out, with the reason, while there is no character to work on."""

    @classmethod
    def poll(cls, context: Context) -> bool:
        try:
            character_in(context).require_animatable(face_only=True)
        except MienError as error:
            cls.poll_message_set(sentence(error))
            return False
        return True


class ObjectModeOperator(MienOperator):
    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return context.mode == "OBJECT"


def cancel_running_operators() -> None:
    """Cancel Mien's modal operators, which Blender would drop without letting them clean up."""
    manager = getattr(bpy.context, "window_manager", None)
    for window in manager.windows if manager else ():
        for operator in window.modal_operators:
            if isinstance(operator, MienOperator) and hasattr(operator, "cancel"):
                operator.cancel(bpy.context)
                required(window.workspace).status_text_set(None)
                window.cursor_modal_restore()


def _show_progress(context: Context, label: str, done: float) -> None:
    def draw(bar: Header, _: Context) -> None:
        layout = required(bar.layout)
        layout.label(text=label, translate=False)
        layout.progress(factor=done, text=f"{done:.0%}")
        layout.label(text="Esc stops")

    required(context.workspace).status_text_set(draw)


if TYPE_CHECKING:
    # The stubs of these two mix-ins leave out their properties, and disagree with `Operator`'s.
    class ExportHelper(Operator):
        filename_ext: str
        filepath: str

    class ImportHelper(Operator):
        filepath: str

else:
    ExportHelper, ImportHelper = io_utils.ExportHelper, io_utils.ImportHelper


class Interactive:
    interactive: bool = BoolProperty(hidden=True, skip_save=True)


class JobOperator(MienOperator, Interactive):
    """From a button this works in steps, shows progress and stops on Esc.

    From a script it blocks.
    """

    bl_options = {"UNDO"}
    waits = False  # An operator that only waits on other work lets the user carry on.

    def job(self, context: Context) -> Job[Any]:
        raise NotImplementedError

    def done(self, context: Context, result: Any) -> None:
        raise NotImplementedError

    def invoke(self, context: Context, event: Event) -> Status:
        self.interactive = not bpy.app.background
        return self.execute(context)

    def execute(self, context: Context) -> Status:
        try:
            lazy.upgrade.prepare(scene_of(context), context.active_object)
            job = self.job(context)
            if not self.interactive:
                self.done(context, finish(job))
                return {"FINISHED"}
        except MienError as error:
            return self.refuse(error)
        self.start(context, job)
        window_manager(context).modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def start(self, context: Context, job: Job[Any]) -> None:
        self._job = job
        self._timer = window_manager(context).event_timer_add(
            0.25 if self.waits else 0.02, window=context.window
        )

    def modal(self, context: Context, event: Event) -> Status:
        status: Status = {"CANCELLED"}
        failure = None
        try:
            status = self.step(context, event)
        except MienError as error:
            failure = error
        except OSError as error:
            failure = from_system(error)
        finally:
            if status & {"FINISHED", "CANCELLED"}:
                self.cancel(context)
        return self.refuse(failure) if failure else status

    def cancel(self, context: Context) -> None:
        self._job.close()
        window_manager(context).event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)

    def step(self, context: Context, event: Event) -> Status:
        if event.type == "ESC":
            self.report({"WARNING"}, "Stopped")
            return {"CANCELLED"}
        if event.type == "TIMER":
            until = time.monotonic() + _STEP_SECONDS * (not self.waits)
            try:
                done = next(self._job)
                # A job that has changed the scene says 1, and must not be stopped any more.
                while time.monotonic() < until or done >= 1:
                    done = next(self._job)
            except StopIteration as end:
                self.done(context, end.value)
                return {"FINISHED"}
            _show_progress(context, self.bl_label, done)
        return {"PASS_THROUGH"} if self.waits else {"RUNNING_MODAL"}
