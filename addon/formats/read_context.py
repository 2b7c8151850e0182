"""What a script may draw on beyond its own text. Readers are lent these, and need no Blender."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import MienError, quoted
from ..model.sound import Audio, Line, Voice
from .library import Library
from .xml_tree import MAX_ELEMENTS


def _mute(text: str, voice: Voice) -> Line:
    raise MienError("text cannot be spoken here")


@dataclass(frozen=True)
class ReadContext:
    library: Library = field(default_factory=Library)
    speak: Callable[[str, Voice], Line] = _mute
    decode: Callable[[Path], Audio] | None = None  # without it, a script can name no file
    folder: Path = Path()  # where the files that a script names are
    voice: Voice = field(default_factory=Voice)
    max_moves: int = MAX_ELEMENTS

    def file(self, written: str) -> Path:
        if self.decode is None:
            raise MienError(f"this cannot read files, such as {quoted(written)}")
        return self.folder / written.replace("\\", "/")
