import contextlib
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.errors import MienError
from addon.formats import landmarks, mtl, wav
from addon.formats.files import read_text
from addon.formats.output_files import atomic_output
from addon.model.feature_points import FEATURE_POINTS, IBUG
from addon.model.sound import Audio


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "a.json").write_text(text, encoding=encoding)
    return landmarks.read(tmp_path / "a.json")


def test_a_list_of_68_is_in_ibug_order(tmp_path):
    points = read(tmp_path, json.dumps(list(range(68))), "utf-16").points
    assert (points["2.1"], points["9.3"], points["8.3"], points["ibug.0"]) == (8, 30, 54, 0)


def test_version_1_reads_indices_and_positions(tmp_path):
    text = """{"format": "mien-landmarks", "version": 1, "mesh": "Face",
               "points": {"2.10": 5, "2.1": [0, 1.5, 2], "iBUG.30": 7}}"""
    file = read(tmp_path, text)
    assert (file.mesh, file.points) == ("Face", {"2.10": 5, "2.1": (0, 1.5, 2), "9.3": 7})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[1,\n2,]", "a.json:2: not valid JSON"),
        ("[1, 2]", "a.json: .*68 entries, not 2"),
        ('{"points": {\n"2.1": 1,\n"2.99": 2}}', "a.json:3: unknown landmark"),
        ('{"points": {\n"2.1": -4}}', "a.json:2: .*vertex index"),
        ('{"points": {"2.1": [0, NaN, 0]}}', "vertex index"),
        ('{"points": {"2.1": 1, "2.1": 2}}', "given twice"),
        ('{"version": 2, "dots": []}', "a.json:1: this file was saved by a newer Mien"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=range(8),
)
def test_bad_landmark_files(tmp_path, text, message):
    with pytest.raises(MienError, match=message):
        read(tmp_path, text)


_NAMES = st.sampled_from(["points", "version", "mesh", "2.1", "ibug.3", "x"])
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_NAMES, inner),
    max_leaves=8,
)


@given(st.fixed_dictionaries({"points": _JSON}) | _JSON)
def test_any_json_raises_no_error_but_miens_own(document):
    with contextlib.suppress(MienError):
        landmarks.parse(document)


_PLACE = st.integers(0, 10**6) | st.tuples(*[st.floats(-1e6, 1e6)] * 3)


@given(st.dictionaries(st.sampled_from([*FEATURE_POINTS, *IBUG]), _PLACE), st.none() | st.text())
def test_landmarks_round_trip(points, mesh):
    file = landmarks.LandmarkFile(points, mesh)
    assert landmarks.parse(json.loads(json.dumps(landmarks.as_document(file)))) == file


_WORDS = ["café", "Zoë\u2019s", "“Hi” \u2013 ok…", "Größe", "¿señor?", "€5", "20°", "Hello", "à"]
_FORMS = [
    "{0}, {0}\n",
    "<talk>{}</talk>",
    '<?xml version="1.0" encoding="ISO-8859-1"?>\n<talk>{}</talk>',
    '{{"keys": {{"{}": "AU12"}}}}',
    "time,AU26,{}\n0,1,2\n",
    "1 0 1 0\n" * 40_000 + "# {}\n",
]


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_text_reads_the_same_in_any_usual_encoding(tmp_path, encoding):
    # One letter alone fits many legacy code pages, so those need a phrase.
    phrases = ["Où est passé le garçon ?", "Schöne Grüße aus München", "It\u2019s “fine”, Zoë…"]
    words = phrases if encoding == "cp1252" else _WORDS
    for text in (form.format(word) for form in _FORMS for word in words):
        (tmp_path / "a").write_bytes(text.replace("\n", "\r\n").encode(encoding))
        assert read_text(tmp_path / "a") == text


@pytest.mark.parametrize(
    ("name", "words"),
    [("windows-1251", "Привет"), ("Shift_JIS", "こんにちは"), ("ISO-8859-2", "žluťoučký")],
)
@pytest.mark.parametrize("was_resaved", [False, True])
def test_xml_may_name_its_encoding(tmp_path, name, words, was_resaved):
    text = f'<?xml version="1.0" encoding="{name}"?>\n<talk>{words}</talk>'
    (tmp_path / "a").write_bytes(text.encode("utf-8" if was_resaved else name))
    assert read_text(tmp_path / "a") == text


def test_a_wav_is_not_misled_by_the_word_data_in_its_tags(tmp_path):
    wav.write(Audio(np.zeros(8000), 8000), path := tmp_path / "a.wav")
    whole = path.read_bytes()
    path.write_bytes(whole[:36] + b"LIST\x0b\0\0\0data of Jo.\0" + whole[36:])
    messages = []
    with wav.with_true_length(path, messages.append) as playable:
        assert playable == path
        assert not messages
    path.write_bytes(path.read_bytes()[:8000])
    with wav.with_true_length(path, messages.append) as playable:
        assert len(wav.read(playable).samples) == 3968
        assert "cut off: 50%" in messages[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"\x89PNG\0\0", "not a text file"), (b" " * 2**24, "8 MB")],
    ids=range(2),
)
def test_unreadable_files(tmp_path, content, cause):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(MienError, match=cause):
        read_text(tmp_path / "a")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_output(tmp_path / "a.csv") as file:
        file.write_text("half")
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.csv": "old"}


def test_only_mayas_materials_have_their_opacity_reread(tmp_path):
    (tmp_path / "a.obj").write_text("mtllib a b.mtl\r\n")
    (tmp_path / "a b.mtl").write_text(
        "newmtl skin\nillum 4\nTf 1.00 1.00 1.00\nnewmtl glass\nillum 4\nTf 1 1 1\nd 0.2\n"
    )
    assert mtl.maya_opacities(tmp_path / "a.obj") == {"skin": 1.0}
