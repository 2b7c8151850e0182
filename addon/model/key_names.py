"""What a key does, going by its name in one of the well-known families."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from ..resources import RIGS, table
from .channels import SHAPE_CHANNELS, Pose, as_pose
from .faps import KEYED_FAPS
from .presets import EXPRESSIONS
from .units import ACTION_UNITS, SHAPES, VISEMES

# Each key's name has the pose that the key shows at 1.
KeyMap = dict[str, Pose]

KEY_OF = {name: name for name in SHAPE_CHANNELS} | {fap.channel: fap.key for fap in KEYED_FAPS}
OWN_KEYS: KeyMap = {key: {channel: 1.0} for channel, key in KEY_OF.items()}
_SIDES = (("l", "left"), ("r", "right"))
_DISTINCTIVE = 7  # A name with fewer letters may follow a namespace, but not just any word.


def recognised(names: Iterable[str]) -> KeyMap:
    """Return the known keys among one mesh's. Of two with the same job, only the first is used."""
    found: KeyMap = {}
    jobs = set()
    for name in sorted(names, key=lambda name: name not in OWN_KEYS):
        if meaning := _meaning(name):
            pose, part = meaning
            if (job := (tuple(pose.items()), part)) not in jobs and (job[0], "") not in jobs:
                jobs.add(job)
                found[name] = pose
    return found


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).lower())


@lru_cache(maxsize=4096)
def _meaning(name: str) -> tuple[Pose, str] | None:
    """Return the key's pose, and which part of it, where a rig splits one channel over several
    keys.
    """
    if name in OWN_KEYS:
        return OWN_KEYS[name], ""
    starts = [0, *(found.end() for found in re.finditer(r"[\W_]+", name))]
    for start in starts:
        tail = _letters(name[start:])
        follows_namespace = not start or name[start - 1] in ".:|"
        is_marked = re.match("v[a-z]{1,2}$|au[0-9]", tail) and re.search("[_0-9]", name[start:])
        may_stand_here = follows_namespace or is_marked or len(tail) >= _DISTINCTIVE
        if tail in _spellings() and may_stand_here and (len(tail) > 1 or not start):
            return _spellings()[tail]
    return _labelled_unit(name)


def _labelled_unit(name: str) -> tuple[Pose, str] | None:
    """Recognise a labelled action unit, such as `AU12_LipCornerPuller_L`."""
    found = re.search(r"(?<![a-z])au[ _]?(\d\d?)(?!\d)", name.lower())
    if not found or (unit := ACTION_UNITS.get(f"AU{int(found[1]):02}")) is None:
        return None
    side = re.search(r"(?<![A-Za-z])([LlRr])(?![A-Za-z])|(?i:(l)eft|(r)ight(?!en))", name)
    if side is None or not unit.sided:
        return dict.fromkeys(unit.channels, 1.0), side[0] if side else ""
    return {unit.channels[side[0][0].lower() == "r"]: 1.0}, ""


def _with_side(stem: str, side: int) -> Iterator[str]:
    for word in _SIDES[side]:
        yield from (_letters(stem + word), _letters(word + stem))


@cache
def _spellings() -> dict[str, tuple[Pose, str]]:
    names = table(RIGS / "key_names.json")
    known: dict[str, tuple[Pose, str]] = {}
    for channel, stems in names["parts"].items():
        for stem in stems:
            known[_letters(stem)] = {channel: 1.0}, ""
            for side in (0, 1):
                known |= dict.fromkeys(_with_side(stem, side), ({channel: 1.0}, f"{stem}{side}"))
    for shape in SHAPES.values():
        for stem in (*names["sided"].get(shape.name, []), shape.name):
            if not shape.recipe.get("opposed"):
                known[_letters(stem)] = as_pose({shape.name: 1.0}), ""
            for side, channel in enumerate(shape.channels if shape.sided else []):
                known |= dict.fromkeys(_with_side(stem, side), ({channel: 1.0}, ""))
    for number, viseme in enumerate(VISEMES, 1):
        sound = viseme.removeprefix("viseme_").lower()
        known |= dict.fromkeys((sound, f"v{sound}", f"aavi{number:02}{sound}"), ({viseme: 1.0}, ""))
    for channel, sounds in names["daz"].items():
        spellings = (prefix + sound for prefix in ("ectrlv", "facsctrlv") for sound in sounds)
        known |= dict.fromkeys(map(_letters, spellings), ({channel: 1.0}, ""))
    for channel, spellings in names["plain"].items():
        known |= dict.fromkeys(map(_letters, spellings), ({channel: 1.0}, ""))
    for name, pose in names["poses"].items():
        known[_letters(name)] = EXPRESSIONS[pose] if isinstance(pose, str) else as_pose(pose), ""
    return known | {_letters(fap.key): ({fap.channel: 1.0}, "") for fap in KEYED_FAPS}
