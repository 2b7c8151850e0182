"""Attaching hair, teeth or an accessory to a character, or swapping one, even after a bake."""

import numpy as np
from bpy.types import Key, Object

from ...errors import MienError, Warn, unknown
from ...jobs import Job
from ...maths import Ints, lengths
from ...rigging.choices import PART_ROLES
from ..animation import bake_records, baked_actions
from ..character.character import Character, require_editable
from ..character.key_discovery import key_names
from ..character.posing import animation_owners
from ..character.skeleton import armature_of
from ..common import compat, meshes, stored
from ..common.access import current_scene, mesh_of, required, shape_keys_of
from . import armature, build, control_rig, part_groups
from .head_finding import find_head

FOLLOWS = ("face", "head")
_NEIGHBOURS = 3


def attach(
    character: Character, part: Object, follows: str, replaces: Object | None, warn: Warn
) -> Job[None]:
    """Attach a mesh.

    Following the `face`, it also moves with the jaw, lips, lids or skin near it.
    """
    if follows not in FOLLOWS:
        raise MienError(unknown("thing to follow", follows, FOLLOWS))
    if part.type != "MESH" or not mesh_of(part).vertices or part == character.face:
        raise MienError(f"'{part.name}' cannot be attached; choose a mesh other than the face")
    if replaces and (replaces not in character.meshes or replaces in (character.face, part)):
        raise MienError(f"'{replaces.name}' is not one of this character's other parts")
    require_editable(part)
    character.require_editable()
    stored.SET_ASIDE.erase(part)
    playing = [
        owner
        for owner in animation_owners(character)
        if isinstance(owner, Key) and owner.animation_data
    ]
    everything = np.arange(len(mesh_of(part).vertices))
    if follows == "head" and character.rig_data:  # Otherwise a rebuild would give it keys.
        meshes.make_single_user([part], warn)
        part_groups.assign(part, "head", everything)
    elif (part_groups.roles_of(part) == list(PART_ROLES).index("head")).all():
        part_groups.assign(part, "auto", everything)
    if follows == "face" and character.rig_data and not replaces:
        yield from build.rig_head(
            character.face, None, build.RigOptions(character.rig_data.sets), warn, [part]
        )
    else:
        yield 1.0
        meshes.make_single_user([part], warn)
        if follows == "face":
            _copy_keys([replaces] if replaces else character.keyed, part, character)
        _follow_head(character, part)
    if playing and (keys := shape_keys_of(part)) and not keys.animation_data:
        names = set(key_names(part))
        nearest = max(
            playing,
            key=lambda owner: (len(names & set(owner.key_blocks.keys())), -len(owner.key_blocks)),
        )
        compat.copy_animation(
            required(nearest.animation_data), required(keys.animation_data_create())
        )
    if replaces:
        _set_aside(replaces, warn)
    control_rig.refresh(current_scene(), character.face)


def set_role(
    character: Character, part: Object, role: str, vertices: Ints, warn: Warn
) -> Job[None]:
    """Say what these vertices are, and rig the character again."""
    if role not in PART_ROLES:
        raise MienError(unknown("role", role, PART_ROLES))
    if not len(vertices) or vertices.min() < 0 or vertices.max() >= len(mesh_of(part).vertices):
        raise MienError(
            f"choose some of the {len(mesh_of(part).vertices)} vertices of '{part.name}'"
        )
    require_editable(part)
    options = build.RigOptions(character.required_rig_data().sets)
    meshes.make_single_user([part], warn)
    before = part_groups.roles_of(part)
    part_groups.assign(part, role, vertices)
    try:
        yield from build.rig_head(character.face, None, options, warn, [part])
    except BaseException:
        part_groups.store_roles(part, before)
        raise


def vertices_taken_for(character: Character, part: Object, material: str, role: str) -> Ints:
    """Return the vertices of one row of the Parts list."""
    found = find_head(character.face, None, [part])
    vertices = part_groups.vertices_with(part, material or None)
    return vertices[found.head.roles[found.rows[part][vertices]] == list(PART_ROLES).index(role)]


def _copy_keys(sources: list[Object], part: Object, character: Character) -> None:
    """Give the part keys in which each vertex moves as the sources' nearest vertices do."""
    sources = [source for source in sources if source != part]
    tree = meshes.kd_tree(np.vstack([meshes.world_points(source) for source in sources]))
    found = np.array(
        [
            [hit[1:] for hit in tree.find_n(point, _NEIGHBOURS)]
            for point in meshes.world_points(part).tolist()
        ]
    )
    shares = 1 / (found[..., 1] + 0.2 * character.world_per_mm) ** 2
    shares /= shares.sum(axis=1, keepdims=True)
    to_local, rest = np.linalg.inv(np.array(part.matrix_world)[:3, :3]), meshes.rest_points(part)
    blocks = [meshes.key_blocks(source) for source in sources]
    for name in (name for name in character.keys if name not in key_names(part)):
        offsets = np.vstack(
            [
                meshes.key_offsets(keys[name]) @ np.array(source.matrix_world)[:3, :3].T
                if name in keys
                else np.zeros((len(mesh_of(source).vertices), 3))
                for source, keys in zip(sources, blocks, strict=True)
            ]
        )
        moved = np.einsum("pn,pnc->pc", shares, offsets[found[..., 0].astype(int)])
        if lengths(moved).max() > 0.2 * character.world_per_mm:
            key = meshes.add_key(part, name, rest + moved @ to_local.T)
            model = next(keys[name] for keys in blocks if name in keys)
            for setting in ("slider_min", "slider_max", "value"):
                setattr(key, setting, getattr(model, setting))


def _follow_head(character: Character, part: Object) -> None:
    if character.armature and armature_of(part) == character.armature:
        return
    if (head := character.bones.get("head")) and character.armature:
        armature.bind(part, character.armature, {head.name: np.ones(len(mesh_of(part).vertices))})
    else:
        place, part.parent = part.matrix_world.copy(), character.face
        part.matrix_world = place


def _set_aside(part: Object, warn: Warn) -> None:
    """Hide a part and take it from the character, without deleting it."""
    place = part.matrix_world.copy()
    for modifier in [modifier for modifier in part.modifiers if modifier.type == "ARMATURE"]:
        part.modifiers.remove(modifier)
    part.parent, part.matrix_world = None, place
    part.hide_render = True
    stored.SET_ASIDE.save(part, {})
    part.hide_set(True)
    if (keys := shape_keys_of(part)) and (animation := keys.animation_data):
        for action in baked_actions.unassign_bakes(animation, warn):
            if not action.users:
                bake_records.keep_in_file(action)
