"""What each command does. Blender is loaded only once the input has been found good."""

import os
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..audio import models as _models
from ..behaviour.actor import Actor
from ..behaviour.performance import Performance, check_rate, perform
from ..errors import MienError
from ..formats import key_mapping, landmarks, readers, suffixes
from ..formats.file_log import files_read
from ..formats.files import require_file
from ..formats.json_documents import read_document
from ..formats.library import Library
from ..formats.read_context import DEFAULT_FPS
from ..jobs import Job, finish
from ..model.events import Inputs
from ..model.expressions import require_clip_regions
from ..model.persona import nth_seed
from ..model.sound import Voice
from ..model.timeline import Script
from ..resources import PRESETS
from ..rigging.shapes.generate import chosen_sets
from ..serving.access import Access
from ..serving.server import Address
from . import batch, inputs, outputs, summaries
from .arguments import parser
from .console import Console


def demo(options: Namespace, console: Console) -> None:
    script = PRESETS / "scripts" / "demo.fml"
    paths = [f"--output={options.output / 'demo'}{suffix}" for suffix in (".blend", ".glb", ".mp4")]
    baking = parser().parse_args(["bake", str(script), *paths])
    baking.quality, baking.size = options.quality, options.size
    bake(baking, console)


def rig(options: Namespace, console: Console) -> None:
    sets = chosen_sets(options.sets.split(","))
    planned = outputs.plan(options, [options.head, options.landmarks])
    if options.landmarks and not options.head:
        raise MienError("--landmarks needs the HEAD that they are on", options.landmarks)
    if options.landmarks:
        landmarks.read(options.landmarks)
    inputs.require_blender()
    from . import blender_commands

    blender_commands.rig(options, sets, planned, console)


def bake(options: Namespace, console: Console) -> None:
    options.inputs = inputs.expanded(options.inputs)
    names = batch.clip_names(options)
    present = [path for path in options.inputs if path.exists() or not options.keep_going]
    preset = Path(options.character or "")
    given = [*present, options.head, options.mapping, options.transcript]
    planned = outputs.plan(options, [*given, preset if preset.is_file() else None], names)
    fps = DEFAULT_FPS if options.fps is None else options.fps
    check_rate(fps)
    require_clip_regions(options.only or ())
    if options.mapping:
        key_mapping.read(options.mapping)
    events = inputs.events_and_data(options)
    with files_read() as read:
        scripts = inputs.read_scripts(options, names, console)
    outputs.refuse_inputs(options, read, names)
    persona = Library().character_or_file(options.character) if options.character else None
    if options.head or any(exporter.write_scene for exporter in planned.values()):
        inputs.require_blender()
        from . import blender_commands

        blender_commands.bake(options, scripts, events, persona, planned, console)
        return
    actor = Actor().overridden(persona, options.seed, options.constraints)

    def perform_one(group: list[Script], count: int) -> Job[Performance]:
        heard = events.only_named({name for script in group for name in script.listens_to})
        return perform(
            group, replace(actor, seed=nth_seed(actor.seed, count)), fps, heard, console.warn
        )

    clips, whole = {}, None
    if options.manifest or options.keep_going or any(map(outputs.is_per_clip, planned)):
        clips = batch.performed(scripts, names, perform_one, options, console)
    if not all(map(outputs.is_per_clip, planned)):
        job = perform([*scripts.values()], actor, fps, events, console.warn)
        whole = finish(job, console.progress("listening")).clip
    outputs.write(planned, None, outputs.Played(whole, clips), options, console)


def serve(options: Namespace, console: Console) -> None:
    token = options.token or os.environ.get("MIEN_TOKEN", "")
    address = Address(options.host, options.port, token, options.rtp)
    Access(address.host, token)
    script = options.script and readers.read(options.script, inputs.read_context())
    persona = Library().character_or_file(options.character) if options.character else None
    inputs.require_blender()
    from . import blender_commands

    blender_commands.serve(options, address, script, persona, console)


def check(options: Namespace, console: Console) -> None:
    path, context = options.file, inputs.read_context()
    if path.suffix.lower() in suffixes.HEADS:
        require_file(path)
        inputs.require_blender()
        from . import blender_commands

        blender_commands.check(path, console)
        return
    if path.suffix.lower() == ".json":
        console.say(f"{path}: {read_document(path, summaries.of_json)}")
        return
    if faults := readers.file_faults(path, context):
        for fault in faults[:-1]:
            console.error(str(fault))
        raise faults[-1]
    script = readers.read(path, context)
    for message in script.warnings:
        console.warn(message)
    console.say(f"{path}: {summaries.of_script(script, script.schedule(Inputs(), Voice()))}")


def models(options: Namespace, console: Console) -> None:
    chosen = [_models.named(name) for name in options.names]
    if options.action == "list":
        for model in chosen or _models.listed():
            state = "fetched" if model.paths() else "not fetched"
            state = "included" if model.is_shipped else f"{model.megabytes:4.0f} MB  {state}"
            console.say(f"{model.name:24}{state:22}{model.about}; {model.licence}")
        console.say(f"They are kept in {_models.folder()}")
    elif not chosen:
        raise MienError(f"name the model to {options.action}; `mien models` lists them")
    for model in chosen if options.action == "fetch" else ():
        finish(_models.fetch(model), console.progress(f"fetching {model.name}"))
        place = "comes with Mien" if model.is_shipped else f"was fetched to {_models.folder()}"
        console.say(f"{model.name} {place}")
    for model in chosen if options.action == "remove" else ():
        _models.remove(model)


COMMANDS: dict[str, Callable[[Namespace, Console], None]] = {
    "demo": demo,
    "rig": rig,
    "bake": bake,
    "serve": serve,
    "check": check,
    "models": models,
}
