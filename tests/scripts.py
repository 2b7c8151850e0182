"""Short ways to play a script without Blender."""

import numpy as np

from addon.behaviour import listening
from addon.behaviour.acting import Actor, perform
from addon.face.events import Event, Inputs
from addon.face.persona import Persona
from addon.formats import sources
from addon.formats.library import Library
from addon.formats.surroundings import Surroundings
from addon.jobs import finish

STILL = "<param name='idle' value='0'/>"


def parsed(script):
    return sources.parse(script, "script", Surroundings(speak=listening.spoken))


def played(script, fps=24, character=None, seed=0, constraints=True, events=(), warn=print):
    persona = Library().character(character) if character else Persona()
    timeline, inputs = (
        parsed(script) if isinstance(script, str) else script,
        Inputs(tuple(Event(*at) for at in events)),
    )
    return perform(
        finish(listening.ready([timeline], inputs, warn)),
        fps,
        constraints,
        Actor(persona, seed=seed),
    )


def onsets(is_on):
    """The indices at which it comes on."""
    return np.flatnonzero(np.diff(is_on.astype(int), prepend=0) > 0)
