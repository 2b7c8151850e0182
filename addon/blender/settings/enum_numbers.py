"""Numbers for enum items that come from tables. A .blend file stores the number, not the name."""

import zlib

# Saved files number these emotions by their places here, so the order must never change.
_RELEASED_EMOTIONS = (
    "joy", "sadness", "anger", "fear", "disgust", "surprise", "admiration", "disappointment",
    "disliking", "gloating", "gratification", "gratitude", "hate", "hope", "liking", "love", "pity",
    "pride", "relief", "remorse", "reproach", "resentment", "satisfaction", "shame",
)  # fmt: skip


def emotion_number(name: str) -> int:
    """Return a number that no change to the emotions' table can alter."""
    if name in _RELEASED_EMOTIONS:
        return _RELEASED_EMOTIONS.index(name)
    # Blender passes enum values through floats in places, so they are kept to 23 bits.
    return len(_RELEASED_EMOTIONS) + (zlib.crc32(name.encode()) >> 9)


def feature_point_number(name: str) -> int:
    group, index = name.split(".")
    return int(group) * 100 + int(index)
