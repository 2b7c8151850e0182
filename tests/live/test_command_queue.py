"""The queue and the rate limit that the server and the UDP listener share."""

from itertools import combinations_with_replacement

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from addon.live.command_queue import BusyError, CommandQueue, Kind, RateLimit, kind_of

STEPS = st.tuples(st.sampled_from(["add", "take", "wait", "clear"]), st.integers(0, 40))


@given(st.lists(STEPS, max_size=40))
@example(
    [("add", 33), ("take", 5), ("clear", 0), ("add", 1), ("take", 0), ("wait", 5), ("take", 0)]
)
def test_commands_come_out_once_in_order_and_never_early(steps):
    queue, expected = CommandQueue("request"), []
    now = held_until = sent = 0
    for step, amount in steps:
        if step == "add":
            for command in range(sent, sent := sent + amount):
                if len(expected) < 32:
                    queue.add(command)
                    expected.append(command)
                else:
                    with pytest.raises(BusyError, match="32 requests are waiting"):
                        queue.add(command)
        elif step == "take" and expected and now >= held_until:
            assert queue.take(now) == expected.pop(0)
            queue.hold_until(held_until := now + amount)
        elif step == "take":
            assert queue.take(now) is None
        elif step == "wait":
            now += amount
        else:
            queue.clear()
            expected.clear()
        assert [*queue] == expected


@given(st.lists(st.tuples(st.integers(0, 64), st.integers(0, 90), st.integers(0, 9)), max_size=30))
def test_no_stretch_of_time_exceeds_the_rate_and_none_within_it_is_refused(asks):
    now, spent = 0.0, []
    limit = RateLimit(20, 60, lambda: now)
    for sixteenths, wanted, spare in asks:
        now += sixteenths / 16
        # Each earlier moment allows a burst and what has accrued since, less what was spent.
        room = [
            60 + 20 * (now - then) - sum(count for _, count in spent[index:])
            for index, (then, _) in enumerate(spent)
        ]
        granted = limit.take(wanted)
        assert granted == int(min(wanted, 60, *room))
        limit.give_back(unused := min(spare, granted))
        spent.append((now, granted - unused))
    for first, last in combinations_with_replacement(range(len(spent)), 2):
        seconds = spent[last][0] - spent[first][0]
        assert sum(count for _, count in spent[first : last + 1]) <= 60 + 20 * seconds


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("<talk>reset</talk>", Kind.SCRIPT),
        ("Event choice 2", Kind.INPUT),
        ("data\treply Good morning", Kind.INPUT),
        ("RESET", Kind.RESET),
        ("eventually", None),
        ("AU12 1", None),
        ("", None),
    ],
)
def test_a_command_is_known_by_its_first_word(text, kind):
    assert kind_of(text) is kind
