"""Reads a script's elements into nodes, noting every fault. When each happens is not yet known."""

import re
from dataclasses import dataclass, field, replace

from ...errors import MienError, quoted, unknown
from ...model.events import Event, comparable
from ...model.moves import EmotionEvent, Look, Mark, Move, Sound, TraitChange
from ...model.persona import Persona
from ...model.sound import Line
from ..read_context import ReadContext
from ..xml_tree import COMMON, MAX_DEPTH, Element
from .character import is_profile, read_profile
from .moves import MOVES, read_move
from .speech import VOICE_FIELDS, Speech, read_sound, voice_change

_ACTIONS = ("action", "act")
CONTAINERS = ("fml", "story", *_ACTIONS, "seq", "par", "excl")
_IGNORED = ("character", "img", "sound", "range", "template")  # These are iFACE's own model items.
TAGS = (
    *CONTAINERS,
    *MOVES,
    "talk",
    "play",
    "wait",
    "model",
    "cue",
    "mood",
    "event",
    "data",
    *_IGNORED,
)
_HOLDING_TEXT = ("talk", "play", "data", *_IGNORED)


@dataclass
class Node:
    element: Element
    begin: float | None = None
    duration: float | None = None
    end: float | None = None
    passes: int = 1
    until: Event | None = None  # A loop runs until this event, in place of a number of passes.
    move: Move | None = None
    announcement: Event | None = None  # An `event` or `data` element sets this.
    speech: Speech | None = None
    children: list["Node"] = field(default_factory=list)
    size: int = 1  # This counts its elements, with repeats unrolled.
    depth: int = 1

    @property
    def tag(self) -> str:
        return self.element.tag

    @property
    def is_instant(self) -> bool:
        """Say whether it takes no time unless it gives one, whatever its container's duration."""
        return self.announcement is not None or isinstance(
            self.move, TraitChange | EmotionEvent | Mark
        )


class Document:
    def __init__(self, root: Element, context: ReadContext) -> None:
        self.context, self.persona = context, Persona()
        self.faults: list[MienError] = []
        self.warnings: list[str] = []
        self.targets: dict[str, tuple[str, int]] = {}
        self.opening: list[Node] = []  # These come from the model, and hold from the start.
        self.listens_to: set[str] = set()  # These are the names of events and data.
        self.speaks = False
        self._actions: dict[str, Node] = {}
        self.story = self._node(root) or Node(root)
        self.faults.sort(key=lambda fault: fault.line or 0)

    def _node(self, element: Element) -> Node | None:
        """Read an element, or return None if it has no place in time or is at fault."""
        try:
            with element.locate_errors():
                return self._read(element)
        except MienError as fault:
            if fault.source != element.source:  # The fault is in a file that this element names.
                fault = MienError(str(fault), element.source, element.line)
            self.faults.append(fault)
            return None

    def _read(self, element: Element) -> Node | None:
        is_container = element.tag in CONTAINERS
        children = self._children(element) if is_container else []
        if element.tag not in TAGS:
            element.fail(unknown("element", element.tag, TAGS))
        if element.text_line and element.tag not in _HOLDING_TEXT:
            cause = "text is out of place here; only <talk> holds text"
            raise MienError(cause, element.source, element.text_line)
        if element.tag == "model":
            self._model(element)
        if element.tag in ("model", *_IGNORED):
            return None
        if element.children and not is_container:
            element.children[0].fail(f"<{element.tag}> cannot hold other elements; is a / missing?")
        if self._is_setting(element):
            return None
        begin, duration, end = map(element.seconds, ("begin", "duration", "end"))
        node = Node(element, begin, duration, end, children=children)
        self._repeat(node)
        if is_container:
            self._container(node)
        else:
            self._leaf(node)
        node.size = node.passes * (1 + sum(child.size for child in node.children))
        node.depth = 1 + max((child.depth for child in node.children), default=0)
        if node.size > (limit := self.context.max_moves):
            element.fail(f"with its repeats this is more than the limit of {limit:,} moves")
        if node.depth > 2 * MAX_DEPTH:
            element.fail(
                f"with the actions that it uses, this is nested deeper than {2 * MAX_DEPTH}"
            )
        return node

    def _children(self, element: Element) -> list[Node]:
        """Read an element's children. The model is read first, wherever it stands."""
        in_order = sorted(element.children, key=lambda child: child.tag != "model")
        return [node for child in in_order if (node := self._node(child))]

    def _model(self, element: Element) -> None:
        for child in element.children:
            if (node := self._node(child)) is None:
                continue
            if node.tag in _ACTIONS and "name" in child.attributes:
                self._actions[child.attributes["name"].casefold()] = node
            elif node.is_instant:
                self.opening.append(node)
            else:
                self.warnings.append(child.located(f"<{child.tag}> is skipped: it is in <model>"))

    def _is_setting(self, element: Element) -> bool:
        name = element.attributes.get("name", "").lower()
        if element.tag == "param" and name in VOICE_FIELDS:
            changes = {**self.context.voice_changes, **voice_change(element, name, "value")}
            self.context = replace(self.context, voice_changes=changes)
        elif is_profile(element):
            self.persona |= read_profile(element, self.context.library)
        else:
            return False
        return True

    def _repeat(self, node: Node) -> None:
        written = node.element.attributes.get("repeat", "1")
        if found := re.fullmatch(r"([^;]*[^;\s])\s*;\s*([^;]+)", written):
            node.until = Event(found[1].casefold(), comparable(found[2]))
            self.listens_to.add(node.until.name)
        elif re.fullmatch(r"[0-9]+", written):
            node.passes = int(written.lstrip("0")[:12] or 0)
        else:
            node.element.fail(
                f"repeat must be a whole number or event;value, not {quoted(written)}"
            )

    def _container(self, node: Node) -> None:
        element = node.element
        element.allow_only((*COMMON, *{"fml": ["version"], "excl": ["ev_name"]}.get(node.tag, [])))
        if node.tag == "excl":
            self.listens_to.add(element.required("ev_name").casefold())
            for option in (
                child for child in element.children if "ev_value" not in child.attributes
            ):
                cause = f'<{option.tag}> needs ev_val="...", since it is in an <excl>'
                self.faults.append(MienError(cause, option.source, option.line))
        elif node.tag in _ACTIONS and not element.children and "name" in element.attributes:
            if (name := element.attributes["name"]).casefold() not in self._actions:
                element.fail(
                    unknown("action", name, self._actions)
                    if self._actions
                    else f"no action {quoted(name)} is defined in a <model> before this"
                )
            node.children = [self._actions[name.casefold()]]

    def _leaf(self, node: Node) -> None:
        element = node.element
        if node.tag == "wait":
            element.allow_only(COMMON)
        elif node.tag in ("event", "data"):
            element.allow_only((*COMMON, "value"))
            value = element.attributes.get("value", element.text.strip())
            node.announcement = Event(element.required("name").casefold(), value)
        elif node.tag in ("talk", "play"):
            sound = read_sound(element, self.context, self.warnings.append)
            if isinstance(sound, Line):
                node.move = Sound(line=sound, duration=sound.seconds)
            else:
                node.speech, self.speaks = sound, True
                if sound.data_name is not None:
                    self.listens_to.add(sound.data_name.casefold())
        else:
            node.move = read_move(element, self.context.library.expressions)
            if isinstance(node.move, Look) and node.move.target:
                self.targets.setdefault(node.move.target, (element.source, element.line))
