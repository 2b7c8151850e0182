"""What a live session can be told to do, by the gamepad, the sidebar or its own devices."""

from enum import Enum


class Command(Enum):
    """The values are the `mien.live_order` operator's identifiers and the overlay's labels."""

    HOLD = "hold"
    RESET = "reset"
    NEXT_SIDE = "side"
    KEY_POSE = "key"
    SAVE_POSE = "save"
    PRACTISE = "practise"
    END_PRACTICE = "end_practice"
    NEXT_LAYOUT = "layout"
    LOAD_LAYOUT = "load_layout"
    RECORD = "record"
    END_TAKE = "end_take"
    CALIBRATE = "calibrate"


BUTTON_COMMANDS = {
    "a": Command.HOLD,
    "b": Command.RESET,
    "x": Command.NEXT_SIDE,
    "y": Command.KEY_POSE,
    "leftshoulder": Command.SAVE_POSE,
    "rightshoulder": Command.PRACTISE,
    "back": Command.NEXT_LAYOUT,
    "start": Command.RECORD,
}
