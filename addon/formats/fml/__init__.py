"""FML, the Face Modeling Language: a script in, a timeline out."""

from pathlib import Path

from ...errors import MienError
from ...face.timeline import Timeline
from ..files import read_text
from ..library import Library
from ..xml_tree import parse_tree
from .schedule import schedule


def read(path: Path, library: Library | None = None) -> Timeline:
    return parse(read_text(path), str(path), library)


def parse(text: str, source: str = "script", library: Library | None = None) -> Timeline:
    """Read a whole document or a fragment. `source` names it in messages."""
    root = parse_tree(text, source)
    if not root.children:
        raise MienError("there are no FML elements in it", source, 1)
    return schedule(root, library or Library())
