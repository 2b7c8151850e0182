"""Gives every move its time, for one history of events.

It never looks at an event before that event's time, and notes on each move when it was decided. So
a script that is stepped through as events arrive comes out as one that is given them all at once.
"""

from bisect import bisect_right, insort
from collections import defaultdict
from math import inf
from operator import attrgetter
from typing import NamedTuple

from ...errors import MienError, quoted
from ...model.emotions import EMOTIONS
from ...model.events import MAX_SECONDS, Event, Inputs, comparable
from ...model.timeline import Kind, Move, Timeline
from .nodes import CONTAINERS, Document, Node

_TIME = attrgetter("seconds")
_MODEL_TIME = -1.0


class _Moment(NamedTuple):
    time: float  # infinite while it waits on what has not come
    known: float  # when it became certain


def schedule(script: Document, inputs: Inputs) -> Timeline:
    scheduler = _Scheduler(script, inputs)
    for node in script.opening:
        if node.news:
            scheduler.announce(node, _MODEL_TIME)
        else:
            scheduler.play(node, _Moment(0.0, 0.0), None)
    end = scheduler.play(script.story, _Moment(0.0, 0.0), None)
    moves, unmet = scheduler.moves, list(scheduler.unmet)
    duration = max([end.time, *map(_over_at, moves)])
    return Timeline(
        moves,
        duration,
        list(script.warnings),
        script.persona,
        script.targets,
        unmet,
        (duration, end.known),
        frozenset(script.listens_to),
    )


def timing_faults(script: Document) -> list[MienError]:
    """In every option of every `excl`, too, and going on past each."""
    scheduler = _Scheduler(script, Inputs())
    scheduler.faults = {}
    waiting = [script.story]
    while waiting:
        node = waiting.pop()
        waiting += node.children
        if node is script.story or node.tag == "excl":
            for option in node.children if node.tag == "excl" else [node]:
                scheduler.attempt(option, _Moment(option.begin or 0.0, 0.0), 0.0, None)
    return list(scheduler.faults.values())


def _over_at(move: Move) -> float:
    if move.kind is Kind.EMOTION and not move.duration:
        return move.start + max(sum(EMOTIONS[name].phases) for name in move.pose)
    return move.end + (move.release or 0.0)


class _Scheduler:
    def __init__(self, script: Document, inputs: Inputs) -> None:
        self.moves: list[Move] = []
        self.unmet: dict[str, None] = {}
        self.faults: dict[str, MienError] | None = None  # where given, faults are collected here
        self._script, self._horizon, self._budget = script, inputs.horizon, script.context.max_moves
        self._news: dict[tuple[str, str], list[Event]] = defaultdict(list)
        for kind, items in (("event", inputs.events), ("data", inputs.data)):
            for item in sorted(items, key=_TIME):
                self._news[kind, item.name.casefold()].append(item)
        self._answered: dict[int, int] = {}  # for each excl, how many of its events it has seen
        self._answers = 0
        self._loops: list[float] = []  # when each loop round the present node ends

    def announce(self, node: Node, time: float) -> None:
        if node.news:
            insort(
                self._news[node.tag, node.news.name], node.news._replace(seconds=time), key=_TIME
            )

    def attempt(self, node: Node, moment: _Moment, origin: float, lent: float | None) -> _Moment:
        """Play a child, whose `end` counts from `origin`."""
        try:
            own = _own_length(node, moment.time - origin)
            takes_lent = not node.is_instant and node.tag not in ("talk", "play")
            return self.play(node, moment, lent if own is None and takes_lent else own)
        except MienError as fault:
            if self.faults is None:
                raise
            self.faults.setdefault(fault.cause if "limit" in fault.cause else str(fault), fault)
            return moment

    def play(self, node: Node, moment: _Moment, seconds: float | None) -> _Moment:
        """Returns when it is over. `seconds` is the length of one pass, if that is given."""
        if node.until:
            return self._loop(node, node.until, moment, seconds)
        for _ in range(node.passes):
            moment = self._once(node, moment, seconds)
        return moment

    def _once(self, node: Node, moment: _Moment, seconds: float | None) -> _Moment:
        if moment.time == inf or (self._horizon is not None and moment.time > self._horizon):
            return _Moment(inf, moment.known)
        self._budget -= 1
        if self._budget < 0:
            node.element.fail(
                f"its loops pass the limit of {self._script.context.max_moves:,} moves"
            )
        if node.tag == "excl":
            over = self._choice(node, moment, seconds)
        elif node.tag in CONTAINERS:
            over = self._container(node, moment, seconds)
        else:
            over = self._leaf(node, moment, seconds)
        if (
            inf > over.time + ((node.move and node.move.release) or 0.0) > MAX_SECONDS
            and self._horizon is None
        ):
            node.element.fail("this ends after the limit of one hour")
        return over

    def _leaf(self, node: Node, moment: _Moment, seconds: float | None) -> _Moment:
        self.announce(node, moment.time)
        if node.tag == "wait" and seconds is None:
            node.element.fail('<wait> needs duration="..."')
        move = node.move
        if node.voice:
            moment, move = _Moment(moment.time, moment.time), self._said(node, moment.time) or move
        if move is None:
            return moment._replace(time=moment.time + (seconds or 0.0))
        if seconds is not None:  # speech cannot be hurried
            move = move._replace(duration=max(seconds, move.duration if move.line else 0.0))
        self.moves.append(move._replace(start=moment.time, known=moment.known))
        return moment._replace(time=moment.time + move.duration)

    def _said(self, node: Node, time: float) -> Move | None:
        items = self._news["data", (name := node.element.attributes["name"]).casefold()]
        count = bisect_right(items, time + 1e-9, key=_TIME)
        if count and (text := str(items[count - 1].value)) and node.voice:
            with node.element.locate_errors():
                line = self._script.context.speak(text, node.voice)
            return Move(Kind.SOUND, {}, 0.0, line.seconds, line=line)
        if node.move is None:
            self.unmet[
                node.element.located(f"<talk> is skipped: there is no data {quoted(name)}")
            ] = None
        return None

    def _container(self, node: Node, moment: _Moment, seconds: float | None) -> _Moment:
        in_turn = node.tag != "par"
        share = _share(node, seconds) if in_turn else None
        origin = free = moment  # what `begin` and `end` count from, and when the last move is over
        over = moment._replace(time=moment.time + (seconds or 0.0))
        for child in node.children:
            start = free if child.begin is None else origin._replace(time=origin.time + child.begin)
            if start.time == inf:
                continue
            lent = share if in_turn or seconds is None else seconds - (start.time - moment.time)
            end = self.attempt(
                child, start, origin.time, lent if lent is None or lent >= 0 else None
            )
            over = _Moment(max(over.time, end.time), max(over.known, end.known))
            if in_turn and (
                end.time > start.time or child.begin is not None or not child.is_instant
            ):
                origin, free = start, end
        return over

    def _choice(self, node: Node, moment: _Moment, seconds: float | None) -> _Moment:
        """It takes its event's present value the first time, and then each new one in turn."""
        name = node.element.attributes["ev_name"]
        events = self._news["event", name.casefold()]
        options = {
            comparable(option.element.attributes.get("ev_value", "")): option
            for option in node.children[::-1]
        }
        first = self._answered.get(
            id(node), max(bisect_right(events, moment.time, key=_TIME) - 1, 0)
        )
        cut_off = min(self._loops, default=inf)
        for index in range(first, len(events)):
            if (event := events[index]).seconds > cut_off:
                break
            if option := options.get(comparable(event.value)):
                # The model's value is a standing one, except to a loop that is waiting for news.
                self._answered[id(node)] = index + (
                    event.seconds > _MODEL_TIME or bool(self._loops)
                )
                self._answers += 1
                time = max(moment.time, event.seconds)
                return self.attempt(
                    option, _Moment(time + (option.begin or 0.0), time), time, seconds
                )
        if cut_off < inf:
            return _Moment(*[max(moment.time, cut_off)] * 2)
        if self._horizon is not None:
            return _Moment(inf, moment.known)
        if not self._loops or id(node) not in self._answered:
            self.unmet[
                node.element.located(f"<excl> is skipped: the event {quoted(name)} never comes")
            ] = None
        return moment

    def _loop(self, node: Node, until: Event, moment: _Moment, seconds: float | None) -> _Moment:
        """A pass that has begun plays out, and answers that came before the end are given."""
        events = self._news["event", until.name]
        present = max(bisect_right(events, moment.time, key=_TIME) - 1, 0)

        def ending() -> float:
            return next(
                (it.seconds for it in events[present:] if comparable(it.value) == until.value), inf
            )

        count, ends_at, is_first, is_answering = len(events), ending(), True, False
        while moment.time < inf and (moment.time < ends_at or is_answering):
            before, answers = moment, self._answers
            self._loops.append(ends_at)
            if node.tag == "excl" or moment.time < ends_at:
                moment = self._once(node, _Moment(moment.time, moment.time), seconds)
            self._loops.pop()
            if len(events) != count:  # the script may raise it itself
                count, ends_at = len(events), ending()
            is_answering = self._answers > answers
            if (
                not is_answering
                and moment.time == before.time
                and (ends_at < inf or self._horizon is not None)
            ):
                moment = _Moment(max(moment.time, ends_at), moment.time)
            elif not is_answering and ends_at == inf and self._horizon is None:
                if node.tag != "excl" or not is_first:
                    self.unmet[node.element.located(_never(until))] = None
                break
            is_first = False
        return _Moment(moment.time, moment.time if moment.time < inf else moment.known)


def _never(until: Event) -> str:
    value = f"{until.value:g}" if isinstance(until.value, float) else quoted(until.value)
    return f"this loop stops here: {quoted(until.name)} never becomes {value}"


def _share(node: Node, seconds: float | None) -> float | None:
    """What a sequence's own length leaves for each child that has none."""
    if seconds is None:
        return None
    untimed = [child for child in node.children if child.duration is None and child.end is None]
    spoken = [child for child in untimed if child.tag in ("talk", "play")]
    if not (count := sum(not child.is_instant for child in untimed) - len(spoken)):
        return None
    taken = [
        *(child.duration or 0.0 for child in node.children),
        *(child.move.duration for child in spoken if child.move),
    ]
    return (seconds - sum(taken)) / count


def _own_length(node: Node, start: float) -> float | None:
    if node.end is None:
        return node.duration
    if node.end < start - 1e-9:
        node.element.fail(f"<{node.tag}> ends at {node.end:g}s, before it begins at {start:g}s")
    left = max(node.end - start, 0.0)
    return left if node.duration is None else min(node.duration, left)
