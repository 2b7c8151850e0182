"""Gives every move its time. Lengths are worked out first, so a huge script is never unrolled."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ...errors import MienError, quoted, unknown
from ...face.emotions import EMOTIONS
from ...face.timeline import LONGEST_SECONDS, Kind, Move, Timeline
from ..library import Library
from ..xml_tree import COMMON, MOST_ELEMENTS, Element
from .character import is_gesture, is_profile, read_profile
from .moves import MOVES, read_move

_CONTAINERS = ("fml", "story", "action", "act", "seq", "par")
_MODEL_ITEMS = ("event", "data", "character", "img", "sound", "range", "template")
_NOT_PLAYED = {
    "talk": "speech is not supported",
    "play": "sound is not supported",
    "excl": "events are not supported",
}
_TAGS = (*_CONTAINERS, *MOVES, "wait", "model", "cue", "mood", *_NOT_PLAYED, *_MODEL_ITEMS)


@dataclass
class _Block:
    """An element's moves, timed from its own start."""

    once: float = 0.0  # the length of one pass
    move: Move | None = None
    children: list[tuple[float, "_Block"]] = field(default_factory=list)
    passes: int = 1
    size: int = 1  # elements, with repeats unrolled

    @property
    def length(self) -> float:
        return self.once * self.passes

    def moves(self, start: float) -> Iterator[Move]:
        for count in range(self.passes):
            if self.move:
                yield replace(self.move, start=start + count * self.once)
            for offset, child in self.children:
                yield from child.moves(start + count * self.once + offset)


def schedule(root: Element, library: Library) -> Timeline:
    scheduler = _Scheduler(library)
    block, timeline = scheduler.block(root, None), scheduler.timeline
    timeline.moves = list(block.moves(0.0))
    timeline.duration = max([block.length, *map(_over_at, timeline.moves)])
    return timeline


def _over_at(move: Move) -> float:
    if move.kind is Kind.EMOTION and not move.duration:
        return move.start + max(sum(EMOTIONS[name].phases) for name in move.pose)
    return move.end + (move.release or 0.0)


def _is_instant(element: Element) -> bool:
    """Such an element takes no time unless it says so itself, whatever its container lends."""
    return element.tag in ("emotion", "mark") or (
        element.tag == "param" and not is_gesture(element)
    )


def _is_timed(element: Element) -> bool:
    return element.tag not in ("model", *_MODEL_ITEMS) and not is_profile(element)


class _Scheduler:
    def __init__(self, library: Library) -> None:
        self._library, self.timeline = library, Timeline()
        self.warnings = self.timeline.warnings

    def block(self, element: Element, seconds: float | None) -> _Block:
        """`seconds` is the length of one pass, where the element or its container gives one."""
        if element.tag not in _TAGS:
            element.fail(unknown("element", element.tag, _TAGS))
        if element.text_line and element.tag not in ("talk", "play", *_MODEL_ITEMS):
            cause = "text is out of place here; only <talk> holds text"
            raise MienError(cause, element.source, element.text_line)
        block = self._one_pass(element, seconds)
        block.passes = self._passes(element)
        block.size = block.passes * (1 + sum(child.size for _, child in block.children))
        if block.size > MOST_ELEMENTS:
            element.fail(f"with its repeats this is more than the limit of {MOST_ELEMENTS:,} moves")
        if block.length + (element.seconds("release") or 0.0) > LONGEST_SECONDS:
            element.fail("this runs longer than the limit of one hour")
        return block

    def _one_pass(self, element: Element, seconds: float | None) -> _Block:
        if element.tag in _CONTAINERS:
            element.allow_only((*COMMON, "version") if element.tag == "fml" else COMMON)
            return self._container(element, seconds)
        if element.tag in _MODEL_ITEMS:
            return _Block()
        if element.tag == "model":
            return self._model(element)
        if element.tag in _NOT_PLAYED:
            cause = _NOT_PLAYED[element.tag]
            self.warnings.append(element.remark(f"<{element.tag}> is skipped: {cause}"))
            for option in element.children if element.tag == "excl" else ():
                _Scheduler(self._library).block(option, None)  # a mistake in it is still a mistake
            return _Block(seconds or 0.0)
        if element.children:
            element.children[0].fail(f"<{element.tag}> cannot hold other elements; is a / missing?")
        if element.tag == "wait":
            element.allow_only(COMMON)
            if seconds is None:
                element.fail('<wait> needs duration="..."')
            return _Block(seconds)
        try:
            if is_profile(element):
                self.timeline.persona |= read_profile(element, self._library)
                return _Block()
            move = read_move(element, self._library.expressions)
        except MienError as error:
            raise (
                error if error.source else MienError(error.cause, element.source, element.line)
            ) from None
        for name in move.pose if move.kind is Kind.LOOK else ():
            self.timeline.targets.setdefault(name, (element.source, element.line))
        move = move if seconds is None else replace(move, duration=seconds)
        return _Block(move.duration, move)

    def _model(self, element: Element) -> _Block:
        """Its traits and emotions hold from the start. It plays nothing."""
        block = _Block()
        for child in element.children:
            inner = self.block(child, None)
            if inner.length:
                self.warnings.append(child.remark(f"<{child.tag}> is skipped: it is in <model>"))
            else:
                block.children.append((0.0, inner))
        return block

    def _container(self, element: Element, seconds: float | None) -> _Block:
        block = _Block(seconds or 0.0)
        in_turn = element.tag != "par"
        share = self._share(element, seconds) if in_turn else None
        origin = free = 0.0  # what `begin` and `end` count from, and when the last move is over
        for child in element.children:
            if not _is_timed(child):
                block.children.append((0.0, self.block(child, None)))
                continue
            begin = child.seconds("begin")
            start = free if begin is None else origin + begin
            own = self._own_length(child, start - origin)
            if own is None and seconds is not None and not _is_instant(child):
                lent = share if in_turn else seconds - start
                own = lent if lent is not None and lent >= 0 else None
            inner = self.block(child, own)
            block.children.append((start, inner))
            block.once = max(block.once, start + inner.length)
            if block.once > LONGEST_SECONDS:
                child.fail("this ends after the limit of one hour")
            if in_turn and (inner.length or begin is not None or not _is_instant(child)):
                origin, free = start, start + inner.length
        return block

    @staticmethod
    def _share(element: Element, seconds: float | None) -> float | None:
        """What a sequence's own length leaves for each child that has none."""
        timed = [child for child in element.children if _is_timed(child)]
        untimed = sum(
            not {"duration", "end"} & child.attributes.keys()
            for child in timed
            if not _is_instant(child)
        )
        if seconds is None or not untimed:
            return None
        return (seconds - sum(child.seconds("duration") or 0.0 for child in timed)) / untimed

    @staticmethod
    def _own_length(element: Element, start: float) -> float | None:
        duration, end = element.seconds("duration"), element.seconds("end")
        if end is None:
            return duration
        if end < start - 1e-9:
            element.fail(f"<{element.tag}> ends at {end:g}s, before it begins at {start:g}s")
        return max(end - start, 0.0) if duration is None else min(duration, end - start)

    def _passes(self, element: Element) -> int:
        written = element.attributes.get("repeat", "1")
        if ";" in written:
            if element.tag != "excl":
                self.warnings.append(element.remark("this plays once: events are not supported"))
            return 1
        if not re.fullmatch(r"[0-9]+", written):
            element.fail(f"repeat must be a whole number, not {quoted(written)}")
        return int(written.lstrip("0")[:12] or 0)
