"""Any file that can be played, as a timeline. Its kind is told by its suffix and its content."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import MienError, Warn
from ..face.cleanup import Cleanup
from ..face.clip import Clip
from ..face.timeline import Timeline, playing, recorded
from . import channel_table, eva, fap, fml, lines, live_link, openface, suffixes
from .files import read_text
from .surroundings import Surroundings
from .tables import Table
from .xml_tree import Element, parse_tree

_TABLES = {"timecode": live_link, "timestamp": openface, "time": channel_table}


@dataclass(frozen=True)
class Options:
    listening: lines.Listening = field(default_factory=lines.Listening)
    cleanup: Cleanup = field(default_factory=Cleanup)


def read(path: Path, around: Surroundings, options: Options | None = None) -> Timeline:
    options, around = options or Options(), replace(around, folder=path.parent)
    suffix, warnings = path.suffix.lower(), list[str]()
    if suffix in suffixes.AUDIO:
        return playing(lines.recording(path, options.listening, around, warnings.append), warnings)
    if suffix in suffixes.MOTION:
        clip, is_mixed = _motion(path, warnings.append)
        try:
            return recorded(options.cleanup.applied(clip), warnings, is_mixed)
        except MienError as error:
            raise MienError(error.cause, path) from error
    if (root := _tree(path)) is None:
        return playing(lines.timed(path, around, warnings.append), warnings)
    return from_tree(root, around)


def parse(text: str, source: str, around: Surroundings) -> Timeline:
    """FML or EVA script."""
    return from_tree(parse_tree(text, source), around)


def from_tree(root: Element, around: Surroundings) -> Timeline:
    return (eva if _is_eva(root) else fml).from_tree(root, around)


def faults(text: str, source: str, around: Surroundings) -> list[MienError]:
    """All of an FML script's, or the first of an EVA script's."""
    try:
        if not _is_eva(root := parse_tree(text, source)):
            return fml.faults(root, around)
        eva.from_tree(root, around)
    except MienError as fault:
        return [fault]
    return []


def file_faults(path: Path, around: Surroundings) -> list[MienError]:
    try:
        if _is_script(path):
            return faults(read_text(path), str(path), replace(around, folder=path.parent))
        read(path, around)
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
    text = read_text(path, lines.MOST_BYTES) if is_timings else read_text(path)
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
