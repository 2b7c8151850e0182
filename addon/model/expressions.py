"""Expressions by name, for part of the face, and mirrored."""

from collections.abc import Iterable, Mapping

from ..errors import MienError, unknown
from .channels import GAZE, HEAD, RANGES, Pose
from .emotions import FACES, RESERVED, canonical_name
from .faps import FAPS
from .feature_points import FEATURE_POINTS
from .presets import ALIASES
from .units import SHAPES

COMPONENT_OF = {
    **{channel: shape.component for shape in SHAPES.values() for channel in shape.channels},
    **{channel: FEATURE_POINTS[fap.point].component for channel, fap in FAPS.items()},
    # The cheek raiser belongs to the look of the eyes.
    **dict.fromkeys((*SHAPES["AU06"].channels, *SHAPES["cheekSquint"].channels, *GAZE), "Eyes"),
    **dict.fromkeys(HEAD, "Head"),
}


def _channels_of(*components: str) -> frozenset[str]:
    return frozenset(name for name, owner in COMPONENT_OF.items() if owner in components)


REGIONS = {
    "face": frozenset(RANGES),
    "eyes": _channels_of("Brows", "Eyes"),
    "mouth": _channels_of("Cheeks", "Nose", "Lips", "Jaw", "Tongue"),
    "brows": _channels_of("Brows"),
    "lids": _channels_of("Eyes"),
}
_EYE_FAPS = ("FAP23", "FAP24", "FAP25", "FAP26")
CLIP_REGIONS = ("mouth", "upper", "head", "eyes")  # A game's clip can be limited to these.
_REGION_ALIASES = {"all": "face", "upper": "eyes", "lower": "mouth", "lips": "mouth"}


def expression(name: str, saved: Mapping[str, Pose] | None = None) -> Pose:
    """Return an expression at full strength, by its name, an alias, or its number in FAP 2."""
    wanted = canonical_name(name)
    if wanted == "neutral":
        return {}
    if wanted not in RESERVED and saved is not None and name in saved:
        return dict(saved[name])
    if wanted in FACES:
        return dict(FACES[wanted])
    raise MienError(unknown("expression", name, [*FACES, "neutral", *(saved or ()), *ALIASES]))


def region_name(written: str) -> str:
    if (name := _REGION_ALIASES.get(written.lower(), written.lower())) not in REGIONS:
        raise MienError(unknown("region", written, REGIONS))
    return name


def require_clip_regions(names: Iterable[str]) -> None:
    for name in (name for name in names if name not in CLIP_REGIONS):
        raise MienError(unknown("region", name, CLIP_REGIONS))


def clip_region(pose: Pose) -> str:
    """Return which of `CLIP_REGIONS` a pose is mostly in."""
    channel = max(pose, key=lambda name: abs(pose[name]))
    if channel in GAZE or channel.startswith("eyeLook") or channel in _EYE_FAPS:
        return "eyes"
    return (
        "mouth"
        if channel in REGIONS["mouth"]
        else "upper"
        if channel in REGIONS["eyes"]
        else "head"
    )


def limit_to_region(pose: Pose, region: str) -> Pose:
    return {channel: value for channel, value in pose.items() if channel in REGIONS[region]}


def _mirror_images() -> dict[str, tuple[str, float]]:
    images = {name: (name, -1.0) for name in ("head_yaw", "head_roll", "gaze_yaw")}
    for shape in SHAPES.values():
        images |= {a: (b, 1.0) for a, b in zip(shape.channels, shape.channels[::-1], strict=True)}
    for channel, fap in FAPS.items():
        swapped = "_".join(
            {"l": "r", "r": "l", "lm": "rm", "rm": "lm"}.get(word, word)
            for word in fap.name.split("_")
        )
        twin = next(other for other in FAPS.values() if other.name == swapped)
        # Pupils dilate, whatever direction the standard gives them.
        is_reversed = fap.axis[0] * twin.axis[0] > 0 and "pupil" not in fap.name
        images[channel] = twin.channel, -1.0 if is_reversed else 1.0
    return images


_IMAGES = _mirror_images()


def mirror_image(channel: str) -> tuple[str, float]:
    """Return the channel that does the same on the other side, and the sign that it takes."""
    return _IMAGES.get(channel, (channel, 1.0))


def mirrored(pose: Pose) -> Pose:
    return {mirror_image(name)[0]: mirror_image(name)[1] * value for name, value in pose.items()}
