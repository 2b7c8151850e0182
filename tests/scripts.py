"""Short ways to play a script without Blender."""

import numpy as np

from addon.behaviour.acting import Actor, perform
from addon.face.persona import Persona
from addon.formats import fml
from addon.formats.library import Library

STILL = "<param name='idle' value='0'/>"


def played(script, fps=24, character=None, seed=0, constraints=True):
    persona = Library().character(character) if character else Persona()
    return perform([fml.parse(script)], fps, constraints, Actor(persona, seed=seed))


def onsets(is_on):
    """The indices at which it comes on."""
    return np.flatnonzero(np.diff(is_on.astype(int), prepend=0) > 0)
