"""Reading scripts, and performing or baking them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from bpy.types import Action, Object

from ..audio.speech import synthesis
from ..behaviour import line_acting, performance
from ..behaviour.line_acting import Direction
from ..behaviour.player import Playback
from ..blender import settings
from ..blender.animation import bake_records, baked_actions
from ..blender.bake import stale_bakes
from ..blender.bake.baking import SHOT, BakeOptions, bake_again, bake_scripts
from ..blender.character import posing
from ..blender.common.access import current_scene, view_layer
from ..blender.common.compat import strip_frames
from ..blender.common.timing import scene_fps
from ..blender.shot import dialogue_strips, markers, new_lines
from ..blender.shot.scene_performance import PerformOptions, actor_for, perform_in_scene
from ..blender.shot.script_context import read_context
from ..errors import MienError
from ..formats import readers, video_files
from ..formats.speech_files import RecordingOptions
from ..jobs import Progress, finish
from ..model.channels import Pose
from ..model.cleanup import Cleanup
from ..model.clip import Clip
from ..model.events import Inputs, make_event
from ..model.persona import Persona
from ..model.sound import AudioAnalysis
from ..model.timeline import Script
from ._shared import FilePath, found_character, played_character, warn

_BREATH_SECONDS = 0.3


def read(
    path: FilePath,
    *,
    transcript: str = "",
    timings: FilePath | None = None,
    language: str | None = None,
    heard_as: str = "auto",
    neutral: float | str | None = None,
    gain: float = 1.0,
    smoothing: float = 0.0,
    capture: bool = False,
    regions: Iterable[str] = tuple(video_files.CAPTURED),
) -> Script:
    """Read a script, a FAP stream, a capture, timings or a recording, for `perform` or `bake`.

    The first four options are for a recording, and the next three for a capture or a stream.
    With `capture`, these `regions` of a video's face are taken; otherwise the video is only heard.
    Without a `language`, a recording is heard in that of the character who performs it.
    """
    recording = RecordingOptions(transcript, Path(timings) if timings else None, language, heard_as)
    captured = tuple(regions) if capture else None
    options = readers.ReadOptions(recording, Cleanup(neutral, gain, smoothing), captured)
    return _reported(readers.read(Path(path), read_context(), options))


def parse_fml(text: str) -> Script:
    """Read FML or EVA script from a string, for `perform` or `bake`."""
    return _reported(readers.parse(text, "script", read_context()))


def say(
    text: str,
    *,
    language: str | None = None,
    voice: FilePath | None = None,
    speaker: str | int | None = None,
    rate: float | None = None,
    pitch: float | None = None,
) -> Script:
    """Make a script that speaks the text. `rate` is in words a minute, and `pitch` is 0 to 100.

    `voice` is one of eSpeak NG's, a fetched voice's name, or a Piper voice's .onnx file.
    Whatever is left as None is as the character who performs it has it.
    """
    given = {"language": language, "variant": voice and str(voice), "rate": rate, "pitch": pitch}
    given["speaker"] = None if speaker is None else str(speaker)
    changes = {name: value for name, value in given.items() if value is not None}
    return synthesis.text_script(text, changes)


def check_script(path: FilePath) -> list[MienError]:
    """Return every fault in an FML file, or the first in any other file that `read` takes."""
    return readers.file_faults(Path(path), read_context())


def perform(
    *scripts: Script,
    character: Object | None = None,
    fps: float | None = None,
    constraints: bool | None = None,
    persona: Persona | None = None,
    seed: int | None = None,
    events: Iterable[tuple[str, str | float, float]] = (),
    data: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> Clip:
    """Play scripts together, and return every frame's channels, at the scene's rate or at `fps`.

    With a `character` the result is what `bake` would write. Without one a default actor plays.
    """
    scene = current_scene()
    options = PerformOptions(None, fps, constraints, persona, seed, _inputs(events, data))
    if character is None:
        actor = actor_for(scene, None, options)
        job = performance.perform(scripts, actor, options.fps_in(scene), options.inputs, warn)
        return finish(job, progress).clip
    with settings.registered():
        job = perform_in_scene(scene, found_character(character), scripts, options, warn)
        return finish(job, progress).clip


@settings.registered()
def bake(
    *scripts: Script,
    character: Object | None = None,
    name: str | None = None,
    start: int | None = None,
    constraints: bool | None = None,
    persona: Persona | None = None,
    seed: int | None = None,
    events: Iterable[tuple[str, str | float, float]] = (),
    data: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> Action:
    """Bake scripts to the action `name`, and end the scene where they end.

    The character's emotion list and lines play with them, or without scripts over the frame range.
    What is left as None is as the character has it. Each event is a name, a value and seconds.
    """
    acting = PerformOptions(start, None, constraints, persona, seed, _inputs(events, data))
    found = found_character(character)
    present = bake_records.record_of(baked_actions.playing_bake(found))
    usual = SHOT if present and present.name == SHOT and not scripts else "Mien"
    options = BakeOptions(name or usual, performance=acting)
    job = bake_scripts(current_scene(), found, scripts, options, warn)
    return finish(job, progress).action


@settings.registered()
def add_line(
    text: str | None = None,
    *,
    recording: FilePath | None = None,
    frame: int | None = None,
    character: Object | None = None,
    emotion: str | None = None,
    intensity: float = 0.8,
    stress: str | Iterable[str] = (),
    look_at: Object | None = None,
) -> Any:
    """Give the character a line: the text spoken, or a recording of it. Returns its sound strip.

    The emotion, the stressed words and the look last as long as the line, and move with it.
    Without a `frame` it begins on the playhead, or after the character's lines if they end later.
    """
    scene, found = current_scene(), found_character(character)
    found.require_animatable()
    direction = line_acting.checked(Direction(emotion or "", intensity), AudioAnalysis())
    path = Path(recording) if recording else None
    source = new_lines.Source(RecordingOptions(text or ""), path, direction=direction)
    line = finish(new_lines.analysed(found.face, source, warn))
    direction = direction._replace(
        stress=(*(stress.split() if isinstance(stress, str) else stress),)
    )
    direction = line_acting.checked(direction, line.analysis or AudioAnalysis())
    if frame is None:
        breath = _BREATH_SECONDS * scene_fps(scene)
        ends = (
            strip_frames(strip)[2] + breath for strip in dialogue_strips.listed(scene, found.face)
        )
        frame = math.ceil(max([scene.frame_current, *ends]))
    look = markers.label_for(scene, found, look_at)
    strip = new_lines.add(scene, found.face, line, round(frame))
    dialogue_strips.direct(strip, direction._replace(look=look))
    if stale_bakes.is_short(scene) or not stale_bakes.is_disposable(found):
        finish(bake_again(scene, found, warn))
    return strip


_EXACT_SECONDS = 600.0


class Player:
    """Plays a script step by step. For ten minutes its poses are those of `perform`."""

    def __init__(
        self,
        script: Script | None = None,
        *,
        character: Object | None = None,
        fps: float | None = None,
        constraints: bool | None = None,
        persona: Persona | None = None,
        seed: int | None = None,
    ) -> None:
        scene, options = current_scene(), PerformOptions(None, fps, constraints, persona, seed)
        with settings.registered():
            actor = actor_for(scene, found_character(character) if character else None, options)
        # Following an object would move the scene's playhead while the player runs.
        actor = replace(actor, sample_gaze=None)
        self._playback = Playback(script, actor, options.fps_in(scene), warn, _EXACT_SECONDS)
        self._character = character

    @property
    def time(self) -> float:
        """The present frame's time in seconds, at which events, data and commands take effect."""
        return self._playback.time

    @property
    def finished(self) -> bool:
        """Whether everything has been played, and nothing is waiting for an event."""
        return self._playback.finished

    def step(self, seconds: float | None = None) -> Pose:
        """Move on by so many seconds, or by one frame, and return the mixed channels there."""
        return self._playback.advance(seconds)

    def show(self, character: Object | None = None) -> None:
        """Put the present pose on the character."""
        pose = Clip.of_pose(self._playback.advance(0))
        posing.show(played_character(character or self._character), pose)
        view_layer().update()

    def raise_event(self, name: str, value: str | float) -> None:
        self._playback.raise_event(name, value)

    def set_data(self, name: str, text: str) -> None:
        self._playback.set_data(name, text)

    def command(self, script: str | Script) -> None:
        """Play a piece of FML or EVA script, or anything read, from now and over the rest."""
        self._playback.command(parse_fml(script) if isinstance(script, str) else script)

    def recording(self) -> Script:
        """Return all that has happened, for `perform` or `bake`."""
        return self._playback.recording()


def _inputs(
    events: Iterable[tuple[str, str | float, float]], data: Mapping[str, str] | None
) -> Inputs:
    raised = tuple(make_event(*event) for event in events)
    return Inputs(raised, tuple(make_event(*item) for item in (data or {}).items()))


def _reported(script: Script) -> Script:
    for message in script.warnings:
        warn(message)
    return script
