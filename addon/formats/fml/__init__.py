"""FML, the Face Modeling Language: a script in, a timeline out."""

from dataclasses import replace
from functools import partial

from ...errors import MienError
from ...face.events import Inputs
from ...face.timeline import Timeline
from ..surroundings import Surroundings
from ..xml_tree import Element, parse_tree
from .nodes import Script
from .schedule import schedule, timing_faults


def parse(text: str, source: str = "script", around: Surroundings | None = None) -> Timeline:
    """Read a whole document or a fragment. `source` names it in messages."""
    return from_tree(parse_tree(text, source), around or Surroundings())


def from_tree(root: Element, around: Surroundings) -> Timeline:
    script = _script(root, around)
    if script.faults:
        raise script.faults[0]
    replay = partial(schedule, script) if script.listens_to else None
    return replace(schedule(script, Inputs()), replay=replay)


def faults(root: Element, around: Surroundings) -> list[MienError]:
    """All of them, in the order of their lines."""
    script = _script(root, around)
    return sorted(script.faults + timing_faults(script), key=lambda fault: fault.line or 0)


def _script(root: Element, around: Surroundings) -> Script:
    if not root.children:
        raise MienError("there are no FML elements in it", root.source, 1)
    return Script(root, around)
