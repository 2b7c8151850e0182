"""What a reader may use beyond the file itself. Passing these in keeps readers free of Blender."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from ..errors import MienError, Warn, quoted
from ..model.clip import Clip
from ..model.sound import Audio, Line, Voice, VoiceChanges
from .library import Library
from .xml_tree import MAX_ELEMENTS

DEFAULT_FPS = 24.0


def _refuse_speech(text: str, voice: Voice) -> NoReturn:
    raise MienError("text cannot be spoken here")


@dataclass(frozen=True)
class ReadContext:
    """What a reader may use besides the file, and the limits that it must keep to.

    `check_speech` is called while a script is read, and `speak` only when it is performed.
    """

    library: Library = field(default_factory=Library)
    speak: Callable[[str, Voice], Line] = _refuse_speech
    check_speech: Callable[[str, Voice], None] = _refuse_speech
    decode: Callable[[Path, Warn], Audio] | None = None  # Without this a script can name no file.
    folder: Path = Path()  # The files that a script names are looked for here.
    voice_changes: VoiceChanges = field(default_factory=dict)
    max_moves: int = MAX_ELEMENTS
    fps: float = DEFAULT_FPS  # A file that counts frames and states no rate is read at this one.
    capture: Callable[[Path, float | None, Warn], Clip] | None = None

    def file(self, written: str) -> Path:
        if self.decode is None:
            raise MienError(f"this cannot read files, such as {quoted(written)}")
        return self.folder / written.replace("\\", "/")
