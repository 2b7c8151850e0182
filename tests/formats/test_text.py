"""Text as people save it, and the spoken words in a transcript."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.errors import MienError
from addon.formats import files, landmarks, speech_files
from addon.formats.files import read_text
from addon.formats.read_context import ReadContext
from addon.formats.transcripts import spoken_words
from addon.formats.xml_tree import parse_tree
from addon.model.sound import RATE, Audio

SAID = "He turned sharply. She waved."
CUES = "00:00:00{0}000 --> 00:00:02{0}000{1}\n{2}\n\n{3}00:00:02{0}000 --> 00:00:03{0}000\n{4}\n"


@pytest.mark.parametrize("padding", [0, 2000])
@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", "Привет, как дела?"),
        ("koi8-r", "Привет, как дела?"),
        ("cp1250", "Příliš žluťoučký kůň úpěl."),
        ("cp1252", "It\u2019s a “fine” day \u2013 isn\u2019t it?"),
        ("cp1253", "Καλημέρα, τι κάνεις;"),
        ("cp932", "今日は晴れです。"),
        ("gbk", "今天天气很好。我们去公园。"),
        ("cp949", "안녕하세요 반갑습니다"),
    ],
)
def test_a_legacy_code_page_is_read(tmp_path, encoding, words, padding):
    text = "<wait duration='1s'/>\n" * padding + f"<talk>{words}</talk>\n"
    (tmp_path / "a").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a") == text


def test_a_systems_old_detector_is_not_left_to_garble_letters(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_IS_OUTDATED", True)
    (tmp_path / "a").write_text("Zoë", encoding="utf-8")
    with pytest.raises(MienError, match="restart Blender"):
        read_text(tmp_path / "a")


@pytest.mark.parametrize(
    ("text", "cause"), [("", "is empty"), ('{\n// mine\n"points": {}}', ":2: .*a comment")]
)
def test_what_is_no_json_is_named(tmp_path, text, cause):
    (tmp_path / "a").write_text(text)
    with pytest.raises(MienError, match=cause):
        landmarks.read(tmp_path / "a")


@pytest.mark.parametrize("space", ["\xa0", "\u202f", "\u3000", " \u200b", "\ufeff "])
def test_odd_spaces_read_as_plain_ones_except_in_names(tmp_path, space):
    script = "~<talk~rate~=~'~200'~file='a\u202fb.wav'>Hi~there</talk>".replace("~", space)
    (talk,) = parse_tree(script, "a").children
    assert (talk.attributes, talk.text) == ({"rate": "200", "file": "a\u202fb.wav"}, "Hi there")
    document = '~{"mesh":~"a\u3000b",~"points":~{"2.1":~5}}'.replace("~", space)
    (tmp_path / "a").write_text(document, encoding="utf-8")
    file = landmarks.read(tmp_path / "a")
    assert (file.points, file.mesh) == ({"2.1": 5}, "a\u3000b")


@pytest.mark.parametrize(
    "text",
    [
        "{sighs} He turned sharply. [door slams] She *laughs* waved.",
        "(whispering) He turned (pause) *sharply*. She waved. (She leaves by the door.)",
        "BOB: He turned sharply.\nANN (V.O.): She waved.",
        "Zoe\u0308: He turned sharply. She waved.",
        "**Dr. Smith:** He turned sharply.\n>> Speaker 2: She waved.",
        "BOB\n(quietly)\nHe turned sharply.\n\nANN (CONT'D)\nShe waved.",
        "00:00:01 He turned sharply.\n0:04\nShe waved.",
        "[ar:Bob]\n[00:01.20]♪ He turned sharply. ♪\n[00:03.00]She <00:03.50>waved.",
        "1\n" + CUES.format(",", "", "{\\an8}<i>He turned\nsharply.</i>", "2\n", "- She waved."),
        "WEBVTT - a title\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nintro\n"
        + CUES.format(
            ".", " line:0", "<v Bob>He turned sharply.", "NOTE no\n\nend\n", "She&nbsp;waved."
        ),
        "0:00:00.000,0:00:02.000\nHe turned sharply.\n\n0:00:02.000,0:00:03.000\nShe waved.",
        "[Script Info]\nTitle: A\n[Events]\nComment: 0,0:00:00.00,0:00:01.00,D,,0,0,0,,No\n"
        "Dialogue: 0,0:00:00.00,0:00:03.00,D,Bob,0,0,0,,{\\i1}He turned sharply.\\NShe waved.",
    ],
)
def test_a_lines_transcript_is_only_what_is_said(tmp_path, text):
    (path := tmp_path / "a.txt").write_text(text, encoding="utf-8")
    options = speech_files.with_words_file(speech_files.RecordingOptions(), path)
    context = ReadContext(decode=lambda path, warn: Audio(np.zeros(RATE), RATE))
    assert speech_files.read_recording(path, options, context, pytest.fail).transcript == SAID


@pytest.mark.parametrize(
    "text",
    [
        "Listen: we must go.",
        "10:30 is too late, and 3 < 4 > 2.",
        "He said this: Go.",
        "The man (who had never once smiled) left.",
        "STOP RIGHT THERE",
        "他说\uff1a你好",
        "-5 degrees, Tom & Jerry",
    ],
)
def test_what_is_said_is_kept(text):
    assert spoken_words(text) == text


@given(
    st.lists(st.lists(st.sampled_from(["we", "go", "2", "café", "no,"]), min_size=1), min_size=1)
)
def test_any_subtitles_give_their_words(cues):
    text = "".join(
        f"{count}\n00:00:01,000 --> 00:00:02,000\n{' '.join(words)}\n\n"
        for count, words in enumerate(cues)
    )
    assert spoken_words(text).split() == [word for words in cues for word in words]


def test_real_subtitles_with_and_without_speakers_agree(shared):
    folder = shared / "samples" / "dialogue" / "subtitles"
    dashes, voices = (
        spoken_words(read_text(folder / f"elephants_dream_{kind}.vtt"))
        for kind in ("dashes", "voices")
    )
    assert dashes[:100] == voices[:100]
    assert dashes.startswith("At the left we can see")
    assert not {"<", ">", "Proog:"} & {*voices, *voices.split()}
    assert "Привет" in read_text(shared / "samples" / "awkward" / "cp1251.fml")
