"""Sound, and what the face makes of it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import Source

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from .phones import Phone

RATE = 16_000  # all listening is done at this rate
HEARD_AS = ("auto", "speech", "music")


@dataclass(frozen=True, eq=False)
class Audio:
    samples: "NDArray[np.float32]"  # mono, from -1 to 1
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate


@dataclass(frozen=True)
class AudioAnalysis:
    """Times are seconds into the sound."""

    phones: list["Phone"] = field(default_factory=list)
    moods: list[tuple[float, float, float]] = field(default_factory=list)  # time, valence, arousal
    beats: list[tuple[float, float]] = field(default_factory=list)  # time, strength


@dataclass(frozen=True)
class Voice:
    language: str = "en-us"
    variant: str = "f3"
    rate: float = 160.0  # words a minute
    pitch: float = 50.0


VOICE_LIMITS = {"rate": (80.0, 450.0), "pitch": (0.0, 100.0)}


@dataclass(eq=False)
class Line:
    """Something to say or to hear. A recording has no `hearing` until it has been listened to."""

    seconds: float
    source: Source = None  # for messages
    analysis: AudioAnalysis | None = None
    audio: Audio | None = None
    file: Path | None = None  # the recording, at its own quality
    transcript: str = ""
    language: str = "en"
    heard_as: str = "auto"
    timed: tuple["Phone", ...] = ()  # its phones, where another program has timed them
