"""Run by any version of Mien: writes down all of it that a user's program can depend on."""

import argparse
import dataclasses
import inspect
import json
import sys
from pathlib import Path

import bpy

import addon
from addon import api
from addon.cli.arguments import parser


def function(callable_):
    found = {}
    for index, parameter in enumerate(inspect.signature(callable_).parameters.values()):
        is_positional = parameter.kind is parameter.POSITIONAL_OR_KEYWORD
        found[parameter.name] = {"position": index if is_positional else parameter.kind.name}
        if parameter.default is not parameter.empty:
            found[parameter.name]["default"] = repr(parameter.default)
    required = [name for name, about in found.items() if "default" not in about]
    return found | {"requires": " ".join(required)}


def public(thing):
    if not inspect.isclass(thing):
        return function(thing)
    if issubclass(thing, BaseException):
        return {base.__name__: True for base in thing.__mro__}
    if thing is api.Persona:  # It is documented as opaque.
        return {}
    members = {name: at for name, at in vars(thing).items() if name == "__init__" or name[0] != "_"}
    fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
    return {field.name: True for field in fields} | {
        name: function(member) if inspect.isfunction(member) else True
        for name, member in members.items()
    }


def properties(struct):
    """An enum's numbers are here because they are what a .blend file stores."""
    found = {}
    for about in (about for about in struct.properties if about.is_runtime):
        found[about.identifier] = entry = {"type": about.type}
        if about.type == "ENUM":
            entry["items"] = {item.identifier: item.value for item in about.enum_items}
            entry["default"] = sorted(about.default_flag) if about.is_enum_flag else about.default
        elif about.type in ("POINTER", "COLLECTION"):
            is_ours = about.fixed_type.identifier.startswith("Mien")
            entry["of"] = properties(about.fixed_type) if is_ours else about.fixed_type.identifier
        else:
            names = ("default", "hard_min", "hard_max", "is_animatable")
            entry |= {name: getattr(about, name, None) for name in names}
    return found


def command(options):
    found = {}
    for action in options._actions:
        if isinstance(action, argparse._SubParsersAction):
            found |= {name: command(own) for name, own in action.choices.items()}
            continue
        for flag in action.option_strings or [action.metavar]:
            found[flag] = {
                "count": action.nargs,
                "required": action.required,
                "default": repr(action.default),
                "choices": dict.fromkeys(action.choices or (), True),
            }
    return found


def surface():
    bpy.ops.wm.read_homefile(use_empty=True)
    addon.register()
    face = api.add_head(["facs", "fap", "visemes", "arkit", "sizes"])
    types = (bpy.types.Object, bpy.types.Scene, bpy.types.WindowManager, bpy.types.TimelineMarker)
    return {
        "api": {name: public(getattr(api, name)) for name in api.__all__},
        "operators": {
            name: properties(getattr(bpy.ops.mien, name).get_rna_type())
            for name in dir(bpy.ops.mien)
        },
        "settings": {
            owner.__name__: {k: v for k, v in properties(owner.bl_rna).items() if "mien" in k}
            for owner in types
        },
        "cli": command(parser()),
        "keys": {key.name: key.slider_min for key in face.data.shape_keys.key_blocks},
        "bones": dict.fromkeys(face.parent.pose.bones.keys(), True),
        "emotions": api.emotions(),
        "feature points": dict.fromkeys(api.feature_points(face), True),
    }


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(surface()))
