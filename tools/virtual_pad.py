"""Plugs in real SDL devices that a program moves."""

import ctypes
from typing import Any

XBOX, PLAYSTATION, SWITCH = (0x045E, 0x028E), (0x054C, 0x09CC), (0x057E, 0x2009)
_AXES = ("lx", "ly", "rx", "ry", "lt", "rt")


class VirtualPad:
    def __init__(self, maker: tuple[int, int] = XBOX, is_pad: bool = True, *, sdl: Any) -> None:
        """Plug in a device. `sdl` is Mien's own module, from the checkout or an installed zip."""
        self.sdl = lib = sdl.library()
        self._devices = sdl.Devices()
        about = lib.SDL_VirtualJoystickDesc()
        about.version, about.naxes, about.nbuttons = lib.SDL_VIRTUAL_JOYSTICK_DESC_VERSION, 6, 15
        about.type = (
            lib.SDL_JOYSTICK_TYPE_GAMECONTROLLER if is_pad else lib.SDL_JOYSTICK_TYPE_UNKNOWN
        )
        about.vendor_id, about.product_id = maker
        about.name = b"Virtual Pad" if is_pad else b"Virtual Glove"
        self._index = lib.SDL_JoystickAttachVirtualEx(ctypes.byref(about))
        self.joystick = lib.SDL_JoystickOpen(self._index)
        self.move()

    def move(self, **axes: float) -> None:
        """Move the controls.

        Sticks go right and up, and any control that is not named comes to rest.
        """
        for index, name in enumerate(_AXES):
            value = axes.get(name, 0.0)
            self.axis(index, 2 * value - 1 if "t" in name else -value if "y" in name else value)

    def axis(self, index: int, value: float) -> None:
        self.sdl.SDL_JoystickSetVirtualAxis(self.joystick, index, round(value * 32767))

    def button(self, name: str, is_down: int) -> None:
        index = self.sdl.SDL_GameControllerGetButtonFromString(name.encode())
        self.sdl.SDL_JoystickSetVirtualButton(self.joystick, index, is_down)

    def unplug(self) -> None:
        if self.joystick:
            self.sdl.SDL_JoystickDetachVirtual(self._index)
            self.sdl.SDL_JoystickClose(self.joystick)
            self._devices.close()
            self.joystick = None
