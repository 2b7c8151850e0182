"""The record of a character's shot: all that a bake is made from."""

from dataclasses import dataclass
from typing import Any

from bpy.types import FCurve, Object, Scene, Text

from ...model.markers import Emotion, Look
from ...model.persona import DEFAULT_TRAITS
from ..character import identity
from ..character.character import Character
from ..character.identity import Identity
from ..common import compat, fcurves, ownership, stored
from ..common.timing import scene_fps
from ..settings import character_settings, slider_settings
from ..sound import sound_strips
from . import dialogue_strips, gaze_sampling, kept_scripts, line_markers, markers


@dataclass(frozen=True)
class ShotRecord:
    """Lines are sound strips, and emotions and looks are markers, for Blender to move."""

    scene: Scene
    face: Object
    identity: Identity
    lines: list[Any]
    emotions: list[tuple[int, Emotion]]
    looks: list[tuple[int, str | None]]
    script: Text | None  # This holds a script or a capture.

    @classmethod
    def of(cls, scene: Scene, character: Character) -> "ShotRecord":
        face = character.face
        return cls(
            scene,
            face,
            identity.find(scene, face),
            dialogue_strips.listed(scene, face),
            [(at.frame, entry) for at, entry in markers.listed(scene, face, Emotion).items()],
            [(at.frame, look.target) for at, look in markers.listed(scene, face, Look).items()],
            kept_scripts.holder_of(scene, character),
        )

    def target(self, label: str | None) -> Object | None:
        return self.identity.target(self.scene, label)

    @property
    def first_target(self) -> Object | None:
        """What it looks at from the start. As with any keyframes, the first holds before it."""
        return (
            self.target(self.looks[0][1])
            if self.looks
            else character_settings(self.face).gaze_target
        )

    @property
    def look_labels(self) -> set[str]:
        directed = (dialogue_strips.direction_of(strip).look for strip in self.lines)
        return set(filter(None, [*(label for _, label in self.looks), *directed]))

    @property
    def others(self) -> list[Character]:
        """The characters that it looks at, and so listens to."""
        targets = dict.fromkeys([self.first_target, *map(self.target, sorted(self.look_labels))])
        found = (gaze_sampling.character_of(self.scene, target) for target in targets if target)
        return [
            *{other.face: other for other in found if other and other.face != self.face}.values()
        ]

    @property
    def trait_curves(self) -> dict[str, FCurve]:
        return {
            name: curve
            for curve in compat.played_curves(self.face.animation_data)
            for group, _, name in [curve.data_path.partition(".")]
            if group == character_settings.name and name in DEFAULT_TRAITS
            if not curve.mute and not curve.is_empty
        }

    @property
    def sync(self) -> str:
        """A signature of all that keeps the lips in step with the sound."""
        return ownership.signature(round(scene_fps(self.scene), 4), *map(self._timing, self.lines))

    def _timing(self, strip: Any) -> object:
        frames = sound_strips.heard_frames(self.scene, strip)
        return frames, compat.retiming_frames(strip), strip[stored.LINE_ANALYSIS.name]

    @property
    def acting(self) -> str:
        """A signature of all else, with the acting of those that it listens to."""
        heard = (ShotRecord.of(self.scene, other)._own_acting for other in self.others)
        return "".join([self._own_acting, *heard])

    @property
    def _own_acting(self) -> str:
        settings, curves = character_settings(self.face), self.trait_curves
        persona, target = settings.as_persona(), self.first_target
        spoken = filter(stored.LINE_ANALYSIS.is_on, sound_strips.all_in(self.scene))
        return ownership.signature(
            [(frame, entry._replace(number=0, owner="")) for frame, entry in self.emotions],
            self.looks,
            target and (target.name, settings.use_eyes_only),
            [*map(dialogue_strips.direction_of, self.lines)],
            [*map(self._timing, spoken)] if target or self.look_labels else (),  # It listens.
            line_markers.has_edits(self.scene),
            [fcurves.keys_of(curve).tolist() for curve in curves.values()],
            {name: value for name, value in persona.traits.items() if name not in curves},
            {name: value for name, value in vars(persona).items() if name != "traits"},
            settings.seed,
            slider_settings(self.face).use_constraints,
        )
