"""XML as a tree of elements that know their line, and can read their own attributes."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

from ..errors import MienError, located, quoted, unknown
from .files import MAX_BYTES, plain_spaces

MAX_DEPTH = 32
MAX_ELEMENTS = 100_000
COMMON = ("begin", "duration", "end", "repeat", "name", "id", "ev_value")
_SPELLINGS = {"val": "value", "ev_val": "ev_value", "dur": "duration", "lang": "language"}
_NUMBER = r"[-+]?(?:\d{1,12}(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,2})?"
_SECONDS_PER = {"": 0.001, "ms": 0.001, "s": 1.0, "sec": 1.0, "min": 60.0, "h": 3600.0}
_PERCENT = 100
_PERCENT_RANGES = {(0, 100), (-100, 100), (0, 200)}
_MIN_BARE_MILLISECONDS = 20  # A shorter time is less than a frame, so seconds must be meant.
_CURLY_QUOTES = "\u201c\u201d\u201e\u2018\u2019\u00ab\u00bb"
_PROLOGUE = re.compile(r"<\?xml\s[^<>]*\?>|<!DOCTYPE[^<>\[]*>", re.IGNORECASE)
# A file's name may really hold an odd space, so the values of these attributes stay as written.
_FILE_NAME = re.compile(r"""(?i)\b(?:file|timings|voice)\s*=\s*("[^"<]*"|'[^'<]*')""")


@dataclass
class Element:
    tag: str
    source: str
    line: int
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Element"] = field(default_factory=list)
    text: str = ""
    text_line: int | None = None  # Its first text of its own is on this line.
    warnings: list[str] = field(default_factory=list)  # All of a tree's elements share one list.

    def fail(self, cause: str) -> NoReturn:
        raise MienError(cause, self.source, self.line)

    @contextmanager
    def locate_errors(self) -> Iterator[None]:
        """Give this element's file and line to errors that name none."""
        try:
            yield
        except MienError as error:
            if error.source:
                raise
            self.fail(error.cause)

    def located(self, warning: str) -> str:
        return located(warning, self.source, self.line)

    def allow_only(self, names: Collection[str]) -> None:
        for name in self.attributes:
            if name not in names:
                self.fail(unknown(f"<{self.tag}> attribute", name, names))

    def required(self, *names: str) -> str:
        """Return the first of these attributes that it has."""
        values = [self.attributes[name] for name in names if name in self.attributes]
        if not values:
            self.fail(f'<{self.tag}> needs {names[0]}="..."')
        return values[0]

    def number(self, name: str, limits: tuple[float, float], default: float | None = None) -> float:
        if default is not None and name not in self.attributes:
            return default
        written = self.required(name)
        if not (found := re.fullmatch(rf"({_NUMBER})\s*(%|°|deg)?", written.lower())):
            self.fail(f"{name} must be a number such as 12.5, not {quoted(written)}")
        if not limits[0] <= float(found[1]) <= limits[1]:
            self.fail(f"{name} must be between {limits[0]:g} and {limits[1]:g}, not {written}")
        if limits in _PERCENT_RANGES and not found[2]:
            self._warn_of_fraction(name, float(found[1]))
        return float(found[1])

    def _warn_of_fraction(self, name: str, value: float) -> None:
        if 0 < abs(value) < 1:
            cause = f'{name}="{value:g}" is out of 100, and will hardly show'
            self.warnings.append(self.located(f'{cause}; did you mean "{value * _PERCENT:g}"?'))

    def percentage(self, name: str) -> float:
        """Return a percentage as a number from 0 to 1, or 1 if it is not given."""
        return self.number(name, (0.0, 100.0), default=100.0) / 100

    def seconds(self, name: str) -> float | None:
        if (written := self.attributes.get(name)) is None:
            return None
        if written.startswith("-"):
            self.fail(f"{name} must not be negative, but is {quoted(written)}")
        if clock := re.fullmatch(r"(?:(\d{1,6}):)?(\d{1,6}):([0-5]?\d(?:\.\d*)?)", written):
            return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3])
        found = re.fullmatch(rf"({_NUMBER})\s*([a-z]*)", written.lower())
        if not found or found[2] not in _SECONDS_PER:
            self.fail(
                f"{name} must be a time such as 1.5s, 250ms or 00:01.5, not {quoted(written)}"
            )
        if not found[2] and 0 < float(found[1]) < _MIN_BARE_MILLISECONDS:
            cause = f'{name}="{written}" is in milliseconds; for seconds, write "{written}s"'
            self.warnings.append(self.located(cause))
        return float(found[1]) * _SECONDS_PER[found[2]]


def parse_tree(text: str, source: str) -> Element:
    """Parse a script. Its top-level elements are the children of one that stands for the file."""
    if len(text) > MAX_BYTES:
        raise MienError(f"the script is larger than the limit of {MAX_BYTES >> 20} MB", source)
    # Inside a wrapper a fragment is well-formed, and no entity can be declared, let alone expand.
    body = _PROLOGUE.sub(lambda found: "\n" * found[0].count("\n"), _tidied(text))
    builder = _Builder(source)
    try:
        builder.parser.Parse("<_>" + body, False)
        if len(builder.open) > 1:
            builder.open[-1].fail(f"malformed XML: <{builder.open[-1].tag}> is never closed")
        builder.parser.Parse("</_>", True)
    except expat.ExpatError as error:
        cause = f"malformed XML: {expat.ErrorString(error.code)}"
        line = f"<_>{body}</_>".split("\n")[error.lineno - 1]
        if re.search("<!(DOCTYPE|ENTITY)", line, re.IGNORECASE):
            cause = "entity declarations are not allowed"
        elif re.search("invalid token|entity", cause) and (mend := _mend(line, error.offset)):
            cause = f"malformed XML: {mend}"
        elif "mismatched" in cause and len(builder.open) > 1:
            cause += f"; <{builder.open[-1].tag}> from line {builder.open[-1].line} is still open"
        raise MienError(cause, source, error.lineno) from error
    except UnicodeError as error:
        raise MienError("the script holds characters that are not text", source) from error
    return builder.root


def _tidied(text: str) -> str:
    """Return a script with ordinary spaces everywhere but in the names of files."""
    pieces, done = [], 0
    for found in _FILE_NAME.finditer(text):
        pieces += [plain_spaces(text[done : found.start(1)]), found[1]]
        done = found.end()
    return "".join([*pieces, plain_spaces(text[done:])])


def _mend(line: str, column: int) -> str | None:
    """Name the character that the parser stopped at, or just after, and say what to write."""
    before, culprit = line[:column], line[column : column + 1]
    if entity := re.match(r"&\w+;", line[column:]):
        return f"XML does not know {entity[0]}; write the character itself"
    if re.search(r"&[\w#]*$", before) or culprit == "&":
        return "an & must be written as &amp;"
    if culprit and culprit in _CURLY_QUOTES:
        return f'{culprit} is a curly quote; replace it with a straight one (")'
    if curly := re.search(rf"=\s*[\"'][^\"'<>]*([{_CURLY_QUOTES}])", before):
        return f'{curly[1]} is a curly quote; replace it with a straight one (")'
    if before.endswith("<"):
        return "a < that starts no element must be written as &lt;"
    if before.rstrip().endswith("="):
        return 'a value must be in quotes, such as value="50"'
    return f"the character {culprit!r} cannot stand here" if culprit else None


class _Builder:
    def __init__(self, source: str) -> None:
        self.root = Element("fml", source, 1)
        self.open: list[Element] = []
        self._count = 0
        self._texts: dict[int, list[str]] = {}
        self.parser = expat.ParserCreate("utf-8")
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._text

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if not self._count:
            self._count = 1
            self.open.append(self.root)
            return
        element = Element(
            tag.rpartition(":")[2].lower(),
            self.root.source,
            self.parser.CurrentLineNumber,
            warnings=self.root.warnings,
        )
        if not self.open:
            element.fail("malformed XML: an element follows the end of the script")
        if element.tag in ("fml-apml", "bml"):
            element.fail("this is Greta's FML-APML, another language than the FML that Mien reads")
        if len(self.open) > MAX_DEPTH:
            element.fail(f"elements are nested deeper than the limit of {MAX_DEPTH}")
        if self._count > MAX_ELEMENTS:
            element.fail(f"the script has more than the limit of {MAX_ELEMENTS:,} elements")
        for written, value in attributes.items():
            name = _SPELLINGS.get(written.lower(), written.lower())
            if name in element.attributes:
                element.fail(f"<{element.tag}> gives its {name} twice")
            if ":" not in name and name != "xmlns":
                element.attributes[name] = value.strip()
        self._count += 1
        self.open[-1].children.append(element)
        self.open.append(element)

    def _end(self, tag: str) -> None:
        element = self.open.pop()
        element.text = "".join(self._texts.pop(id(element), ()))

    def _text(self, text: str) -> None:
        self._texts.setdefault(id(self.open[-1]), []).append(text)
        if text.strip("\x1a").strip() and self.open[-1].text_line is None:
            self.open[-1].text_line = self.parser.CurrentLineNumber
