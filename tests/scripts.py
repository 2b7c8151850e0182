"""Short ways to play a script without Blender."""

import numpy as np

from addon.audio.speech import synthesis
from addon.behaviour.actor import Actor
from addon.behaviour.performance import perform
from addon.formats import readers
from addon.formats.library import Library
from addon.formats.read_context import ReadContext
from addon.jobs import finish
from addon.model.events import Event, Inputs
from addon.model.persona import Persona
from addon.model.sound import Voice
from addon.model.timeline import Script, line_timeline

STILL = "<param name='idle' value='0'/>"


def speaking_context(**more):
    return ReadContext(speak=synthesis.synthesize_line, check_speech=synthesis.check, **more)


def parsed(script, source="script"):
    return readers.parse(script, source, speaking_context())


def scheduled(script, inputs=None):
    script = parsed(script) if isinstance(script, str) else script
    return script.schedule(inputs or Inputs(), Voice())


def line_script(line):
    return Script.fixed(line_timeline(line))


def played(script, fps=24, character=None, seed=0, constraints=True, events=(), warn=print):
    persona = Library().character(character) if character else Persona()
    script = parsed(script) if isinstance(script, str) else script
    inputs = Inputs(tuple(Event(*event) for event in events))
    actor = Actor(persona, seed, use_constraints=constraints)
    return finish(perform([script], actor, fps, inputs, warn)).clip


def onsets(is_on):
    """The indices at which it comes on."""
    return np.flatnonzero(np.diff(is_on.astype(int), prepend=0) > 0)
