"""Gives every move its time, for one history of events.

It never looks at an event before that event's time, and notes on each move when it was decided. So
a script that is stepped through as events arrive comes out as one that is given them all at once.
"""

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable
from dataclasses import replace
from math import inf
from operator import attrgetter
from typing import NamedTuple

from ...errors import MienError, quoted
from ...model.emotions import EMOTIONS, place_of
from ...model.events import MAX_SECONDS, Event, Inputs, comparable
from ...model.moves import EmotionEvent, Expression, Hold, Move, Sound
from ...model.sound import Line, Voice
from ...model.timeline import Ending, Timeline
from .nodes import CONTAINERS, Document, Node

_TIME, _START = attrgetter("seconds"), attrgetter("start")
_FEELING_TAGS, _FIRST_WORD_SECONDS = ("emotion", "expr"), 0.3
_MODEL_TIME = -1.0
_Speak = Callable[[str, Voice], Line]


class _Moment(NamedTuple):
    time: float  # This is infinite while it waits on an event that has not come.
    decided_at: float  # The time became certain then.


def schedule(document: Document, inputs: Inputs, voice: Voice, speak: _Speak) -> Timeline:
    scheduler = _Scheduler(document, inputs, voice, speak)
    for node in document.opening:
        if node.announcement:
            scheduler.announce(node, _MODEL_TIME)
        else:
            scheduler.play(node, _Moment(0.0, 0.0), None)
    end = scheduler.play(document.story, _Moment(0.0, 0.0), None)
    duration = max([end.time, *map(_over_at, scheduler.moves)])
    return Timeline(
        scheduler.moves,
        duration,
        document.persona,
        document.targets,
        list(scheduler.warnings),
        Ending(duration, end.decided_at),
        scheduler.waiting_state(),
    )


def timing_faults(document: Document, speak: _Speak) -> list[MienError]:
    """Return the timing faults in the story and in every option of every `excl`."""
    scheduler = _Scheduler(document, Inputs(), Voice(), speak)
    scheduler.faults = {}
    waiting = [document.story]
    while waiting:
        node = waiting.pop()
        waiting += node.children
        if node is document.story or node.tag == "excl":
            for option in node.children if node.tag == "excl" else [node]:
                scheduler.attempt(option, _Moment(option.begin or 0.0, 0.0), 0.0, None)
    return list(scheduler.faults.values())


def _over_at(move: Move) -> float:
    if isinstance(move, EmotionEvent) and not move.duration:
        return move.start + sum(EMOTIONS[move.emotion].phases)
    return move.settled_at


def _feeling_of(move: Move | None) -> tuple[float, ...]:
    if isinstance(move, EmotionEvent):
        return place_of(move.emotion, move.intensity)
    return (
        place_of(*move.emotion) if isinstance(move, Expression) and move.emotion else Voice.feeling
    )


class _Scheduler:
    def __init__(self, document: Document, inputs: Inputs, voice: Voice, speak: _Speak) -> None:
        self._voice, self._speak = voice, speak
        self.moves: list[Move] = []
        self.warnings: dict[str, None] = {}
        # If this is given, faults are collected here and not raised.
        self.faults: dict[str, MienError] | None = None
        self._document, self._horizon, self._budget = (
            document,
            inputs.horizon,
            document.context.max_moves,
        )
        self._announced: dict[tuple[str, str], list[Event]] = defaultdict(list)
        for kind, items in (("event", inputs.events), ("data", inputs.data)):
            for item in sorted(items, key=_TIME):
                self._announced[kind, item.name.casefold()].append(item)
        self._answered: dict[int, int] = {}  # This counts the events that each `excl` has seen.
        self._answers = 0
        # Each loop around the present node ends at one of these times.
        self._loops: list[float] = []
        self._passes: list[int] = []  # Each node around the present one is on this pass.
        self._waiting: list[Hashable] = []
        self._choices: dict[int, tuple[list[Event], Collection[str | float]]] = {}
        self._is_cut_short = False
        self._emotions: list[EmotionEvent | Expression] = []
        # A talk's length may have to be known before its turn, and so its feeling too.
        self._feelings: dict[int, tuple[float, ...]] = {}

    def waiting_state(self) -> Hashable:
        """Return all that decides how the script goes on, if it does nothing now but wait."""
        if self._is_cut_short or not self._waiting:
            return None
        unanswered = tuple(
            (
                node,
                *(
                    value
                    for it in events[self._answered[node] :]
                    if (value := comparable(it.value)) in options
                ),
            )
            for node, (events, options) in self._choices.items()
        )
        latest = (
            (name, comparable(events[-1].value))
            for (kind, name), events in self._announced.items()
            if kind == "event" and events
        )
        return tuple(self._waiting), frozenset(unanswered), frozenset(latest)

    def announce(self, node: Node, time: float) -> None:
        if node.announcement:
            insort(
                self._announced[node.tag, node.announcement.name],
                node.announcement._replace(seconds=time),
                key=_TIME,
            )

    def attempt(
        self, node: Node, moment: _Moment, origin: float, inherited: float | None
    ) -> _Moment:
        """Play a child, whose `end` counts from `origin`."""
        try:
            length = _own_length(node, moment.time - origin)
            inherits = not node.is_instant and node.tag not in ("talk", "play")
            return self.play(node, moment, inherited if length is None and inherits else length)
        except MienError as fault:
            if self.faults is None:
                raise
            self.faults.setdefault(fault.cause if "limit" in fault.cause else str(fault), fault)
            return moment

    def play(self, node: Node, moment: _Moment, seconds: float | None) -> _Moment:
        """Play a node, and return when it is over.

        `seconds` is the length of one pass, if given.
        """
        if node.until:
            return self._loop(node, node.until, moment, seconds)
        for number in range(node.passes):
            self._passes.append(number)
            moment = self._once(node, moment, seconds)
            self._passes.pop()
        return moment

    def _once(self, node: Node, moment: _Moment, seconds: float | None) -> _Moment:
        if moment.time == inf or (self._horizon is not None and moment.time > self._horizon):
            self._is_cut_short |= moment.time < inf
            return _Moment(inf, moment.decided_at)
        self._budget -= 1
        if self._budget < 0:
            node.element.fail(
                f"its loops pass the limit of {self._document.context.max_moves:,} moves"
            )
        if node.tag == "excl":
            over = self._choice(node, moment, seconds)
        elif node.tag in CONTAINERS:
            over = self._container(node, moment, seconds)
        else:
            over = self._leaf(node, moment, seconds)
        release = node.move.release if isinstance(node.move, Hold) else None
        if inf > over.time + (release or 0.0) > MAX_SECONDS and self._horizon is None:
            node.element.fail("this ends after the limit of one hour")
        return over

    def _leaf(self, node: Node, moment: _Moment, seconds: float | None) -> _Moment:
        self.announce(node, moment.time)
        if node.tag == "wait" and seconds is None:
            node.element.fail('<wait> needs duration="..."')
        if node.speech and (name := node.speech.data_name) is not None:
            moment = _Moment(moment.time, moment.time)
            if (move := self._move_of(node, moment, self._data_at(name, moment.time))) is None:
                cause = f"<talk> is skipped: there is no data {quoted(name)}"
                self.warnings[node.element.located(cause)] = None
        else:
            move = self._move_of(node, moment)
        if move is None:
            return moment._replace(time=moment.time + (seconds or 0.0))
        duration = move.duration if seconds is None else seconds
        if isinstance(move, Sound):  # Speech cannot be hurried.
            duration = max(duration, move.duration)
        move = replace(move, start=moment.time, duration=duration, decided_at=moment.decided_at)
        self.moves.append(move)
        if isinstance(move, EmotionEvent | Expression):
            insort(self._emotions, move, key=_START)
        return moment._replace(time=moment.time + duration)

    def _data_at(self, name: str, time: float) -> str:
        items = self._announced["data", name.casefold()]
        count = bisect_right(items, time + 1e-9, key=_TIME)
        return str(items[count - 1].value) if count else ""

    def _move_of(self, node: Node, moment: _Moment, text: str = "") -> Move | None:
        """Return a node's move. A `talk` is spoken now, with any `text` in place of its own."""
        if node.speech is None or not (text := text or node.speech.text):
            return node.move
        feeling = self._feelings.get(id(node)) or self._feeling_at(moment)
        voice = replace(self._voice.changed(node.speech.voice_changes), feeling=feeling)
        with node.element.locate_errors():
            line = self._speak(text, voice)
        return Sound(line=line, duration=line.seconds)

    def _feeling_at(self, moment: _Moment) -> tuple[float, ...]:
        """Return the PAD of the latest emotion, if it still shows as a line begins."""
        count = bisect_right(self._emotions, moment.time + _FIRST_WORD_SECONDS, key=_START)
        move = self._emotions[count - 1] if count else None
        is_held = isinstance(move, Expression) and move.release is None
        shows = (
            move and move.decided_at <= moment.time and (is_held or moment.time < _over_at(move))
        )
        return _feeling_of(move if shows else None)

    def _share(self, node: Node, moment: _Moment, seconds: float | None) -> float | None:
        """Divide what is left of a sequence's own length among the children that have none."""
        if seconds is None:
            return None
        untimed = [child for child in node.children if child.duration is None and child.end is None]
        spoken = [child for child in untimed if child.tag in ("talk", "play")]
        if not (count := sum(not child.is_instant for child in untimed) - len(spoken)):
            return None
        feeling = self._feeling_at(moment)
        for child in node.children:
            feeling = _feeling_of(child.move) if child.tag in _FEELING_TAGS else feeling
            self._feelings[id(child)] = feeling
        taken = [
            *(child.duration or 0.0 for child in node.children),
            *(move.duration for child in spoken if (move := self._move_of(child, moment))),
        ]
        return (seconds - sum(taken)) / count

    def _container(self, node: Node, moment: _Moment, seconds: float | None) -> _Moment:
        in_turn = node.tag != "par"
        share = self._share(node, moment, seconds) if in_turn else None
        # `begin` and `end` count from the origin, and the last move is over when it is free.
        origin = free = moment
        over = moment._replace(time=moment.time + (seconds or 0.0))
        # Among things that happen together, a line must know of the emotion that it is said with.
        for child in sorted(
            node.children, key=lambda own: not (in_turn or own.tag in _FEELING_TAGS)
        ):
            start = free if child.begin is None else origin._replace(time=origin.time + child.begin)
            if start.time == inf:
                continue
            inherited = (
                share if in_turn or seconds is None else seconds - (start.time - moment.time)
            )
            end = self.attempt(
                child,
                start,
                origin.time,
                inherited if inherited is None or inherited >= 0 else None,
            )
            over = _Moment(max(over.time, end.time), max(over.decided_at, end.decided_at))
            if in_turn and (
                end.time > start.time or child.begin is not None or not child.is_instant
            ):
                origin, free = start, end
        return over

    def _choice(self, node: Node, moment: _Moment, seconds: float | None) -> _Moment:
        """Play an `excl`.

        It takes its event's present value first, and then each new one in turn.
        """
        name = node.element.attributes["ev_name"]
        events = self._announced["event", name.casefold()]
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
                self._choices[id(node)] = events, options
                time = max(moment.time, event.seconds)
                return self.attempt(
                    option, _Moment(time + (option.begin or 0.0), time), time, seconds
                )
        if cut_off < inf:
            return _Moment(*[max(moment.time, cut_off)] * 2)
        if self._horizon is not None:
            self._waiting.append((id(node), *self._passes))
            return _Moment(inf, moment.decided_at)
        if not self._loops or id(node) not in self._answered:
            self.warnings[
                node.element.located(f"<excl> is skipped: the event {quoted(name)} never comes")
            ] = None
        return moment

    def _loop(self, node: Node, until: Event, moment: _Moment, seconds: float | None) -> _Moment:
        """Repeat a node until an event.

        A pass that has begun plays out, and waiting events are answered.
        """
        events = self._announced["event", until.name]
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
            if len(events) != count:  # The script may raise the event itself.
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
                    self.warnings[node.element.located(_never(until))] = None
                break
            is_first = False
        return _Moment(moment.time, moment.time if moment.time < inf else moment.decided_at)


def _never(until: Event) -> str:
    value = f"{until.value:g}" if isinstance(until.value, float) else quoted(until.value)
    return f"this loop stops here: {quoted(until.name)} never becomes {value}"


def _own_length(node: Node, start: float) -> float | None:
    if node.end is None:
        return node.duration
    if node.end < start - 1e-9:
        node.element.fail(f"<{node.tag}> ends at {node.end:g}s, before it begins at {start:g}s")
    left = max(node.end - start, 0.0)
    return left if node.duration is None else min(node.duration, left)
