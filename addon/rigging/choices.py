"""What a user chooses about a rig: its sets of keys, and its regions' settings."""

from ..model.feature_points import RIGHT_OF
from ..resources import RIGS, table

DEFAULT_SETS = ("facs", "fap", "visemes", "arkit")
SIZE_KEYS = ["size_ears", "size_nose", "size_eyes", "size_mouth"]
# The settings of a region that can be changed, and their limits.
LIMITS = {"half_distance": (2.0, 80.0), "slope": (0.5, 8.0), "strength": (0.0, 3.0)}
_LEFT_AND_MIDDLE = table(RIGS / "regions.json")["regions"]
REGION_POINTS = list(
    dict.fromkeys(point for name in _LEFT_AND_MIDDLE for point in (name, RIGHT_OF.get(name, name)))
)


def label(name: str) -> str:
    """Return what a region is called in the interface."""
    left = next((left for left, right in RIGHT_OF.items() if right == name), name)
    side = "" if left not in RIGHT_OF else "Left " if left == name else "Right "
    return side + table(RIGS / "regions.json")["labels"][left]


# These are what a piece of a head can be, each with the words that the interface has for it.
PART_ROLES = {
    "auto": "Automatic",
    "skin": "Skin",
    "head": "Rigid",
    "eye": "Eyeball",
    "lashes": "Lashes",
    "upper_teeth": "Upper Teeth",
    "lower_teeth": "Lower Teeth",
    "tongue": "Tongue",
}

# These are the ways that a modelled face can move, each with its name and tooltip in the interface.
STYLES = {
    "auto": ("Automatic", "Choose from the build of the face"),
    "realistic": ("Realistic", "The skin folds, and the motion spreads as in flesh"),
    "drawn": ("Drawn", "The features slide over the face, which keeps its form"),
    "muzzle": ("Muzzle", "A long jaw opens from far behind the eyes"),
}

CLICKS = {"left_eye": "its left eye", "right_eye": "its right eye", "mouth": "its mouth"}
STANDING = 0.3  # Eyes are over a mouth by this cosine or more, even over a long muzzle's.
