"""Does what users do, in any order, and checks after each step that nothing else has changed.

MIEN_STATE_RUNS sets how many runs there are, and MIEN_STATE_SEED which.
"""

import os
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import bpy
import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from addon import api
from addon.blender.character.character import Character
from addon.blender.common import compat, meshes
from addon.blender.io import open_save
from addon.blender.shot import dialogue_strips

from ..scripts import STILL
from .characters import save_library
from .probes import select, vertices

FRAMES = (1, 5, 9, 14)
TOLERANCE_MM = 0.4  # Keys are thinned to 0.005, of shapes that move up to 40 mm.
SCRIPTS = (
    "<expr type='joy'/>",
    "<par><au type='26'/><hdmv yaw='15'/></par>",
    "<fap type='1' value='PP'/>",
)
MAX_CHARACTERS = 3
pick = st.integers(0, MAX_CHARACTERS - 1)


@dataclass(frozen=True)
class Known:
    """What the user knows of a character."""

    name: str
    is_linked: bool = False
    is_rigged: bool = True
    lines: int = 0
    hand_keys: bool = False
    work: dict = field(default_factory=dict)  # Each check is by its name, with its right value.


def film(face):
    frames = []
    for frame in FRAMES:
        bpy.context.scene.frame_set(frame)
        frames.append(vertices(face)[::7])
    return np.array(frames)


def _jaw_driver(face):
    animation = face.data.shape_keys and face.data.shape_keys.animation_data
    return animation and animation.drivers.find('key_blocks["AU26"].value')


WORK = {
    "sculpt": lambda face: round(
        float(meshes.key_offsets(meshes.key_blocks(face)["AU12_L"]).sum()), 3
    ),
    "paint": lambda face: ("Blush" in face.data.color_attributes, "Mask" in face.vertex_groups),
    "driver": lambda face: _jaw_driver(face).driver.expression[:4],
}


class Session(RuleBasedStateMachine):
    start: Path
    library: Path

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        api.open_head(self.start)
        self.cast = [Known(bpy.context.view_layer.objects.active.name)]
        self.films, self.history, self.count = self.filmed(), [], 0
        bpy.ops.ed.undo_push()

    def teardown(self):
        self.folder.cleanup()

    def face(self, known):
        return bpy.context.scene.objects[known.name]

    def filmed(self):
        return [film(self.face(known)) for known in self.cast]

    def choose(self, number, local=False):
        """Select one of the characters that have a rig, and return its place in the cast."""
        fit = [
            at
            for at, one in enumerate(self.cast)
            if one.is_rigged and not (local and one.is_linked)
        ]
        self.history.append(([*self.cast], self.films))
        select(self.face(self.cast[at := fit[number % len(fit)]]))
        return at, self.face(self.cast[at])

    def character(self, face):
        return Character.from_object(face, bpy.context.scene)

    def lines(self, face):
        return dialogue_strips.listed(bpy.context.scene, face)

    def note(self, at, **changes):
        self.cast[at] = replace(self.cast[at], **changes)

    def check(self, *may_move):
        """Every character but these plays as it did, and has all of the user's work."""
        films = self.filmed()
        for at, (known, before) in enumerate(zip(self.cast, self.films, strict=False)):
            face = self.face(known)
            if at not in may_move:
                assert 1000 * np.abs(films[at] - before).max() < TOLERANCE_MM, f"{known.name} moved"
            assert {name: WORK[name](face) for name in known.work} == known.work
            assert len(self.lines(face)) == known.lines
        self.films = films
        bpy.context.view_layer.update()
        bpy.ops.ed.undo_push()

    def step_aside(self, face):
        """Move a newcomer to a place of its own, and return how far that is."""
        if face.parent.override_library:
            face.parent.override_library.is_system_override = False
        before, face.parent.location.x = face.parent.location.x, len(self.cast)
        return [len(self.cast) - before, 0, 0]

    def has_local(self):
        return any(known.is_rigged and not known.is_linked for known in self.cast)

    @rule(number=pick, script=st.sampled_from(SCRIPTS))
    def bake(self, number, script):
        at, face = self.choose(number)
        api.bake(api.parse_fml(STILL + script), character=face)
        bpy.context.scene.frame_end = 20
        if self.cast[at].hand_keys:
            bpy.context.scene.frame_set(9)
            assert meshes.key_blocks(face)["AU02_L"].value > 0.5
        self.check(at)

    @rule(number=pick)
    def bake_twice(self, number):
        at, _ = self.choose(number)
        bpy.ops.mien.bake_shot()
        self.check(at)
        self.choose(number)
        bpy.ops.mien.bake_shot()
        self.check()

    @rule(number=pick)
    def key_by_hand(self, number):
        at, face = self.choose(number)
        api.key({"AU02_L": 0.9}, 9, face)
        self.note(at, hand_keys=True)
        self.check(at)

    @rule(number=pick)
    def add_line(self, number):
        at, _ = self.choose(number)
        bpy.context.scene.frame_set(1)
        bpy.ops.mien.add_line(text="Mom")
        self.note(at, lines=self.cast[at].lines + 1)
        self.check(at)

    @precondition(lambda self: any(known.lines for known in self.cast))
    @rule(by=st.integers(1, 4))
    def move_strips(self, by):
        self.choose(0)
        for strip in compat.all_strips_of(bpy.context.scene):
            setattr(strip, compat.STRIP_START, getattr(strip, compat.STRIP_START) + by)
        self.check()

    @rule(fps=st.sampled_from((24, 30, 60)))
    def change_frame_rate(self, fps):
        self.choose(0)
        bpy.context.scene.render.fps = fps
        self.check()

    @precondition(has_local)
    @rule(number=pick)
    def rebuild(self, number):
        at, face = self.choose(number, local=True)
        api.rig(face, sets=["facs", "visemes"])
        # A corrective is made anew from a sculpted key.
        self.check(*[at] * ("sculpt" in self.cast[at].work))

    @precondition(has_local)
    @rule(number=pick)
    def sculpt(self, number):
        at, face = self.choose(number, local=True)
        self.single_user(face)
        key = meshes.key_blocks(face)["AU12_L"]
        points = meshes.rest_points(face) + 1.2 * meshes.key_offsets(key)
        key.points.foreach_set("co", points.astype("f").ravel())
        face.data.update()
        self.note(at, work=self.cast[at].work | {"sculpt": WORK["sculpt"](face)})
        self.check(at)

    @precondition(has_local)
    @rule(number=pick)
    def paint(self, number):
        at, face = self.choose(number, local=True)
        self.single_user(face)
        face.data.color_attributes.new("Blush", "BYTE_COLOR", "POINT")
        face.vertex_groups.new(name="Mask").add(range(100), 0.5, "REPLACE")
        self.note(at, work=self.cast[at].work | {"paint": (True, True)})
        self.check()

    @precondition(has_local)
    @rule(number=pick)
    def edit_a_driver(self, number):
        at, face = self.choose(number, local=True)
        self.single_user(face)
        if (curve := _jaw_driver(face)) and "driver" not in self.cast[at].work:
            curve.driver.expression = f"0.5*{curve.driver.expression}"
            self.note(at, work=self.cast[at].work | {"driver": "0.5*"})
        self.check(at)

    def single_user(self, face):
        """Work on a shared mesh is meant for all its users, so these tests do none."""
        api.feature_points(face)
        if face.data.users > 1:
            face.data = face.data.copy()

    @precondition(has_local)
    @rule(number=pick)
    def flatten(self, number):
        at, face = self.choose(number, local=True)
        if self.character(face).controls:
            bpy.ops.mien.remove_controls()
        self.forget_driver(at)
        assert not _jaw_driver(face)
        self.check()

    def forget_driver(self, at):
        self.note(
            at, work={name: right for name, right in self.cast[at].work.items() if name != "driver"}
        )

    @rule(number=pick)
    def add_controls(self, number):
        at, _ = self.choose(number)
        bpy.ops.mien.add_controls()
        self.check(*[at] * ("sculpt" in self.cast[at].work))

    @precondition(
        lambda self: sum(known.is_rigged and not known.is_linked for known in self.cast) > 1
    )
    @rule(number=pick)
    def remove(self, number):
        at, face = self.choose(number, local=True)
        api.remove_rig(face)
        self.forget_driver(at)
        self.note(at, is_rigged=False)
        self.check(at)

    @precondition(lambda self: self.has_local() and len(self.cast) < MAX_CHARACTERS)
    @rule(number=pick, shares_data=st.booleans())
    def copy_the_face_alone(self, number, shares_data):
        at, _ = self.choose(number, local=True)
        bpy.ops.object.duplicate(linked=shares_data)
        api.feature_points(copy := bpy.context.object)
        self.cast.append(replace(self.cast[at], name=copy.name, lines=0))
        self.films = [*self.films, self.films[at] + self.step_aside(copy)]
        self.check()

    @precondition(lambda self: self.has_local() and len(self.cast) < MAX_CHARACTERS)
    @rule(number=pick, shares_data=st.booleans(), with_controls=st.booleans())
    def copy(self, number, shares_data, with_controls):
        at, face = self.choose(number, local=True)
        character = self.character(face)
        controls = [character.controls.object] if with_controls and character.controls else []
        select(*controls, *character.objects, face)
        bpy.ops.object.duplicate(linked=shares_data)
        self.cast.append(replace(self.cast[at], name=bpy.context.object.name, lines=0))
        self.films = [*self.films, self.films[at] + self.step_aside(bpy.context.object)]
        self.check()

    @precondition(lambda self: len(self.cast) < MAX_CHARACTERS)
    @rule(is_linked=st.booleans())
    def bring_in(self, is_linked):
        self.choose(0)
        before = set(bpy.context.scene.objects)
        operator = bpy.ops.wm.link if is_linked else bpy.ops.wm.append
        operator(directory=str(self.library / "Collection"), filename="Hero")
        if is_linked:
            bpy.ops.object.make_override_library()
        (face,) = (obj for obj in set(bpy.context.scene.objects) - before if "mien_rig" in obj)
        self.cast.append(Known(face.name, is_linked))
        self.step_aside(face)
        self.check()

    @precondition(has_local)
    @rule(number=pick)
    def rename(self, number):
        at, face = self.choose(number, local=True)
        self.count += 1
        api.feature_points(face)  # An appended one has its library's controls until then.
        character = self.character(face)
        controls = [character.controls.object] if character.controls else []
        # Each name sorts before the last.
        for block in (face, face.data, character.armature, *controls):
            block.name = f"{999 - self.count} {block.name[-12:]}"
        self.note(at, name=face.name)
        self.check()

    @precondition(lambda self: self.history)
    @rule()
    def undo(self):
        bpy.ops.ed.undo()
        self.cast, self.films = self.history.pop()
        self.check()
        self.history.clear()

    @rule()
    def save_and_reopen(self):
        api.save_blend(path := Path(self.folder.name, "shot.blend"))
        api.open_head(path)
        self.history.clear()
        self.check()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::addon.errors.MienWarning")
def test_no_order_of_steps_loses_work_or_moves_another_character(registered, tmp_path):
    open_save.new_scene()
    api.add_head(["facs", "visemes"])
    bpy.data.objects.remove(bpy.data.objects["Mien Hair"])
    bpy.context.scene.frame_end = 20
    api.save_blend(start := tmp_path / "start.blend")
    save_library(library := tmp_path / "library.blend")
    Session.start, Session.library = start, library
    chosen = settings(
        max_examples=int(os.environ.get("MIEN_STATE_RUNS", "20")),
        stateful_step_count=14,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(
        seed(int(os.environ.get("MIEN_STATE_SEED", "0")))(Session), settings=chosen
    )
