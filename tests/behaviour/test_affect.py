import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.behaviour import affect
from addon.behaviour.mood_face import blend_emotions, mood_face
from addon.errors import MienError
from addon.formats.library import Library
from addon.maths import lengths
from addon.model import intermediates
from addon.model.channels import MOOD, RANGES, as_pose
from addon.model.emotions import EMOTIONS, FACES, OCC_EMOTIONS
from addon.model.expressions import mirrored
from addon.model.intermediates import Place
from addon.resources import PRESETS

from ..scripts import STILL, onsets, played, scheduled

STORY = (PRESETS / "scripts" / "story.fml").read_text().partition("-->")[2]
PUBLISHED = "<param name='affect-model' value='published'/>"


def moods(script, **more):
    clip = played(script, **more)
    return np.column_stack([clip.track(name) for name in MOOD])


@pytest.mark.parametrize(
    ("character", "resting", "words", "first"),
    [
        ("worrier", 0.56, "slightly relaxed", 0.39),
        ("enthusiast", 0.93, "moderately exuberant", 0.29),
    ],
)
def test_published_mode_reproduces_the_paper(character, resting, words, first):
    mood = moods(PUBLISHED + STORY, character=character, fps=1)
    assert affect.in_words(mood[0]) == words
    assert lengths(mood[[0, 4]]) == pytest.approx([resting, first], abs=0.015)
    assert mood[14] == pytest.approx(affect.centre_of_mass(mood[0], mood[4]))


def test_emotional_centres_are_the_papers():
    groups = itertools.groupby(scheduled(STORY).moves, lambda move: move.start)
    weights = [{move.emotion: move.intensity for move in group} for _, group in groups]
    centres = lengths(np.array([affect.emotional_centre(group) for group in weights]))
    assert centres[[0, 1, 3, 6]] == pytest.approx([0.67, 0.43, 0.90, 0.45], abs=0.015)


def test_a_neurotic_character_is_anxious():
    alone = moods("<param name='neuroticism' value='100'/>")[0]
    worrier = moods("<wait duration='1s'/>", character="worrier")[0]
    assert affect.in_words(alone) == affect.in_words(worrier) == "moderately anxious"


def test_octants_and_degrees():
    words = [
        affect.in_words(np.array(signs) * 0.2) for signs in itertools.product((1, -1), repeat=3)
    ]
    assert [word.removeprefix("slightly ") for word in words] == [
        "exuberant", "dependent", "relaxed", "docile", "hostile", "anxious", "disdainful", "bored",
    ]  # fmt: skip
    assert affect.in_words(np.array([-0.7, 0.7, 0.7])) == "highly hostile"


def test_an_emotion_comes_and_goes_and_leaves_a_mood_that_fades():
    clip = played(STILL + "<emotion type='anger' begin='1s'/><wait duration='120s'/>", fps=10)
    brow, pleasure = clip.channels["AU04_L"], clip.channels["pleasure"]
    assert brow[10] == 0
    assert brow[15] > 0.9
    assert 0.1 < brow[70] < 0.7
    assert brow[-1] < 0.01
    assert pleasure[30] < -0.25
    assert (np.diff(pleasure[30:]) >= 0).all()


def test_a_weak_event_moves_the_mood_less():
    weak, strong = (moods(f"<emotion type='fear' value='{by}'/>")[48] for by in (15, 100))
    assert lengths(weak) < 0.5 * lengths(strong)


@pytest.mark.parametrize(
    ("emotion", "channel", "order"), [("sadness", "AU15_L", 1), ("joy", "AU06_L", -1)]
)
def test_personality_changes_how_strongly_and_long_an_event_shows(emotion, channel, order):
    event = STILL + f"<emotion type='{emotion}' value='60'/><wait duration='9s'/>"
    calm_mood = "".join(
        f"<param name='{axis}' value='0'/>" for axis in ("valence", "arousal", "mood-dominance")
    )
    worrier, enthusiast = (
        played(calm_mood + event, character=name).channels[channel]
        for name in ("worrier", "enthusiast")
    )
    less, more = (enthusiast, worrier)[::order]
    assert more.max() > 1.3 * less.max()
    assert (more > 0.7 * more.max()).sum() > 1.3 * (less > 0.7 * less.max()).sum()


_EVENTS = st.lists(
    st.tuples(st.sampled_from(list(EMOTIONS)), st.integers(0, 100), st.integers(0, 20_000)),
    max_size=6,
)


@given(_EVENTS, st.integers(-100, 100), st.sampled_from(["", PUBLISHED]))
def test_mood_is_continuous_bounded_and_the_same_at_any_frame_rate(events, trait, model):
    raised = "".join(
        f"<emotion type='{name}' value='{by}' begin='{begin}'/>" for name, by, begin in events
    )
    script = f"{model}<param name='neuroticism' value='{trait}'/><par duration='28s'>{raised}</par>"
    slow, fast = played(script, fps=10), played(script, fps=60)
    for name, values in slow.channels.items():
        assert values == pytest.approx(fast.channels[name][::6], abs=1e-6)
    for name in fast.channels.keys() & set(MOOD):
        assert (
            np.abs(np.diff(fast.channels[name])).max()
            < 0.07
            >= np.abs(fast.channels[name]).max() - 1
        )


def test_intermediate_emotions_have_the_parents_of_table_9():
    expected = {
        ("joy", "surprise"): "admiration gloating liking love",
        ("joy",): "gratification gratitude hope pride relief satisfaction",
        ("sadness",): "disappointment remorse",
        ("anger",): "hate",
        ("fear", "sadness"): "pity shame",
        ("anger", "disgust"): "reproach resentment",
    }
    assert len(OCC_EMOTIONS) == 24
    for parents, names in expected.items():
        assert {tuple(sorted(EMOTIONS[name].parents)) for name in names.split()} == {parents}


def test_the_three_range_rules():
    universals = {"a": Place(4.3, 5.7), "b": Place(6.3, 5.7), "far": Place(1, 1)}
    profiles = {
        "a": {"same": (43, 86), "opposed": (10, 20), "crossing": (-43, 86), "alone": (86, 172)},
        "b": {"same": (126, 252), "opposed": (-20, -10), "crossing": (-126, 63)},
    }
    halfway = Place(4.3 + 2 * np.tan(np.pi / 8), 5.7)
    found = intermediates.intermediate(halfway, universals, profiles)
    expected = {"same": (15, 30), "crossing": (-10, 10), "alone": (10, 20)}
    assert found.keys() == expected.keys()
    for name, ends in expected.items():
        assert found[name] == pytest.approx(np.multiply(ends, halfway.activation))
    category = intermediates.intermediate(Place(3.44, 5.7), universals, profiles)
    assert category["same"] == pytest.approx((34.4, 68.8))


def test_surprise_with_anger_is_not_their_average():
    face = blend_emotions({"surprise": 1, "anger": 1}, FACES)
    assert 0 < face["AU26"] < 0.5
    assert face["AU05_L"] > 0.4
    assert face["AU04_L"] > 0.2
    assert face["AU38"] < FACES["anger"]["AU38"] / 2


@given(
    st.lists(st.sampled_from(list(FACES)), min_size=2, max_size=2, unique=True), st.floats(0.1, 1)
)
def test_a_trace_of_a_second_expression_changes_little(names, strength):
    alone, both = (blend_emotions({names[0]: strength, names[1]: by}, FACES) for by in (0, 1e-4))
    assert all(abs(value - alone.get(name, 0)) < 0.05 for name, value in both.items())


def test_the_moods_face_follows_table_2():
    face = mood_face(
        np.array([[0.9, 0, 0], [-0.6, -0.6, 0], [0, 1, 0], [-0.6, 0.6, 0.5], [0, -1, 0]])
    )
    leading = {"AU12_L": 0, "AU15_L": 1, "AU26": 2, "AU04_L": 3, "AU43_L": 4}
    assert {channel: face[channel].argmax() for channel in leading} == leading


def test_the_eyes_can_be_sad_while_the_mouth_smiles():
    sad_eyes = "<expr type='sadness' region='eyes'/>"
    for script in (f"<par>{sad_eyes}<expr type='joy'/></par>", f"<expr type='joy'/>{sad_eyes}"):
        pose = played(STILL + script).pose(-1)
        assert pose["AU01_L"] > 0.9
        assert pose["AU06_L"] == FACES["sadness"]["AU06_L"]
        assert (pose["AU12_L"], pose.get("AU15_L", 0)) == (1, 0)


def test_an_expression_hides_the_mood_only_in_its_region():
    script = STILL + "<param name='valence' value='-90'/><expr type='joy' region='mouth'/>"
    pose = played(script).pose(-1)
    assert pose["AU15_L"] == 0
    assert pose["AU01_L"] > 0.3
    assert pose["pleasure"] == -0.9


@given(st.sampled_from(list(RANGES)))
def test_mirroring_twice_changes_nothing(channel):
    pose = {channel: RANGES[channel][1]}
    assert mirrored(as_pose(mirrored(pose))) == pose


def test_mood_changes_come_from_the_profile():
    script = (
        STILL + "<param name='mood-interval' value='10s'/><mood type='hate'/><wait duration='60s'/>"
    )

    def changes(timing, seed):
        clip = played(f"<param name='mood-changes' value='{timing}'/>" + script, seed=seed, fps=10)
        return onsets(clip.track("AU16_L") > 0) / 10

    assert changes("periodic", 1) == pytest.approx(np.arange(5.1, 60, 10), abs=0.11)
    assert len(changes("random", 1)) > 2
    assert changes("random", 1)[0] != changes("random", 2)[0]
    assert not len(changes("never", 1))


def test_a_trait_eases_in_and_an_emotion_takes_no_time():
    script = "<emotion type='joy'/><param name='arousal' value='80' duration='2s'/>"
    assert [move.start for move in scheduled(script).moves] == [0, 0]
    assert moods("<param name='arousal' value='80' duration='2s'/>", fps=1)[:, 1] == pytest.approx(
        [0, 0.4, 0.8]
    )


@pytest.mark.parametrize(
    ("element", "cause"),
    [
        ("<emotion type='gratitdue'/>", "did you mean 'gratitude'"),
        ("<emotion type='joy' value='101'/>", "between 0 and 100"),
        ("<param name='neurotism' value='1'/>", "did you mean 'neuroticism'"),
        ("<param name='dominance' value='-101'/>", "between -100 and 100"),
        ("<param name='affect-model' value='publish'/>", "did you mean 'published'"),
        ("<param name='character' value='worier'/>", "did you mean 'worrier'"),
        ("<cue type='fast-nod' timing='often'/>", "unknown timing"),
        ("<cue type='fast-nod' duration='1'/>", "between 0.1 and 30"),
        ("<expr type='joy' region='ears'/>", "unknown region"),
        ("<mark type='beat'/>", "impulse or an emphasis"),
        ("<gaze target='Cube'/>", "no object 'Cube'"),
    ],
)
def test_mistakes_name_line_and_cause(element, cause):
    with pytest.raises(MienError, match=f"^script:2: .*{cause}"):
        played(f"<seq>\n{element}</seq>")


def test_a_saved_expression_takes_the_place_of_an_attitude_of_its_name():
    script = f"{STILL}<expr type='thinking' duration='0s'/><wait duration='1s'/>"
    assert played(script).track("AU04_L")[-1] > 0.2
    Library().expressions.save("Thinking", {"AU02_L": 1.0})
    assert played(script).channels.keys() == {"AU02_L"}
