"""All the live inputs together: each tick they give one pose, and any buttons that were pressed."""

from ..behaviour.mixer import with_mood, without_following_lids
from ..errors import MienError
from ..face.channels import RANGES, Pose, summed
from ..face.sound import Line
from ..formats.layouts import DIRECTIONS, Layout
from .glove import Glove
from .keyboard import Keyboard
from .pad import Pad, Response
from .puppet import Puppet, pad_pulls
from .remote import Remote
from .sdl import Devices

BUTTONS = {
    "a": "hold", "b": "reset", "x": "side", "y": "key", "leftshoulder": "save",
    "rightshoulder": "practise", "back": "layout", "start": "record",
}  # fmt: skip


class Desk:
    def __init__(self, layout: Layout, glove_layout: Layout, remote: Remote | None) -> None:
        self.puppet, self.glove, self.keyboard = Puppet(layout), Glove(glove_layout), Keyboard()
        self.remote, self.pad = remote, Pad()
        self.lines: list[Line] = []  # that began on this tick
        self._sent: tuple[Pose, Pose] = {}, {}
        self._has_glove_device = False
        self.devices: Devices | None = None
        self.trouble = ""
        try:
            self.devices = Devices()
        except MienError as error:
            self.trouble = str(error)

    @property
    def pad_name(self) -> str:
        return self.devices.pad_name if self.devices else ""

    def tick(self, seconds: float, response: Response, glove: tuple[str, list[int]]) -> list[str]:
        """`glove` is a joystick's name and its six axes. Returns what the caller must see to."""
        had = bool(self.pad_name), self._has_glove_device
        raw = readings = None
        if self.devices:
            self.devices.update()
            raw, readings = self.devices.pad(glove[0]), self.devices.axes(*glove)
        self._has_glove_device = readings is not None
        if self.remote:
            values, scripted, self.lines = self.remote.tick(seconds)
            self._sent, readings = (values, scripted), readings or self.remote.glove
        if readings:
            self.glove.feel(readings, seconds)
        if (had[0] and not raw) or (had[1] and not self._has_glove_device):
            return ["unplugged"]

        earlier = self.pad
        self.pad = response.followed(earlier, raw or self.keyboard.poll(seconds), seconds)
        self.puppet.move(pad_pulls(self.puppet.layer, self.pad))
        pressed = self.pad.buttons - earlier.buttons
        for direction in (direction for direction in DIRECTIONS if direction in pressed):
            self.puppet.select(direction)
        orders = [order for button, order in BUTTONS.items() if button in pressed]
        for puppet in (self.puppet, self.glove.puppet):
            own = {"hold": puppet.hold, "side": puppet.next_side}
            for order in (order for order in orders if order in own):
                own[order]()
        if "reset" in orders:
            self.reset()
        return orders

    def reset(self) -> None:
        self.puppet.reset()
        self.glove.puppet.reset()
        if self.remote:
            self.remote.reset()

    def pose(self) -> Pose:
        """Before the character's own mood, and the constraints."""
        values, scripted = self._sent
        own = with_mood(summed(self.puppet.pose(), self.glove.puppet.pose(), values))
        pose = summed(own, without_following_lids(scripted))
        return {name: value for name, value in pose.items() if value and name in RANGES}

    def close(self) -> None:
        if self.devices:
            self.devices.close()
            self.devices = None
        if self.remote:
            self.remote.listener.close()
