"""Keyboard and mouse standing in for a gamepad."""

from ..formats.layouts import STICKS, TRIGGERS
from .pad import Pad

_HEADINGS = (1j, -1, -1j, 1)
STICK_KEYS = dict(zip(STICKS, ("WASD", "IJKL"), strict=True))
TRIGGER_KEYS = dict(zip(TRIGGERS, "QE", strict=True))
BUTTON_KEYS = {
    "a": "F", "b": "C", "x": "X", "y": "P", "leftshoulder": "O", "rightshoulder": "T", "back": "M",
    "start": "R", "up": "UP_ARROW", "down": "DOWN_ARROW", "left": "LEFT_ARROW",
    "right": "RIGHT_ARROW",
}  # fmt: skip
KEYS = {*"".join(STICK_KEYS.values()), *TRIGGER_KEYS.values(), *BUTTON_KEYS.values()}
_TRAVEL_A_SECOND = 2.5


class Keyboard:
    def __init__(self) -> None:
        self.dragged: dict[str, complex] = {}  # The mouse is holding these sticks.
        self._down: set[str] = set()
        self._tapped: set[str] = set()  # A tap between two polls still counts.
        self._pad = Pad()

    def press(self, key: str) -> None:
        self._down.add(key)
        self._tapped.add(key)

    def release(self, key: str | None = None) -> None:
        """Release a key, or all of them."""
        self._down -= {key} if key else KEYS

    def poll(self, seconds: float) -> Pad:
        def moved(before: complex, wanted: complex) -> complex:
            gap = wanted / max(abs(wanted), 1) - before
            return before + gap * min(_TRAVEL_A_SECOND * seconds / max(abs(gap), 1e-9), 1)

        held = self._down | self._tapped
        sticks = {
            name: moved(
                self._pad.sticks[name],
                sum(way for key, way in zip(keys, _HEADINGS, strict=True) if key in held),
            )
            for name, keys in STICK_KEYS.items()
        }
        triggers = {
            name: moved(self._pad.triggers[name], key in held).real
            for name, key in TRIGGER_KEYS.items()
        }
        buttons = {name for name, key in BUTTON_KEYS.items() if key in held}
        self._pad, self._tapped = Pad(sticks | self.dragged, triggers, buttons), set()
        return self._pad
