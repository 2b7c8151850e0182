"""What can be asked of a game file, and which of the options go together."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bpy.types import Action, Object

from ...behaviour.performance import Performance
from ...errors import MienError, unknown
from ...formats.game_formats import ENGINES, PROFILES, REST, require_suitable
from ...model.expressions import require_clip_regions
from ...model.timeline import Script
from ..shot.scene_performance import PerformOptions


@dataclass(frozen=True)
class GameOptions:
    profile: str = "used"
    clamp: bool = False
    # None stands for the scene's animation.
    clips: Mapping[str, Action | Script | Performance] | None = None
    # This applies to the clips that are scripts.
    performance: PerformOptions = field(default_factory=PerformOptions)
    own_clips: bool = False  # The character's own actions, such as a walk, go along too.
    regions: Collection[str] | None = None
    additive: bool = False
    animation_only: bool = False
    small: bool = False
    engine: str = "any"
    custom_properties: bool = False
    skip_unsupported: bool = False  # What no game file can hold is left out, and not refused.
    has_permission: bool = False  # A VRM's author allows changes, whatever its terms say.
    others: Collection[Object] = ()  # These go along, though they are no part of the character.

    def check(self, path: Path) -> None:
        """Refuse what a file of this kind cannot do."""
        require_suitable(path, self.small, self.engine, self.animation_only)
        require_clip_regions(self.regions or ())
        if self.profile not in PROFILES:
            raise MienError(unknown("profile", self.profile, PROFILES))
        if self.engine not in ENGINES:
            raise MienError(unknown("engine", self.engine, ENGINES))
        if self.clips and path.suffix.lower() == ".vrm":
            raise MienError("a VRM holds no clips; write those to a .glb, as animation only", path)
        if self.additive and REST in (self.clips or ()):
            raise MienError(f"additive clips need the name '{REST}'; give that clip another", path)
