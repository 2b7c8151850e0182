"""The part of `mien rig`, `mien bake` and `mien check` that runs in Blender."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from bpy.types import Object

from .. import api
from ..audio.speech import synthesis
from ..behaviour.performance import Performance
from ..blender import settings, upgrade
from ..blender.bake.baking import BakeOptions, bake_scripts
from ..blender.character.character import Character
from ..blender.common.access import current_scene, view_layer
from ..blender.io import open_save
from ..blender.io.face_clips import perform_clip
from ..blender.io.game_options import GameOptions
from ..blender.live import stream
from ..blender.render import camera_lights
from ..blender.render.temp_scene import RenderSettings
from ..blender.rig import following_keys
from ..blender.shot import frame_rate
from ..blender.shot.scene_performance import PerformOptions
from ..errors import MienError
from ..formats import suffixes
from ..jobs import Job, finish
from ..model import sheet_poses
from ..model.events import Inputs
from ..model.timeline import Script
from ..rigging.choices import CLICKS, DEFAULT_SETS
from ..serving.server import Address, Server
from . import batch, outputs
from .console import Console
from .exporters import Export


def rig(options: Namespace, sets: list[str], planned: outputs.Outputs, console: Console) -> None:
    render, others = RenderSettings(options.quality, options.size), _open(options.head)
    outputs.refuse_inputs(options, open_save.files_in_use())
    with _errors_in(options.head):
        face = (
            _rig(options, console, options.landmarks, sets)
            if options.head
            else api.add_head(sets, controls=False)
        )
        if options.wrinkles:
            api.set_wrinkles(face)
    if options.flatten:
        api.flatten(face)
    elif any(path.suffix.lower() == ".blend" for path in planned):
        api.add_controls(face)
    character = Character.require(current_scene(), face)
    # A rig is wanted whole, even if its body has an animation that uses none of its keys.
    profile = "all" if options.profile == "used" else options.profile
    game = replace(_game_options(options, others), profile=profile)
    if others:  # Of an imported file's clips, none is more than the others.
        game = replace(game, clips={})
    export = Export(current_scene(), character, game, render, sheet_poses.rig_poses(character.keys))
    outputs.write(planned, export, None, options, console)


@settings.registered()
def bake(
    options: Namespace,
    scripts: dict[str, Script],
    inputs: Inputs,
    persona: api.Persona | None,
    planned: outputs.Outputs,
    console: Console,
) -> None:
    render, others = RenderSettings(options.quality, options.size), _open(options.head)
    acting = PerformOptions(None, None, options.constraints, persona, options.seed, inputs)
    # A lone clip is what the scene plays, with its hand keys, but not with an imported walk.
    is_lone = len(options.inputs) == 1 or options.together
    from_scene = is_lone and not (others or options.animation_only or options.additive)
    whole = [exporter for path, exporter in planned.items() if not outputs.is_per_clip(path)]
    is_baked = any(from_scene or not exporter.has_clips for exporter in whole)
    # Clips are sampled far sooner without controls, which only a bake needs.
    character, scene = _prepare_character(options, console, is_baked), current_scene()
    outputs.refuse_inputs(options, open_save.files_in_use())
    performed, clip = {}, None
    if not from_scene or options.manifest or len(whole) < len(planned):

        def perform(chosen: list[Script], count: int) -> Job[Performance]:
            return perform_clip(scene, character, chosen, acting, count, console.warn)

        names = batch.clip_names(options)
        performed = batch.performed(scripts, names, perform, options, console)
    if is_baked:
        baking = BakeOptions(options.inputs[0].stem, performance=acting)
        with _errors_in(options.head):
            job = bake_scripts(scene, character, [*scripts.values()], baking, console.warn)
            _, clip, character = finish(job, console.progress("baking"))
            if options.flatten:
                api.flatten(character.face)
                character = Character.require(scene, character.face)
    scene.frame_set(scene.frame_start)
    if not options.head or options.head.suffix.lower() in suffixes.PICTURES:
        open_save.look_through_camera()
    game = replace(
        _game_options(options, others),
        clips=None if from_scene else performed,
        performance=acting,
        regions=options.only,
        additive=options.additive,
        animation_only=options.animation_only,
    )
    export = Export(scene, character, game, render, frames=options.frames)
    outputs.write(planned, export, outputs.Played(clip, performed), options, console)


@settings.registered()
def serve(
    options: Namespace,
    address: Address,
    script: Script | None,
    persona: api.Persona | None,
    console: Console,
) -> None:
    RenderSettings(size=options.size)
    _open(options.head)
    character, scene = _prepare_character(options, console), current_scene()
    actor = stream.actor_of(scene, character, PerformOptions(persona=persona, seed=options.seed))
    changes = {"variant": options.voice, "language": options.language}
    voice = actor.voice.changed({name: value for name, value in changes.items() if value})
    synthesis.synthesize_line("1", voice)  # This loads the voice, so the first line starts in time.
    with closing(Server(address, replace(actor, voice=voice), script, console.warn)) as server:
        console.say(f"serving {server.url} until Ctrl+C")
        with suppress(KeyboardInterrupt):
            stream.render_for_ever(scene, character, server.broadcast, options.size, console.warn)


def _open(head: Path | None) -> list[Object]:
    """Open the head's file, and return its objects if it is one that had to be imported."""
    open_save.new_scene()
    if head is None:
        return []
    api.open_head(head)
    return [] if head.suffix.lower() == ".blend" else [*current_scene().objects]


def _game_options(options: Namespace, others: list[Object]) -> GameOptions:
    return GameOptions(
        options.profile,
        options.clamp,
        own_clips=True,
        small=options.small,
        engine=options.engine,
        custom_properties=options.custom_properties,
        skip_unsupported=options.skip_unsupported,
        has_permission=options.have_permission,
        others=others,
    )


def _rig(
    options: Namespace,
    console: Console,
    landmarks: Path | None = None,
    sets: Sequence[str] = DEFAULT_SETS,
    controls: bool = False,
) -> Object:
    return api.rig(
        None,
        landmarks,
        clicks=options.clicks,
        sets=sets,
        keep_mesh=options.keep_mesh,
        style=options.style,
        face_number=options.face,
        only_missing=options.only_missing,
        controls=controls,
        progress=console.progress("rigging"),
    )


def _prepare_character(options: Namespace, console: Console, controls: bool = False) -> Character:
    """Rig the open file's head if it has no known keys, and give it a camera and lights."""
    scene = current_scene()
    with _errors_in(options.head):
        upgrade.prepare(scene)
        if not options.head:
            api.add_head(controls=controls)
        if options.mapping:
            api.adopt(None, options.mapping)
        if options.only_missing or not Character.all_in(scene):
            _rig(options, console, controls=controls)
        character = Character.require(scene, view_layer().objects.active)
        character = following_keys.add(character, console.warn)
        if options.wrinkles:
            api.set_wrinkles(character.face)
        if options.fps:
            frame_rate.change(scene, options.fps)
        camera_lights.add_missing(scene, character)
    view_layer().update()
    return character


def check(path: Path, console: Console) -> None:
    _open(path)
    with _errors_in(path):
        for finding in api.check_rig():
            console.report(finding.outcome, f"{finding.check}: {finding.summary}")


@contextmanager
def _errors_in(path: Path | None) -> Iterator[None]:
    """Name this file in errors that name none."""
    try:
        yield
    except api.NoFaceError as error:
        advice = "click its eyes and mouth in Blender (Mien > Place by Hand), or "
        if error.guess:
            places = np.array([*map(error.guess.get, CLICKS)])
            digits = 3 - int(np.log10(np.ptp(places, axis=0).max()) // 1)
            spelt = "/".join(",".join(map(str, place)) for place in places.round(digits) + 0.0)
            advice += f"try Mien's guess and look at -o sheet.png: --clicks={spelt}"
        else:
            advice += "place its left eye, right eye and mouth with --clicks=X,Y,Z/X,Y,Z/X,Y,Z"
        raise MienError(f"{error.cause}; {advice}", path) from error
    except MienError as error:
        raise MienError(error.cause, error.source or path, error.line) from error
