"""FML, the Face Modeling Language: a script in, a timeline out."""

from dataclasses import replace
from functools import partial

from ...errors import MienError
from ...model.events import Inputs
from ...model.timeline import Timeline
from ..read_context import ReadContext
from ..xml_tree import Element, parse_tree
from .nodes import Document
from .schedule import schedule, timing_faults


def parse(text: str, source: str = "script", context: ReadContext | None = None) -> Timeline:
    """Read a whole document or a fragment. `source` names it in messages."""
    return from_tree(parse_tree(text, source), context or ReadContext())


def from_tree(root: Element, context: ReadContext) -> Timeline:
    script = _script(root, context)
    if script.faults:
        raise script.faults[0]
    replay = partial(schedule, script) if script.listens_to else None
    return replace(schedule(script, Inputs()), replay=replay)


def faults(root: Element, context: ReadContext) -> list[MienError]:
    """All of them, in the order of their lines."""
    script = _script(root, context)
    return sorted(script.faults + timing_faults(script), key=lambda fault: fault.line or 0)


def _script(root: Element, context: ReadContext) -> Document:
    if not root.children:
        raise MienError("there are no FML elements in it", root.source, 1)
    return Document(root, context)
