"""Reads FML, the Face Modeling Language."""

from functools import cache, lru_cache

from ...errors import MienError
from ...model.events import Inputs
from ...model.sound import Line, Voice
from ...model.timeline import Script, Timeline
from ..read_context import ReadContext
from ..xml_tree import Element
from .nodes import Document
from .schedule import schedule, timing_faults

_KEPT_LINES = 128


def from_tree(root: Element, context: ReadContext) -> Script:
    document = _document(root, context)
    if document.faults:
        raise document.faults[0]
    # Scheduling with speech of no length finds the timing faults that no voice could mend.
    silent = schedule(document, Inputs(), Voice(), lambda text, voice: Line(0.0))
    if not document.speaks and not document.listens_to:
        return Script.fixed(silent, document.warnings)
    # A script that is sent data may go on speaking new lines for days.
    speak = lru_cache(_KEPT_LINES if document.listens_to else None)(context.speak)

    def scheduled(inputs: Inputs, voice: Voice) -> Timeline:
        return schedule(document, inputs, voice, speak)

    return Script(scheduled, document.warnings, frozenset(document.listens_to))


def faults(root: Element, context: ReadContext) -> list[MienError]:
    """Return every fault in a script, in the order of their lines."""
    document = _document(root, context)
    found = document.faults + timing_faults(document, cache(context.speak))
    return sorted(found, key=lambda fault: fault.line or 0)


def _document(root: Element, context: ReadContext) -> Document:
    if not root.children:
        raise MienError("there are no FML elements in it", root.source, 1)
    return Document(root, context)
