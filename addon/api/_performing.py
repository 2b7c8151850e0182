"""Reading performances, and playing or baking them."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import bpy
from bpy.types import Action, Object

from ..audio import analysis
from ..audio.speech import synthesis
from ..behaviour import performance
from ..behaviour.player import Playback
from ..blender.animation import bake as _bake
from ..blender.animation import script_context as _scripts
from ..blender.character import posing
from ..blender.common import timing
from ..errors import MienError
from ..formats import readers, speech_files
from ..jobs import Progress, finish
from ..model import events as _events
from ..model.channels import Pose
from ..model.cleanup import Cleanup
from ..model.clip import Clip
from ..model.events import Inputs
from ..model.persona import Persona
from ..model.sound import Voice
from ..model.timeline import Timeline, playing
from ._shared import FilePath, found_character, warn


def read(
    path: FilePath,
    *,
    transcript: str = "",
    timings: FilePath | None = None,
    language: str = "en",
    heard_as: str = "auto",
    neutral: float | str | None = None,
    gain: float = 1.0,
    smoothing: float = 0.0,
) -> Timeline:
    """Read a script, a FAP stream, a capture, timings or a recording, for `perform` or `bake`.

    The first four options are for a recording, and the last three for a capture or a stream.
    """
    how = speech_files.RecordingOptions(
        transcript, Path(timings) if timings else None, language, heard_as
    )
    options = readers.ReadOptions(how, Cleanup(neutral, gain, smoothing))
    return _reported(readers.read(Path(path), _scripts.read_context(), options))


def read_fml(path: FilePath) -> Timeline:
    """Read an FML file, for `perform` or `bake`."""
    return read(path)


def parse_fml(text: str) -> Timeline:
    """Read FML or EVA script from a string, for `perform` or `bake`."""
    return _reported(readers.parse(text, "script", _scripts.read_context()))


def say(
    text: str,
    *,
    language: str = Voice.language,
    voice: str = Voice.variant,
    rate: float = Voice.rate,
    pitch: float = Voice.pitch,
) -> Timeline:
    """Speak text, for `perform` or `bake`. `rate` is in words a minute, and `pitch` 0 to 100."""
    return playing(synthesis.synthesize_line(text, Voice(language, voice, rate, pitch)))


def check_script(path: FilePath) -> list[MienError]:
    """Every fault in an FML file, or the first in any other that `read` takes."""
    return readers.file_faults(Path(path), _scripts.read_context())


def perform(
    *scripts: Timeline,
    fps: float | None = None,
    constraints: bool = True,
    persona: Persona | None = None,
    seed: int = 0,
    events: Iterable[tuple[str, str | float, float]] = (),
    data: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> Clip:
    """Scripts played together and mixed, on every frame, at the scene's rate or at `fps`."""
    rate = timing.scene_fps(bpy.context.scene) if fps is None else fps
    ready = finish(analysis.ready(scripts, _inputs(events, data), warn), progress)
    return performance.perform(
        ready, rate, constraints, performance.Actor(persona or Persona(), seed=seed)
    )


def bake(
    *scripts: Timeline,
    character: Object | None = None,
    name: str = "Mien",
    start: int | None = None,
    constraints: bool = True,
    persona: Persona | None = None,
    seed: int | None = None,
    nla: bool | None = None,
    events: Iterable[tuple[str, str | float, float]] = (),
    data: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> Action:
    """Bake scripts to the action `name`, and end the scene where they end.

    The character's emotion list and lines play with them, or without scripts over the frame range.
    What is left as None is as the character has it. Each event is a name, a value and seconds.
    """
    options = _bake.BakeOptions(
        name, start, constraints, nla=nla, persona=persona, seed=seed, inputs=_inputs(events, data)
    )
    job = _bake.bake_scripts(bpy.context.scene, found_character(character), scripts, options, warn)
    return finish(job, progress).action


class Player:
    """Plays a script step by step. Its poses are those of a bake with the same events."""

    def __init__(
        self,
        script: Timeline | None = None,
        *,
        fps: float | None = None,
        constraints: bool = True,
        persona: Persona | None = None,
        seed: int = 0,
    ) -> None:
        rate = timing.scene_fps(bpy.context.scene) if fps is None else fps
        actor = performance.Actor(persona or Persona(), seed=seed)
        self._playback = Playback(script or Timeline(), rate, constraints, actor, warn)

    @property
    def time(self) -> float:
        """Of the present frame, in seconds. Events, data and commands take effect at it."""
        return self._playback.time

    @property
    def finished(self) -> bool:
        """Whether all has been played, and nothing is waiting for an event."""
        return self._playback.finished

    def step(self, seconds: float | None = None) -> Pose:
        """Go on by so long, or one frame. Returns the mixed channels there."""
        return self._playback.advance(seconds)

    def show(self, character: Object | None = None) -> None:
        """Put the present pose on the character."""
        posing.apply_pose(found_character(character), Clip.of_pose(self._playback.advance(0)))
        bpy.context.view_layer.update()

    def raise_event(self, name: str, value: str | float) -> None:
        self._playback.raise_event(name, value)

    def set_data(self, name: str, text: str) -> None:
        self._playback.set_data(name, text)

    def command(self, script: str | Timeline) -> None:
        """Play a piece of FML or EVA script, or anything read, from now and over the rest."""
        self._playback.command(parse_fml(script) if isinstance(script, str) else script)

    def recording(self) -> Timeline:
        """All that has happened, for `perform` or `bake`."""
        return self._playback.timeline()


def _inputs(
    events: Iterable[tuple[str, str | float, float]], data: Mapping[str, str] | None
) -> Inputs:
    raised = tuple(_events.make_event(*event) for event in events)
    return Inputs(raised, tuple(_events.make_event(*item) for item in (data or {}).items()))


def _reported(timeline: Timeline) -> Timeline:
    for message in timeline.warnings:
        warn(message)
    return timeline
