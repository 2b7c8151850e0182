"""Sound, voices, and what has been heard in a line."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import Source

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from .phones import Phone

RATE = 16_000  # All analysis is done at this many samples a second.
HEARD_AS = ("auto", "speech", "music", "song")
VOICE_LIMITS = {"rate": (80.0, 450.0), "pitch": (0.0, 100.0)}
# A script changes some of the character's voice settings, by the names of `Voice`'s fields.
VoiceChanges = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Audio:
    """Mono samples from -1 to 1."""

    samples: "NDArray[np.float32]"
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    @cached_property
    def checksum(self) -> int:
        return zlib.crc32(self.samples.tobytes())


class Word(NamedTuple):
    text: str
    start: float
    end: float


class Feeling(NamedTuple):
    """How a phrase is felt."""

    start: float
    end: float
    pleasure: float
    arousal: float
    dominance: float

    @property
    def pad(self) -> tuple[float, float, float]:
        return self.pleasure, self.arousal, self.dominance


class Noise(NamedTuple):
    kind: str  # This is `breath`, `laugh` or `sigh`.
    start: float
    end: float


@dataclass(frozen=True)
class AudioAnalysis:
    """What was heard in a sound. Times are seconds from its start.

    A mood is a time, a valence and an arousal. A beat is a time and a strength.
    """

    phones: list["Phone"] = field(default_factory=list)
    moods: list[tuple[float, float, float]] = field(default_factory=list)
    beats: list[tuple[float, float]] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    feelings: list[Feeling] = field(default_factory=list)
    noises: list[Noise] = field(default_factory=list)


@dataclass(frozen=True)
class Voice:
    language: str = "en-us"
    variant: str = "auto"  # This may be one of eSpeak NG's, or a neural voice's name or file.
    rate: float = 160.0  # This is in words a minute.
    pitch: float = 50.0
    speaker: str = ""  # A neural voice may have several, each with a name and a number.
    feeling: tuple[float, ...] = (0.0, 0.0, 0.0)  # This is the PAD with which it speaks.

    def changed(self, changes: VoiceChanges) -> "Voice":
        return replace(self, **changes)


@dataclass(frozen=True, eq=False)
class Line:
    """A piece of speech or music. A recording has no `analysis` until it is performed."""

    seconds: float
    source: Source = None  # Messages name this.
    analysis: AudioAnalysis | None = None
    audio: Audio | None = None
    file: Path | None = None  # The sequencer and exports use this, for its full quality.
    transcript: str = ""
    language: str | None = None  # None stands for the character's own.
    heard_as: str = "auto"
    timed_phones: tuple["Phone", ...] = ()  # Another program has timed these.
    strip: str = ""  # This sound strip of the user's plays it already.
