"""Reads any file that can be performed. `READERS` has a row for each kind."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from ..errors import MienError, Warn
from ..model.cleanup import Cleanup
from ..model.clip import Clip
from ..model.timeline import Script, clip_timeline, line_timeline
from . import arkit_layouts, captures, eva, fap, fml, speech_files, suffixes, video_files
from .files import opening_text, read_text
from .read_context import ReadContext
from .speech_files import RecordingOptions
from .xml_tree import Element, parse_tree

_log = logging.getLogger(__name__)

_OPENING_LENGTH = 16_000


@dataclass(frozen=True)
class ReadOptions:
    recording: RecordingOptions = field(default_factory=RecordingOptions)
    cleanup: Cleanup = field(default_factory=Cleanup)
    captured: tuple[str, ...] | None = None  # Without these regions a video is only heard.
    strip: video_files.MovieStrip | None = None


class Reader(NamedTuple):
    """A file is of this kind if its text begins as the pattern says, or else by its suffix."""

    name: str
    opening: str | None
    suffixes: tuple[str, ...]
    read: Callable[[Path, ReadContext, ReadOptions, Warn], Script]


def read(path: Path, context: ReadContext, options: ReadOptions | None = None) -> Script:
    warnings: list[str] = []
    context = replace(context, folder=path.parent)
    script = _reader_for(path).read(path, context, options or ReadOptions(), warnings.append)
    return replace(script, warnings=[*warnings, *script.warnings])


def parse(text: str, source: str, context: ReadContext) -> Script:
    """Read FML or EVA script from text. `source` names it in messages."""
    root = parse_tree(text, source)
    is_eva = _is_eva(root)
    _log.debug("%s: read as %s", source, "EVA script" if is_eva else "FML")
    script = (eva if is_eva else fml).from_tree(root, context)
    return replace(script, warnings=[*dict.fromkeys(root.warnings), *script.warnings])


def faults(text: str, source: str, context: ReadContext) -> list[MienError]:
    """Return every fault in an FML script, or the first in an EVA script."""
    try:
        if not _is_eva(root := parse_tree(text, source)):
            return fml.faults(root, context)
        eva.from_tree(root, context)
    except MienError as fault:
        return [fault]
    return []


def file_faults(path: Path, context: ReadContext) -> list[MienError]:
    """Return every fault in an FML file, or the first in a file of another kind."""
    try:
        if _reader_for(path) is _SCRIPT_READER:
            return faults(read_text(path), str(path), replace(context, folder=path.parent))
        read(path, context)
    except MienError as fault:
        return [fault]
    return []


def is_recording(path: Path) -> bool:
    return _reader_for(path) is _RECORDING_READER


def _reader_for(path: Path) -> Reader:
    if (text := opening_text(path)) is None:
        _log.debug("%s: taken for %s, since it is not text", path, _RECORDING_READER.name)
        return _RECORDING_READER
    text = re.sub(r"(?m)^\s*(#[^,;\t\n]*)?\n", "", text)[:_OPENING_LENGTH]
    by_content = (
        reader
        for reader in READERS
        if reader.opening and re.match(reader.opening, text, re.IGNORECASE)
    )
    by_suffix = (reader for reader in READERS if path.suffix.lower() in reader.suffixes)
    for evidence, matches in (("how it begins", by_content), ("its suffix", by_suffix)):
        if reader := next(matches, None):
            _log.debug("%s: taken for %s, by %s", path, reader.name, evidence)
            return reader
    cause = "this is no script, capture, FAP stream, timings or recording that Mien knows"
    raise MienError(cause if text else "this file is empty", path)


def _is_eva(root: Element) -> bool:
    return bool(root.children) and root.children[0].tag in set(eva.TAGS) - {"fap"}


def _read_script(path: Path, context: ReadContext, options: ReadOptions, warn: Warn) -> Script:
    return parse(read_text(path), str(path), context)


def _read_recording(path: Path, context: ReadContext, options: ReadOptions, warn: Warn) -> Script:
    if (regions := options.captured) is not None:
        given = options.recording, options.cleanup, options.strip
        return Script.fixed(video_files.read(path, regions, *given, context, warn))
    line = speech_files.read_recording(path, options.recording, context, warn)
    return Script.fixed(line_timeline(line))


def _read_timings(path: Path, context: ReadContext, options: ReadOptions, warn: Warn) -> Script:
    return Script.fixed(line_timeline(speech_files.read_timings(path, context, warn)))


def _read_fap(path: Path, context: ReadContext, options: ReadOptions, warn: Warn) -> Script:
    return _cleaned(path, fap.read(path, warn), options.cleanup, is_mixed=True)


def _capture_reader(
    read: Callable[[Path, float, Warn], captures.Capture],
) -> Callable[[Path, ReadContext, ReadOptions, Warn], Script]:
    def read_capture(path: Path, context: ReadContext, options: ReadOptions, warn: Warn) -> Script:
        clip, is_mixed = read(path, context.fps, warn)
        return _cleaned(path, clip, options.cleanup, is_mixed)

    return read_capture


def _cleaned(path: Path, clip: Clip, cleanup: Cleanup, is_mixed: bool) -> Script:
    try:
        return Script.fixed(clip_timeline(cleanup.applied(clip), is_mixed))
    except MienError as error:
        raise MienError(error.cause, path) from error


_FAP_HEADER = r"\d[.,]\d+\s.*\s[\d.,]+\s+\d+\s*\n\s*([01]\s+){20}"

_RECORDING_READER = Reader("a recording", None, suffixes.AUDIO, _read_recording)
_SCRIPT_READER = Reader("a script", "<", suffixes.SCRIPTS, _read_script)
# The first reader that knows a file's opening reads it, or else the first that has its suffix.
READERS = (
    Reader("a JSON capture", arkit_layouts.JSON_OPENING, (), _capture_reader(captures.read_json)),
    Reader(
        "a Face Cap take",
        arkit_layouts.FACE_CAP_OPENING,
        (),
        _capture_reader(captures.read_face_cap),
    ),
    Reader(
        "timings",
        speech_files.TIMINGS_OPENING,
        (".textgrid", ".json", ".tsv", ".dat"),
        _read_timings,
    ),
    _SCRIPT_READER,
    Reader("a FAP stream", _FAP_HEADER, (".fap",), _read_fap),
    Reader("a CSV capture", captures.CSV_OPENING, (".csv",), _capture_reader(captures.read_csv)),
    _RECORDING_READER,
)
