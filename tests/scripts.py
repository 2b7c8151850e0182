"""Short ways to play a script without Blender."""

import numpy as np

from addon.audio import analysis
from addon.audio.speech import synthesis
from addon.behaviour.performance import Actor, perform
from addon.formats import readers
from addon.formats.library import Library
from addon.formats.read_context import ReadContext
from addon.jobs import finish
from addon.model.events import Event, Inputs
from addon.model.persona import Persona

STILL = "<param name='idle' value='0'/>"


def parsed(script):
    return readers.parse(script, "script", ReadContext(speak=synthesis.synthesize_line))


def played(script, fps=24, character=None, seed=0, constraints=True, events=(), warn=print):
    persona = Library().character(character) if character else Persona()
    timeline, inputs = (
        parsed(script) if isinstance(script, str) else script,
        Inputs(tuple(Event(*event) for event in events)),
    )
    return perform(
        finish(analysis.ready([timeline], inputs, warn)),
        fps,
        constraints,
        Actor(persona, seed=seed),
    )


def onsets(is_on):
    """The indices at which it comes on."""
    return np.flatnonzero(np.diff(is_on.astype(int), prepend=0) > 0)
