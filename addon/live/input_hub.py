"""All the live inputs together: each tick they give one pose, and any buttons that were pressed."""

from ..behaviour.mixer import with_mood, without_following_lids
from ..capture.camera import Camera
from ..errors import MienError
from ..formats.layouts import DIRECTIONS, Layout
from ..model.channels import RANGES, Pose, summed
from ..model.sound import Line
from .commands import BUTTON_COMMANDS, Command
from .control_mapping import ControlMapper, pad_values
from .glove import Glove
from .keyboard import Keyboard
from .network_input import NetworkInput
from .pad import Pad, Response
from .sdl import Devices


class InputHub:
    def __init__(self, layout: Layout, glove_layout: Layout, network: NetworkInput | None) -> None:
        self.mapper, self.glove, self.keyboard = (
            ControlMapper(layout),
            Glove(glove_layout),
            Keyboard(),
        )
        self.network, self.pad = network, Pad()
        self.camera: Camera | None = None
        self.lines: list[Line] = []  # These lines began on this tick.
        self._sent: tuple[Pose, Pose] = {}, {}
        self._has_glove_device = False
        self.devices: Devices | None = None
        self.device_error = ""
        try:
            self.devices = Devices()
        except MienError as error:
            self.device_error = str(error)

    @property
    def pad_name(self) -> str:
        return self.devices.pad_name if self.devices else ""

    def tick(
        self, seconds: float, response: Response, glove: tuple[str, list[int]]
    ) -> list[Command]:
        """Read every device, and return the commands given.

        `glove` is a joystick's name and six axes.
        """
        had = bool(self.pad_name), self._has_glove_device
        raw = readings = None
        if self.devices:
            self.devices.update()
            raw, readings = self.devices.pad(glove[0]), self.devices.axes(*glove)
        self._has_glove_device = readings is not None
        if self.network:
            values, scripted, self.lines = self.network.tick(seconds)
            self._sent, readings = (values, scripted), readings or self.network.glove
        if readings:
            self.glove.feel(readings, seconds)
        if (had[0] and not raw) or (had[1] and not self._has_glove_device):
            return [Command.END_TAKE]

        earlier = self.pad
        self.pad = response.followed(earlier, raw or self.keyboard.poll(seconds), seconds)
        self.mapper.move(pad_values(self.mapper.layer, self.pad))
        pressed = self.pad.buttons - earlier.buttons
        for direction in (direction for direction in DIRECTIONS if direction in pressed):
            self.mapper.select(direction)
        return [command for button, command in BUTTON_COMMANDS.items() if button in pressed]

    def hold(self) -> None:
        self.mapper.hold()
        self.glove.mapper.hold()

    def next_side(self) -> None:
        self.mapper.next_side()
        self.glove.mapper.next_side()

    def reset(self) -> None:
        self.mapper.reset()
        self.glove.mapper.reset()
        if self.network:
            self.network.reset()

    def pose(self) -> Pose:
        """Return the pose, before the character's own mood and the constraints are applied."""
        values, scripted = self._sent
        by_hand = with_mood(summed(self.mapper.pose(), self.glove.mapper.pose(), values))
        seen = self.camera.pose if self.camera else {}
        pose = summed(by_hand, without_following_lids(scripted), seen)
        return {name: value for name, value in pose.items() if value and name in RANGES}

    def close(self) -> None:
        if self.camera:
            self.camera.close()
        if self.devices:
            self.devices.close()
            self.devices = None
        if self.network:
            self.network.listener.close()
