"""Markers' names read back as they were written."""

from hypothesis import given, settings
from hypothesis import strategies as st

from addon.model.emotions import EMOTIONS
from addon.model.markers import MAX_FRAMES, Emotion, Look

names = st.from_regex(r"[A-Za-z][\w.]{0,9}( [A-Z]\w{0,5})?", fullmatch=True)
numbers, frames = st.integers(1, 999), st.none() | st.integers(0, MAX_FRAMES)
percents = st.integers(0, 100).map(lambda percent: percent / 100)
owners = names | st.just("")
emotions = st.builds(
    Emotion, st.sampled_from([*EMOTIONS]), percents, numbers, owners, *[frames] * 3
)


@settings(derandomize=True)
@given(emotions, st.builds(Look, names | st.none(), numbers, owners))
def test_a_marker_reads_back_as_itself_and_as_nothing_else(emotion, look):
    assert (Emotion.parse(emotion.label), Look.parse(look.label)) == (emotion, look)
    assert (Emotion.parse(look.label), Look.parse(emotion.label)) == (None, None)
