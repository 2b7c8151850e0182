"""What a timeline marker's name can say. A marker has nothing else to keep anything in.

| name | means |
|---|---|
| `joy 80% in 4 hold 20 out 10` | an emotion, with any of its phases in frames |
| `look at Anna`, `look ahead` | a look |
| `choice=2` | an event |
| `PP ~12` | the twelfth word or mouth shape of the line that is shown |

An emotion or a look may end with its character's number and name, such as `#2 Anna`.
"""

import re
from typing import NamedTuple

from ..errors import MienError
from .emotions import EMOTIONS, canonical_name

PHASES = {"onset": "in", "hold": "hold", "release": "out"}
MAX_FRAMES = 999_999
_OWNER = r"(?: *#(?P<number>\d{1,3})(?: +(?P<owner>.*?))?)?\s*"
_PHASES = "".join(rf"(?: +{word} +(?P<{name}>\d{{1,6}}))?" for name, word in PHASES.items())
_EMOTION = re.compile(rf"\s*(?P<emotion>[A-Za-z]+) *(?P<percent>\d{{1,3}}) *%{_PHASES}{_OWNER}")
_LOOK = re.compile(rf"\s*(?:look at +(?P<target>.+?)|look ahead){_OWNER}")
EVENT = re.compile(r"([^=]+)=([^=]+)")
PART_OF_LINE = re.compile(r"(.*?) *~(\d+)")


class Emotion(NamedTuple):
    emotion: str
    intensity: float
    number: int = 1  # This says which of the scene's characters has it.
    owner: str = ""  # This name is only for the reader.
    # These are frames. None leaves a phase as long as the emotion and the personality have it.
    onset: int | None = None
    hold: int | None = None
    release: int | None = None

    @property
    def phases(self) -> dict[str, int]:
        return {name: frames for name in PHASES if (frames := getattr(self, name)) is not None}

    @property
    def label(self) -> str:
        phases = "".join(f" {PHASES[name]} {frames}" for name, frames in self.phases.items())
        return f"{self.emotion} {self.intensity:.0%}{phases}{_tag(self.number, self.owner)}"

    def require_valid(self) -> None:
        require_intensity(self.intensity)
        for name, frames in self.phases.items():
            if not 0 <= frames <= MAX_FRAMES:
                limits = f"between 0 and {MAX_FRAMES:,} frames"
                raise MienError(f"an emotion's {name} must be {limits}, not {frames}")

    def stretched(self, factor: float) -> "Emotion":
        """Return it with each phase so many times as long, in whole frames."""
        lengths = (self.onset, self.hold, self.release)
        return Emotion(*self[:4], *(frames and round(frames * factor) for frames in lengths))

    @classmethod
    def parse(cls, name: str) -> "Emotion | None":
        if not (found := _EMOTION.fullmatch(name)):
            return None
        emotion, intensity = canonical_name(found["emotion"]), int(found["percent"]) / 100
        phases = (int(frames) if (frames := found[phase]) else None for phase in PHASES)
        is_valid = emotion in EMOTIONS and intensity <= 1
        return cls(emotion, intensity, *_owner(found), *phases) if is_valid else None


class Look(NamedTuple):
    target: str | None  # This is a label of the character's identity. With None it looks ahead.
    number: int = 1
    owner: str = ""

    @property
    def label(self) -> str:
        where = f"at {self.target}" if self.target else "ahead"
        return f"look {where}{_tag(self.number, self.owner)}"

    @classmethod
    def parse(cls, name: str) -> "Look | None":
        return cls(found["target"], *_owner(found)) if (found := _LOOK.fullmatch(name)) else None


def require_intensity(intensity: float) -> None:
    if not 0 <= intensity <= 1:
        raise MienError(f"an emotion's intensity must be between 0 and 1, not {intensity:g}")


def _owner(found: re.Match[str]) -> tuple[int, str]:
    return int(found["number"] or 1), found["owner"] or ""


def _tag(number: int, name: str) -> str:
    return f" #{number} {name}".rstrip() if name or number != 1 else ""
