"""A live session's timer, overlay and handlers, ended cleanly whatever happens to Blender."""

import atexit
import time
from contextlib import suppress
from typing import Any

import bpy
from bpy.types import Context, SpaceView3D

from ....errors import MienError
from ...settings import network_settings
from .. import lazy
from ..context import window_manager

_TICK_SECONDS = 1 / 60


class LiveSessionHandlers:
    """A session, and all that was set up in Blender for it. There is one at most."""

    current: "LiveSessionHandlers | None" = None

    def __init__(self, context: Context, session: "lazy.LiveSession") -> None:
        self.session, self._area_id = session, context.area.as_pointer() if context.area else 0
        self._manager = window_manager(context)
        self._sync_mode: Any = ""  # This holds the user's own mode during a take.
        self._timer = self._manager.event_timer_add(_TICK_SECONDS, window=context.window)
        self._drawing = SpaceView3D.draw_handler_add(self._draw, (), "WINDOW", "POST_PIXEL")
        self._drawn_state: object = None
        self._streamed_frame, self._stream_size = -1, network_settings(self._manager).stream_size
        self._hooks = (
            (bpy.app.handlers.frame_change_post, lambda *_: self._on_frame()),
            (bpy.app.handlers.load_pre, lambda *_: self.stop(file_stays=False)),
        )
        for handlers, hook in self._hooks:
            handlers.append(hook)
        atexit.register(self._rescue)
        LiveSessionHandlers.current = self

    def view(self, context: Context) -> Any:
        """Return the viewport where the session began, or else any."""
        areas = (
            [area for area in context.screen.areas if area.type == "VIEW_3D"]
            if context.screen
            else []
        )
        area = next((area for area in areas if area.as_pointer() == self._area_id), None)
        return area or next(iter(areas), None)

    def tick(self, context: Context) -> None:
        now = time.monotonic()
        self.session.tick(now)
        self._stream(context)
        self._roll(context, self.session.take is not None and now >= self.session.take.begins_at)
        if (state := lazy.pad_overlay.displayed_state(self.session, now)) != self._drawn_state and (
            area := self.view(context)
        ):
            self._drawn_state = state
            area.tag_redraw()

    def stop(self, file_stays: bool = True) -> None:
        if LiveSessionHandlers.current is not self:
            return
        LiveSessionHandlers.current = None
        atexit.unregister(self._rescue)
        for handlers, hook in self._hooks:
            if hook in handlers:
                handlers.remove(hook)
        SpaceView3D.draw_handler_remove(self._drawing, "WINDOW")
        with suppress(ReferenceError):
            self._manager.event_timer_remove(self._timer)
        try:
            if file_stays:
                with suppress(MienError):
                    self._roll(bpy.context, False)
        finally:
            self.session.close(file_stays)

    def _stream(self, context: Context) -> None:
        server, number = self.session.server, self.session.streamed_frame
        is_wanted = server and server.broadcast.viewers and number != self._streamed_frame
        if server and is_wanted and self.session.scene.camera and (area := self.view(context)):
            picture = lazy.stream.draw_viewport(context, area, self._stream_size)
            server.broadcast.add_picture(number, picture)
            self._streamed_frame = number

    def _rescue(self) -> None:
        self.session.close(file_stays=False)

    def _roll(self, context: Context, is_wanted: bool) -> None:
        """Play the timeline by the clock during a take, dropping frames if it must."""
        if is_wanted == bool(self._sync_mode):
            return
        scene, screen = self.session.scene, getattr(context, "screen", None)
        if screen and screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        if is_wanted:
            self._sync_mode, scene.sync_mode = scene.sync_mode, "FRAME_DROP"
            if self.session.take:
                scene.frame_current = self.session.take.first_frame
            bpy.ops.screen.animation_play()
        else:
            scene.sync_mode, self._sync_mode = self._sync_mode, ""

    def _on_frame(self) -> None:
        # Between takes the timeline shows what was recorded, until a control is touched.
        with suppress(MienError):
            if self.session.take or self.session.inputs.pose():
                self.session.show()

    def _draw(self) -> None:
        if bpy.context.area == self.view(bpy.context):
            with suppress(MienError):
                lazy.pad_overlay.draw(self.session, time.monotonic())
