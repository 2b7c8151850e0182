"""Any file that can be played, as a timeline. Its kind is told by its suffix and its content."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import MienError, Warn
from ..model.cleanup import Cleanup
from ..model.clip import Clip
from ..model.timeline import Timeline, playing, recorded
from . import channel_table, eva, fap, fml, live_link, openface, speech_files, suffixes
from .csv_table import Table
from .files import read_text
from .read_context import ReadContext
from .xml_tree import Element, parse_tree

_TABLES = {"timecode": live_link, "timestamp": openface, "time": channel_table}


@dataclass(frozen=True)
class ReadOptions:
    listening: speech_files.RecordingOptions = field(default_factory=speech_files.RecordingOptions)
    cleanup: Cleanup = field(default_factory=Cleanup)


def read(path: Path, context: ReadContext, options: ReadOptions | None = None) -> Timeline:
    options, context = options or ReadOptions(), replace(context, folder=path.parent)
    suffix, warnings = path.suffix.lower(), list[str]()
    if suffix in suffixes.AUDIO:
        return playing(
            speech_files.read_recording(path, options.listening, context, warnings.append), warnings
        )
    if suffix in suffixes.MOTION:
        clip, is_mixed = _motion(path, warnings.append)
        try:
            return recorded(options.cleanup.applied(clip), warnings, is_mixed)
        except MienError as error:
            raise MienError(error.cause, path) from error
    if (root := _tree(path)) is None:
        return playing(speech_files.read_timings(path, context, warnings.append), warnings)
    return from_tree(root, context)


def parse(text: str, source: str, context: ReadContext) -> Timeline:
    """FML or EVA script."""
    return from_tree(parse_tree(text, source), context)


def from_tree(root: Element, context: ReadContext) -> Timeline:
    return (eva if _is_eva(root) else fml).from_tree(root, context)


def faults(text: str, source: str, context: ReadContext) -> list[MienError]:
    """All of an FML script's, or the first of an EVA script's."""
    try:
        if not _is_eva(root := parse_tree(text, source)):
            return fml.faults(root, context)
        eva.from_tree(root, context)
    except MienError as fault:
        return [fault]
    return []


def file_faults(path: Path, context: ReadContext) -> list[MienError]:
    try:
        if _is_script(path):
            return faults(read_text(path), str(path), replace(context, folder=path.parent))
        read(path, context)
    except MienError as fault:
        return [fault]
    return []


def _is_script(path: Path) -> bool:
    return (
        path.suffix.lower() not in (*suffixes.MOTION, *suffixes.AUDIO) and _tree(path) is not None
    )


def _is_eva(root: Element) -> bool:
    return bool(root.children) and root.children[0].tag in set(eva.TAGS) - {"fap"}


def _tree(path: Path) -> Element | None:
    """None for a file of timings."""
    is_timings = path.suffix.lower() in set(suffixes.TIMINGS) - set(suffixes.SCRIPTS)
    text = read_text(path, speech_files.MAX_BYTES) if is_timings else read_text(path)
    if is_timings and not text.lstrip("\ufeff \n\t").startswith("<"):
        return None
    root = parse_tree(text, str(path))
    return None if root.children and root.children[0].tag == "rhubarbresult" else root


def _motion(path: Path, warn: Warn) -> tuple[Clip, bool]:
    """And whether it has been through a mixer already."""
    if path.suffix.lower() == ".fap":
        return fap.read(path, warn), True
    table = Table(path, _TABLES)
    kind = next(kind for clock, kind in _TABLES.items() if clock in table.columns)
    return kind.read(table, warn), kind is channel_table
