"""Takes the spoken words out of a transcript, a screenplay's speech, subtitles or timed lyrics."""

import html
import re
import unicodedata

from .files import plain_spaces

_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?"
_CUE_TIMES = re.compile(rf"\s*{_CLOCK}(?:\s*-+\s*>\s*|\s*[\u2013\u2014]>\s*|,){_CLOCK}.*")
# A time that stands alone, or has seconds, is a stamp. One such as 10:30 in a sentence is said.
_STAMP = re.compile(rf"^{_CLOCK}$|^\d+:\d\d:\d\d[.,:;\d]*(?: ?- ?{_CLOCK})?")
_SUBSTATION = re.compile(r"^Dialogue:(?:[^,\n]*,){9}(.*)", re.MULTILINE)
_MARKUP = re.compile(r"<rt>[^<]*</rt>|</?[a-zA-Z\d][^<>]{0,200}>|<[?!][^<>]*>|\{\\[^{}]*\}")
_NOTE = re.compile(
    r"\[[^\[\]]{0,200}\]|\{[^{}]{0,200}\}|\u3010[^\u3010\u3011]{0,200}\u3011|[\u2669-\u266c]"
    r"|(?<![\w*])\*[a-z]+(?:s|ing)(?: [a-z]+){0,2}\*(?![\w*])"
)
_ASIDE = re.compile(r"[(\uff08]([^()\uff08\uff09]{0,200})[)\uff09]")
_DIRECTION = re.compile(r"^[ \t]*\([^()\n]*\)[ \t]*\n", re.MULTILINE)  # This fills its line.
_MAX_NOTE_WORDS = 3  # Within a sentence, anything longer in round brackets is taken to be said.
_TURN = re.compile(r"^(?:[-\u2013\u2014]|>+)\s*(?!\d)")
_LABEL = re.compile(r"([^\W\d][\w.'\u2019#&/ -]{0,30}?) ?(?::(?!\d)|\uff1a)\s*(.*)")
_MAX_NAME_WORDS = 3


def spoken_words(text: str) -> str:
    """Return what is said, on one line: no times, tags, notes or speakers' names."""
    text = _cue_texts(plain_spaces(unicodedata.normalize("NFC", text)))
    text = html.unescape(_MARKUP.sub("", text))
    text = _NOTE.sub(" ", _DIRECTION.sub("", plain_spaces(text)))
    text = _ASIDE.sub(_spoken_aside, text)
    lines = (_STAMP.sub("", line.strip()).strip() for line in text.replace("*", "").splitlines())
    return " ".join(" ".join(_without_speakers([_TURN.sub("", line) for line in lines])).split())


def _cue_texts(text: str) -> str:
    """Return the text of subtitles' cues, or all of a text that has none."""
    if events := _SUBSTATION.findall(text):
        shown = (event for event in events if not re.search(r"\\p[1-9]", event))  # Those draw.
        return re.sub(r"\\[Nnh]", "\n", "\n".join(shown))
    lines = text.splitlines()
    if not any(map(_CUE_TIMES.fullmatch, lines)):
        return text
    kept: list[str] = []
    is_in_cue = has_text = False
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if _CUE_TIMES.fullmatch(line):
            is_in_cue, has_text = True, False
        elif not line.strip():
            is_in_cue = is_in_cue and not has_text
        elif is_in_cue and not (line.strip().isdecimal() and _CUE_TIMES.fullmatch(following)):
            kept.append(line)
            has_text = True
    return "\n".join(kept)


def _spoken_aside(found: re.Match[str]) -> str:
    before = found.string[max(found.start() - 3, 0) : found.start()].rstrip(" ")
    is_within_sentence = before[-1:].islower() or before.endswith(",")
    return found[0] if is_within_sentence and len(found[1].split()) > _MAX_NOTE_WORDS else " "


def _without_speakers(lines: list[str]) -> list[str]:
    """Drop `BOB:` before a speech, and a screenplay's name in capitals above one."""
    labels = [_label(line) for line in lines]
    is_dialogue = sum(map(bool, labels)) > 1
    kept = []
    for line, label, before, after in zip(
        lines, labels, ["", *lines], [*lines[1:], ""], strict=False
    ):
        if label and (is_dialogue or _is_name(*label.groups())):
            kept.append(label[2])
        elif before or not _is_heading(line) or not after or after.isupper():
            kept.append(line)
    return kept


def _label(line: str) -> re.Match[str] | None:
    found = _LABEL.fullmatch(line)
    if found is None or len(words := found[1].split()) > _MAX_NAME_WORDS:
        return None
    return None if any(word[0].islower() for word in words) else found


def _is_name(label: str, speech: str) -> bool:
    # In "Listen: we must go" the sentence runs on, so its first word is no name.
    return label.isupper() or (label[0].isupper() and not speech[:1].islower())


def _is_heading(line: str) -> bool:
    return line.isupper() and line[-1].isalnum() and len(line.split()) <= _MAX_NAME_WORDS
