"""FML, the Face Modeling Language: a script in, a timeline out."""

from pathlib import Path

from ...errors import MienError
from ...face.timeline import Timeline
from ..files import read_text
from .schedule import schedule
from .tree import parse_tree


def read(path: Path) -> Timeline:
    return parse(read_text(path), str(path))


def parse(text: str, source: str = "script") -> Timeline:
    """Read a whole document or a fragment. `source` names it in messages."""
    root = parse_tree(text, source)
    if not root.children:
        raise MienError("there are no FML elements in it", source, 1)
    return schedule(root)
