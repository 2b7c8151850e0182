"""A persona holds a character's traits, cue profile and mood changes. The rest is default."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

from ..errors import BadEntry, quoted, unknown
from .cues import CUES, Cue
from .emotions import EMOTIONS, canonical_name

MAX_SEED = 2**31 - 1
OCEAN = ("openness", "conscientiousness", "extraversion", "agreeableness", "neuroticism")
PAD = ("valence", "arousal", "mood_dominance")
WIGGINS = ("affiliation", "dominance")
# Each of these scales a kind of acting that comes by itself, from 0 up to this.
AMOUNTS = {"idle": 1.0, "speech_motion": 2.0, "heard_emotion": 2.0}
DEFAULT_TRAITS = dict.fromkeys((*OCEAN, *PAD, *WIGGINS, "articulation"), 0.0)
DEFAULT_TRAITS |= dict.fromkeys(AMOUNTS, 1.0)
OCTANTS = {  # These go anticlockwise from affiliation, 45 degrees apart.
    "LM": "Warm-Agreeable", "NO": "Gregarious-Extraverted", "PA": "Assured-Dominant",
    "BC": "Arrogant-Calculating", "DE": "Cold-Hearted", "FG": "Aloof-Introverted",
    "HI": "Unassured-Submissive", "JK": "Unassuming-Ingenuous",
}  # fmt: skip

# What a setting may be: a number within limits, or one of some words.
Allowed = tuple[float, float] | list[str]
TRAITS = dict.fromkeys(DEFAULT_TRAITS, (-1.0, 1.0))
TRAITS |= {name: (0.0, most) for name, most in AMOUNTS.items()}
OPTIONS: dict[str, Allowed] = {
    "affect_model": ["default", "published"],
    "link": ["on", "off"],
    "mood_changes": ["never", "random", "periodic"],
    "mood_interval": (1.0, 3600.0),
    "impulse_threshold": (0.0, 2.0),
    "emphasis_threshold": (0.0, 2.0),
}
DEFAULT_OPTIONS = {
    "affect_model": "default", "link": "on", "mood_changes": "never", "mood_interval": 12.0,
    "impulse_threshold": 0.62, "emphasis_threshold": 0.8,
}  # fmt: skip
CUE_SETTINGS: dict[str, Allowed] = {
    "strength": (0.0, 2.0),
    "duration": (0.1, 30.0),
    "frequency": (0.0, 120.0),
    "timing": ["random", "periodic", "never"],
    "marks": ["none", "impulse", "emphasis", "both"],
}
_SYNONYMS = {"pleasure": "valence", "extroversion": "extraversion"}
_SWITCH = {"true": "on", "yes": "on", "1": "on", "false": "off", "no": "off", "0": "off"}


@dataclass(frozen=True)
class Persona:
    traits: dict[str, float] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    cues: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Each emotion has the likelihood that the mood changes to it.
    moods: dict[str, float] = field(default_factory=dict)

    def __or__(self, over: "Persona") -> "Persona":
        cues = {name: self.cues.get(name, {}) | changes for name, changes in over.cues.items()}
        traits, options = self.traits | over.traits, self.options | over.options
        return Persona(traits, options, self.cues | cues, self.moods | over.moods)

    def option(self, name: str) -> Any:
        return self.options.get(name, DEFAULT_OPTIONS[name])

    def cue(self, name: str) -> Cue:
        return replace(CUES[name], **self.cues[name]) if name in self.cues else CUES[name]

    def whole(self) -> "Persona":
        """Return a copy with the defaults spelled out, which replaces all of another persona."""
        cues = {
            name: {setting: getattr(self.cue(name), setting) for setting in CUE_SETTINGS}
            for name in CUES
        }
        moods = dict.fromkeys(EMOTIONS, 0.0) | self.moods
        return Persona(DEFAULT_TRAITS | self.traits, DEFAULT_OPTIONS | self.options, cues, moods)


def octant_place(code: str) -> dict[str, float]:
    angle = math.radians(45 * list(OCTANTS).index(code))
    return {"affiliation": round(math.cos(angle), 4), "dominance": round(math.sin(angle), 4)}


def octant_in_words(affiliation: float, dominance: float) -> str:
    if math.hypot(affiliation, dominance) < 0.1:
        return "Balanced"
    return [*OCTANTS.values()][round(math.degrees(math.atan2(dominance, affiliation)) / 45) % 8]


def setting_name(written: str) -> str:
    name = re.sub("[- ]", "_", written.strip().lower())
    return _SYNONYMS.get(name, name)


def cue_name(written: str) -> str:
    if (name := re.sub("[_ ]", "-", written.strip().lower())) not in CUES:
        raise BadEntry(unknown("cue", written, CUES), f'"{written}"')
    return name


def as_persona(
    traits: Any = None, options: Any = None, cues: Any = None, moods: Any = None
) -> Persona:
    """Make a persona, checking every name and value."""
    likelihoods = {canonical_name(name): odds for name, odds in _entries(moods, "moods").items()}
    return Persona(
        _validated(traits, "trait", TRAITS),
        _validated(options, "option", OPTIONS),
        {
            cue_name(name): _validated(changes, "cue setting", CUE_SETTINGS)
            for name, changes in _entries(cues, "cues").items()
        },
        _validated(likelihoods, "emotion", dict.fromkeys(EMOTIONS, (0.0, 1.0))),
    )


def _entries(given: Any, what: str) -> dict[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise BadEntry(f"the {what} must be names with values, not {quoted(given)}", f'"{what}"')
    return {str(name): value for name, value in (given or {}).items()}


def _validated(given: Any, kind: str, known: Mapping[str, Allowed]) -> dict[str, Any]:
    checked: dict[str, Any] = {}
    for written, value in _entries(given, f"{kind}s").items():
        name, token = setting_name(written), f'"{written}"'
        if name not in known:
            raise BadEntry(unknown(kind, written, known), token)
        if name in checked:
            raise BadEntry(f"{name} is given twice", token)
        if isinstance(allowed := known[name], list):
            word = str(value).lower()
            checked[name] = _SWITCH.get(word, word) if "on" in allowed else word
            if checked[name] not in allowed:
                raise BadEntry(unknown(written, str(value), allowed), token)
        elif isinstance(value, Real) and allowed[0] <= value <= allowed[1]:  # type: ignore[operator]
            checked[name] = float(value)
        else:
            limits = f"between {allowed[0]:g} and {allowed[1]:g}"
            raise BadEntry(f"{written} must be a number {limits}, not {quoted(value)}", token)
    return checked


def nth_seed(seed: int, count: int) -> int:
    """Give each clip of a batch a seed of its own, or every line would blink at the same moment."""
    return (seed + count) % (MAX_SEED + 1) if count else seed
