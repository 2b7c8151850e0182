"""A live performance on one character: each tick it shows the pose, and does what buttons ask."""

import itertools
import time
from typing import Any

import bpy
from bpy.types import Object, Scene

from ..behaviour.acting import Actor, still
from ..errors import MienError, capitalised
from ..face.channels import Pose
from ..face.clip import Clip
from ..face.sound import Line
from ..face.timeline import Timeline
from ..formats import channel_table
from ..formats.files import staged
from ..live.desk import Desk
from ..live.pad import Response
from ..live.practice import Practice
from ..live.remote import Remote
from ..live.take import Take
from ..live.udp import Listener
from . import bake, direction, posing, sound_strips, thumbnails
from .character import Character
from .decoding import sound_out
from .user_library import library

_NOTICE_SECONDS = 4.0


class LiveSession:
    """It keeps no Blender data from one tick to the next, since an undo may replace all of it."""

    def __init__(self, scene: Scene, face: Object, script: Timeline | None = None) -> None:
        settings, shelf = scene.mien_live, library()
        self._ids, self._layout_name = (scene.session_uid, face.session_uid), settings.layout
        layouts = shelf.layout(settings.layout), shelf.layout(settings.glove_layout)
        remote, network = None, bpy.context.window_manager.mien_network
        if network.use_network:
            remote = Remote(Listener(settings.port, network.host), script, self.notify)
        self.desk = Desk(*layouts, remote)
        self.desk.glove.ends[:] = settings.glove_open, settings.glove_closed
        self.take: Take | None = None
        self.practice: Practice | None = None
        self.pose: Pose = {}
        self.has_recorded = False
        self._ticked_at: float | None = None
        self._notice = "", 0.0
        self._touched: set[str] = set()
        self._heard: list[tuple[float, Line]] = []
        self._clip = Clip.of_pose({})
        self._shown: Pose | None = None

    @property
    def scene(self) -> Scene:
        return _by_id(bpy.data.scenes, self._ids[0])

    @property
    def character(self) -> Character:
        return Character.of(_by_id(self.scene.objects, self._ids[1]), self.scene)

    @property
    def notice(self) -> str:
        return self._notice[0] if time.monotonic() < self._notice[1] else ""

    def notify(self, message: str) -> None:
        self._notice = capitalised(message), time.monotonic() + _NOTICE_SECONDS

    def tick(self, now: float) -> None:
        """Raises `MienError` once the character is gone."""
        seconds, self._ticked_at = now - (self._ticked_at or now), now
        scene, settings = self.scene, self.scene.mien_live
        response = Response(settings.dead_zone, settings.curve, settings.smoothing)
        orders = self.desk.tick(seconds, response, (settings.glove_device, [*settings.glove_axes]))
        if settings.layout != self._layout_name:
            orders.append("change_layout")
        if (pose := self.desk.pose()) != self._shown:
            self._pose(pose)
        for line in self.desk.lines:
            if line.audio:
                sound_out(line.audio)
                self._heard += [(now, line)] if self.take else []
        if self.take:
            self.take.add(now, self.pose)
            length = (scene.frame_end - self.take.first_frame) / direction.scene_fps(scene)
            if now >= self.take.begins_at + length and "record" not in orders:
                orders.append("record")
        for order in orders:
            self.obey(order, now)

    def obey(self, order: str, now: float) -> None:
        try:
            getattr(self, f"_on_{order}", lambda now: None)(now)
        except MienError as error:
            self.notify(str(error))

    def show(self) -> None:
        """Again after each frame, or playing animation would take the face back."""
        if self.scene.mien_live.use_overdub:
            posing.show_over(self.character, self._clip, self._touched)
        elif self._shown is not None:
            posing.show(self.character, self._clip)

    def close(self, file_stays: bool = True) -> None:
        """A take under way is kept: in the file if that stays open, and else in the library."""
        try:
            if self.take and file_stays:
                self._keep_take()
        except MienError:
            pass
        finally:
            self.desk.close()
            if self.take and (clip := self.take.clip()):
                path = library().folder / "takes" / f"{time.strftime('%Y-%m-%d %H.%M.%S')}.csv"
                with staged(path) as file:
                    channel_table.write(clip, file)
                print(f"Mien: the unfinished take is kept in {path}")
            self.take = None

    def _pose(self, pose: Pose) -> None:
        character = self.character
        face, is_overdub = character.face, self.scene.mien_live.use_overdub
        actor = Actor() if is_overdub or self.practice else Actor(direction.own_persona(face))
        self._clip, self._shown = still(actor, pose, face.mien_sliders.use_constraints), pose
        self.pose = self._clip.pose(0)
        if is_overdub:
            posing.show_over(character, self._clip, self._touched)
        else:
            posing.show(character, self._clip)

    def _on_record(self, now: float) -> None:
        scene = self.scene
        if self.take:
            self._keep_take()
            return
        first = scene.frame_current if scene.frame_current < scene.frame_end else scene.frame_start
        self.take, self._heard = Take(now + scene.mien_live.count_in, first), []
        self._touched.clear()
        scene.frame_set(first)
        self._shown = None

    def _keep_take(self) -> None:
        if (take := self.take) is None or (clip := take.clip()) is None:
            self.take = None
            self.notify("nothing was recorded")
            return
        scene, warnings = self.scene, list[str]()
        action = bake.bake_take(
            scene,
            self.character,
            clip,
            take.first_frame,
            scene.mien_live.use_overdub,
            warnings.append,
        )
        self.take, self.has_recorded = None, True
        for at, line in self._heard:
            sound_strips.add(
                scene,
                line,
                take.first_frame + round((at - take.begins_at) * direction.scene_fps(scene)),
            )
        self.desk.reset()
        self._touched.clear()
        self._shown = None
        _undo_step("Record Take")
        self.notify("; ".join([f"recorded '{action.name}'", *warnings]))

    def _on_unplugged(self, now: float) -> None:
        if self.take:
            self._keep_take()

    def _on_key(self, now: float) -> None:
        frame = self.scene.frame_current
        posing.insert_keyframes(self.character, self._clip, frame)
        _undo_step("Key Pose")
        self.notify(f"keyed frame {frame}")

    def _on_save(self, now: float) -> None:
        shelf = library().expressions
        name = next(name for name in map("Pad {}".format, itertools.count(1)) if name not in shelf)
        thumbnails.save_expression(self.scene, self.character, name, False, self.notify)
        self._shown = None
        self.notify(f"saved '{name}' to the library")

    def _on_layout(self, now: float) -> None:
        shelf = library()
        names = [name for name in shelf.layout_names() if not shelf.layout(name).layers[0].fingers]
        at = names.index(self._layout_name) + 1 if self._layout_name in names else 0
        self.scene.mien_live.layout = names[at % len(names)]
        self._on_change_layout(now)

    def _on_change_layout(self, now: float) -> None:
        self._layout_name = self.scene.mien_live.layout
        self.desk.puppet.use(library().layout(self._layout_name))

    def _on_practise(self, now: float) -> None:
        if self.practice:
            self.practice.hand_in(self.pose, now)
        else:
            self.practice = Practice(now, seed=int(now))
        self.desk.reset()
        self._shown = None

    def _on_end_practice(self, now: float) -> None:
        self.practice = self._shown = None

    def _on_calibrate(self, now: float) -> None:
        glove, settings = self.desk.glove, self.scene.mien_live
        if not glove.is_calibrating:
            glove.start_calibrating()
            return
        glove.finish_calibrating()
        settings.glove_open, settings.glove_closed = glove.ends.tolist()


def _by_id(collection: Any, session_uid: int) -> Any:
    if (
        found := next((item for item in collection if item.session_uid == session_uid), None)
    ) is None:
        raise MienError("the character is gone")
    return found


def _undo_step(name: str) -> None:
    if bpy.ops.ed.undo_push.poll():
        bpy.ops.ed.undo_push(message=name)
