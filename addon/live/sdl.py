"""Gamepads and joysticks through SDL, polled without blocking and without a thread."""

import warnings
from typing import Any

from ..errors import MienError
from ..formats.layouts import DIRECTIONS, STICKS, TRIGGERS
from .pad import Pad

_FULL = 32767
_BUTTONS = {
    name: name for name in ("a", "b", "x", "y", "back", "start", "leftshoulder", "rightshoulder")
}
_BUTTONS |= {direction: f"dp{direction}" for direction in DIRECTIONS}
_HINTS = {
    b"SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS": b"1",  # The window is Blender's, not SDL's.
    b"SDL_GAMECONTROLLER_USE_BUTTON_LABELS": b"0",  # A Switch pad's buttons go by their places.
    b"SDL_JOYSTICK_THREAD": b"0",
    b"SDL_NO_SIGNAL_HANDLERS": b"1",
}


def library() -> Any:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Importing it warns of where it found SDL.
            import sdl2
    except (ImportError, RuntimeError, OSError) as error:
        raise MienError("gamepads need SDL, which comes in Mien's zip for your platform") from error
    return sdl2


class Devices:
    """The first gamepad, and a joystick by name. Either may come and go."""

    def __init__(self) -> None:
        self._sdl = sdl = library()
        for hint, value in _HINTS.items():
            sdl.SDL_SetHint(hint, value)
        if sdl.SDL_InitSubSystem(sdl.SDL_INIT_GAMECONTROLLER):
            raise MienError(f"SDL cannot start: {sdl.SDL_GetError().decode(errors='replace')}")
        self._buttons = {
            name: sdl.SDL_GameControllerGetButtonFromString(sdl_name.encode())
            for name, sdl_name in _BUTTONS.items()
        }
        self._pad = self._joystick = None
        self.pad_name = ""

    def update(self) -> None:
        sdl = self._sdl
        sdl.SDL_PumpEvents()
        sdl.SDL_FlushEvents(sdl.SDL_FIRSTEVENT, sdl.SDL_LASTEVENT)
        if self._pad and not sdl.SDL_GameControllerGetAttached(self._pad):
            sdl.SDL_GameControllerClose(self._pad)
            self._pad, self.pad_name = None, ""
        if self._joystick and not sdl.SDL_JoystickGetAttached(self._joystick):
            sdl.SDL_JoystickClose(self._joystick)
            self._joystick = None

    def names(self) -> list[str]:
        found = (
            self._sdl.SDL_JoystickNameForIndex(index)
            for index in range(self._sdl.SDL_NumJoysticks())
        )
        return [(name or b"Joystick").decode(errors="replace") for name in found]

    def pad(self, other_than: str = "") -> Pad | None:
        sdl = self._sdl
        for index, name in enumerate([] if self._pad else self.names()):
            if not self._pad and name != other_than and sdl.SDL_IsGameController(index):
                self._pad = sdl.SDL_GameControllerOpen(index) or None
                self.pad_name = name if self._pad else ""
        if not self._pad:
            return None
        x, y, x2, y2, *pulls = (
            sdl.SDL_GameControllerGetAxis(self._pad, axis) / _FULL for axis in range(6)
        )
        return Pad(
            dict(zip(STICKS, (complex(x, -y), complex(x2, -y2)), strict=True)),
            dict(zip(TRIGGERS, pulls, strict=True)),
            {
                name
                for name, button in self._buttons.items()
                if sdl.SDL_GameControllerGetButton(self._pad, button)
            },
        )

    def axes(self, name: str, numbers: list[int]) -> list[float] | None:
        """Return a joystick's axes, from 0 to 1."""
        if not self._joystick and name in (names := self.names()):
            self._joystick = self._sdl.SDL_JoystickOpen(names.index(name)) or None
        if not self._joystick:
            return None
        return [
            (self._sdl.SDL_JoystickGetAxis(self._joystick, axis) / _FULL + 1) / 2
            for axis in numbers
        ]

    def close(self) -> None:
        if self._pad:
            self._sdl.SDL_GameControllerClose(self._pad)
        if self._joystick:
            self._sdl.SDL_JoystickClose(self._joystick)
        self._pad = self._joystick = None
        self._sdl.SDL_QuitSubSystem(self._sdl.SDL_INIT_GAMECONTROLLER)
