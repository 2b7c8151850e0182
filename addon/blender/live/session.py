"""Runs a live performance on one character, showing its pose and obeying its buttons."""

import itertools
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...behaviour.mixer import without_following_lids
from ...behaviour.shot import mix_still_pose
from ...capture import camera_sources
from ...capture.camera import Camera
from ...errors import MienError, capitalised
from ...formats import channel_table
from ...formats.output_files import atomic_output
from ...live.commands import Command
from ...live.input_hub import InputHub
from ...live.network_input import NetworkInput
from ...live.pad import Response
from ...live.practice import Practice
from ...live.take import Take
from ...live.udp import UdpListener, is_local
from ...model.channels import Pose, summed
from ...model.clip import Clip
from ...model.expressions import limit_to_region
from ...model.persona import Persona
from ...model.sound import Line
from ...model.timeline import Script
from ...serving.server import Address, Server
from ..bake import baking
from ..character import posing
from ..character.character import Character
from ..common import timing
from ..common.access import required
from ..common.user_library import library
from ..render import thumbnails
from ..rig import control_rig
from ..settings import live_settings, network_settings, speech_settings
from ..shot import scene_inputs
from ..shot.scene_performance import PerformOptions
from ..sound import sound_strips
from ..sound.decoding import play
from . import stream

_NOTICE_SECONDS = 4.0


class LiveSession:
    """Poses a character from its live inputs, tick by tick.

    A session keeps no Blender data between ticks, since an undo may replace all of it.
    """

    def __init__(self, scene: Scene, face: Object, script: Script | None = None) -> None:
        settings, presets = live_settings(scene), library()
        self._ids, self._layout_name = (scene.session_uid, face.session_uid), settings.layout
        layouts = presets.layout(settings.layout), presets.layout(settings.glove_layout)
        self.inputs, self._notice = InputHub(*layouts, None), ("", 0.0)
        self.server: Server | None = None
        self.streamed_frame = -1
        try:
            self._connect(scene, face, script)
        except MienError:
            self._disconnect()
            raise
        self.inputs.glove.ends[:] = settings.glove_open, settings.glove_closed
        self.take: Take | None = None
        self.practice: Practice | None = None
        self.pose: Pose = {}
        self.has_recorded = False
        self._ticked_at: float | None = None
        self._touched: set[str] = set()
        self._heard: list[tuple[float, Line]] = []
        self._clip = Clip.of_pose({})
        self._shown: Pose | None = None

    def _connect(self, scene: Scene, face: Object, script: Script | None) -> None:
        network = network_settings(required(bpy.context.window_manager))
        is_open = network.use_network or network.use_stream
        is_sending = network.use_stream and not is_local(network.rtp.rpartition(":")[0])
        if (is_sending or (is_open and not is_local(network.host))) and not bpy.app.online_access:
            raise MienError(
                f"reaching {network.rtp if is_sending else network.host} needs Allow Online "
                "Access, in Preferences > System > Network; 127.0.0.1 works without it"
            )
        if network.use_network:
            listener = UdpListener(live_settings(scene).port, network.host)
            voice = speech_settings(face).as_voice()
            steered = None if network.use_stream else script
            self.inputs.network = NetworkInput(listener, steered, voice, self.notify)
        if network.use_camera:
            named = network.camera.strip() or "0"
            self.inputs.camera = Camera(
                camera_sources.from_camera(int(named), Path(bpy.app.binary_path or ""))
                if named.isdecimal()
                else camera_sources.from_video(Path(bpy.path.abspath(named)))
            )
        if network.use_stream:
            if scene.camera is None:
                raise MienError("a stream needs a camera; press Frame the Face")
            address = Address(network.host, network.stream_port, network.token, network.rtp)
            actor = stream.actor_of(scene, self.character, PerformOptions(use_constraints=False))
            self.server = Server(address, actor, script, self.notify)

    def _disconnect(self) -> None:
        self.inputs.close()
        if self.server:
            self.server.close()
            self.server = None

    @property
    def scene(self) -> Scene:
        return _by_id(bpy.data.scenes, self._ids[0])

    @property
    def character(self) -> Character:
        return Character.from_object(_by_id(self.scene.objects, self._ids[1]), self.scene)

    @property
    def notice(self) -> str:
        return self._notice[0] if time.monotonic() < self._notice[1] else ""

    def notify(self, message: str) -> None:
        self._notice = capitalised(message), time.monotonic() + _NOTICE_SECONDS

    def tick(self, now: float) -> None:
        """Read the inputs and pose the face. Raises `MienError` once the character is gone."""
        seconds, self._ticked_at = now - (self._ticked_at or now), now
        scene, settings = self.scene, live_settings(self.scene)
        response = Response(settings.dead_zone, settings.curve, settings.smoothing)
        commands = self.inputs.tick(
            seconds, response, (settings.glove_device, [*settings.glove_axes])
        )
        if settings.layout != self._layout_name:
            commands.append(Command.LOAD_LAYOUT)
        pose = self.inputs.pose()
        if self.server:
            self.streamed_frame, acted, *_ = self.server.broadcast.newest
            pose = summed(pose, limit_to_region(without_following_lids(acted), "face"))
        if pose != self._shown:
            self._pose(pose)
        for line in self.inputs.lines:
            if line.audio:
                play(line.audio)
                self._heard += [(now, line)] if self.take else []
        if self.take:
            self.take.add(now, self.pose)
            length = (scene.frame_end - self.take.first_frame) / timing.scene_fps(scene)
            if now >= self.take.begins_at + length and Command.RECORD not in commands:
                commands.append(Command.RECORD)
        for command in commands:
            self.dispatch(command, now)

    def dispatch(self, command: Command, now: float) -> None:
        handlers: dict[Command, Callable[[], None]] = {
            Command.HOLD: self.inputs.hold,
            Command.RESET: self._reset,
            Command.NEXT_SIDE: self.inputs.next_side,
            Command.KEY_POSE: self._key_pose,
            Command.SAVE_POSE: self._save_pose,
            Command.PRACTISE: lambda: self._practise(now),
            Command.END_PRACTICE: self._end_practice,
            Command.NEXT_LAYOUT: self._next_layout,
            Command.LOAD_LAYOUT: self._load_layout,
            Command.RECORD: lambda: self._record(now),
            Command.END_TAKE: self._end_take,
            Command.CALIBRATE: self._calibrate,
        }
        try:
            handlers[command]()
        except MienError as error:
            self.notify(str(error))

    def show(self) -> None:
        """Show the pose again after a frame change, or the animation would take the face back."""
        if live_settings(self.scene).use_overdub:
            posing.apply_touched(self.character, self._clip, self._touched)
        elif self._shown is not None:
            posing.apply_pose(self.character, self._clip)

    def close(self, file_stays: bool = True) -> None:
        """End the session.

        A take under way is kept in the file if that stays open, or else in the library.
        """
        try:
            if self.take and file_stays:
                self._keep_take()
        except MienError:
            pass
        finally:
            self._disconnect()
            if self.take and (clip := self.take.clip()):
                path = library().folder / "takes" / f"{time.strftime('%Y-%m-%d %H.%M.%S')}.csv"
                with atomic_output(path) as file:
                    channel_table.write(clip, file)
                print(f"Mien: the unfinished take is kept in {path}")
            self.take = None

    def _pose(self, pose: Pose) -> None:
        character = self.character
        face, is_overdub = character.face, live_settings(self.scene).use_overdub
        actor = scene_inputs.own_actor(face)
        # The mood is in the bake or the stream's pose already, or would spoil a score.
        if is_overdub or self.server or self.practice:
            actor = replace(actor, persona=Persona())
        self._clip, self._shown = mix_still_pose(actor, pose), pose
        self.pose = self._clip.pose(0)
        if is_overdub:
            posing.apply_touched(character, self._clip, self._touched)
        else:
            posing.apply_pose(character, self._clip)

    def _record(self, now: float) -> None:
        scene = self.scene
        if self.take:
            self._keep_take()
            return
        first = scene.frame_current if scene.frame_current < scene.frame_end else scene.frame_start
        self.take, self._heard = Take(now + live_settings(scene).count_in, first), []
        self._touched.clear()
        scene.frame_set(first)
        self._shown = None

    def _keep_take(self) -> None:
        if (take := self.take) is None or (clip := take.clip()) is None:
            self.take = None
            self.notify("nothing was recorded")
            return
        scene, warnings = self.scene, list[str]()
        overdub, first = live_settings(scene).use_overdub, take.first_frame
        action = baking.bake_take(scene, self.character, clip, first, overdub, warnings.append)
        self.take, self.has_recorded = None, True
        for time_heard, line in self._heard:
            frames = round((time_heard - take.begins_at) * timing.scene_fps(scene))
            strip = sound_strips.add(scene, line, take.first_frame + frames)
            sound_strips.note_speaker(scene, self.character.face, strip)
        self.inputs.reset()
        self._touched.clear()
        self._shown = None
        _undo_step("Record Take")
        self.notify("; ".join([f"recorded '{action.name}'", *warnings]))

    def _reset(self) -> None:
        self.inputs.reset()
        if self.inputs.camera:
            self.inputs.camera.reset()

    def _end_take(self) -> None:
        if self.take:
            self._keep_take()

    def _key_pose(self) -> None:
        frame = self.scene.frame_current
        character = control_rig.with_controls(self.scene, self.character, self.notify)
        posing.insert_keyframes(character, self._clip, frame)
        _undo_step("Key Pose")
        self.notify(f"keyed frame {frame}")

    def _save_pose(self) -> None:
        presets = library().expressions
        name = next(
            name for name in map("Pad {}".format, itertools.count(1)) if name not in presets
        )
        thumbnails.save_expression(self.scene, self.character, name, False, self.notify)
        self._shown = None
        self.notify(f"saved '{name}' to the library")

    def _next_layout(self) -> None:
        presets = library()
        names = [
            name for name in presets.layout_names() if not presets.layout(name).layers[0].fingers
        ]
        index = names.index(self._layout_name) + 1 if self._layout_name in names else 0
        live_settings(self.scene).layout = names[index % len(names)]
        self._load_layout()

    def _load_layout(self) -> None:
        self._layout_name = live_settings(self.scene).layout
        self.inputs.mapper.use(library().layout(self._layout_name))

    def _practise(self, now: float) -> None:
        if self.practice:
            self.practice.hand_in(self.pose, now)
        else:
            self.practice = Practice(now, seed=int(now))
        self.inputs.reset()
        self._shown = None

    def _end_practice(self) -> None:
        self.practice = self._shown = None

    def _calibrate(self) -> None:
        glove, settings = self.inputs.glove, live_settings(self.scene)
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
    undo_push: Any = bpy.ops.ed.undo_push
    if undo_push.poll():
        undo_push(message=name)
