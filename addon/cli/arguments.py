"""The command line's grammar."""

from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress
from pathlib import Path

from ..formats.game_formats import ENGINES, PROFILES
from ..model.persona import AMOUNTS
from ..resources import VERSION
from ..rigging.choices import CLICKS, STYLES

_HEADS = ".blend, .glb, .gltf, .vrm, .fbx, .obj, .stl, .ply, USD, .abc, or a picture"


def parser() -> ArgumentParser:
    main = ArgumentParser(prog="mien", description="Facial rigging and animation for Blender.")
    main.add_argument("--version", action="version", version=f"mien {VERSION}")
    commands = main.add_subparsers(dest="command", required=True, metavar="COMMAND")

    demo = commands.add_parser("demo", help="act a short scene: a video, a .glb and a .blend")
    demo.add_argument(
        "-o", "--output", type=Path, default=Path("mien-demo"), metavar="DIR",
        help="the folder to write to (default: mien-demo)",
    )  # fmt: skip

    rig = commands.add_parser("rig", help="give a head shape keys and bones")
    rig.add_argument(
        "head", type=Path, nargs="?", metavar="HEAD", help=f"{_HEADS} (default: the built-in head)"
    )
    _add_outputs(
        rig, ".blend, .glb, .gltf, .vrm, .fbx, .png (a contact sheet) or .json (the landmarks)"
    )
    rig.add_argument(
        "--sets",
        default="facs,fap,visemes,arkit",
        help="the keys to make; also: sizes (default: %(default)s)",
    )
    rig.add_argument(
        "--landmarks", type=Path, metavar="FILE",
        help="Mien's JSON, or a JSON list of 68 vertex indices in iBUG order (default: found)",
    )  # fmt: skip

    bake = commands.add_parser(
        "bake", help="turn scripts, speech or capture into keyframes, video or glTF"
    )
    bake.add_argument(
        "inputs",
        type=Path,
        nargs="+",
        metavar="INPUT",
        help="scripts, .fap, capture .csv, timings or recordings; in glTF each is a clip",
    )
    _add_outputs(
        bake,
        ".blend, .glb, .gltf, .vrm, .fbx, .mp4, .png (a contact sheet), ####.png (frames), .fap or "
        ".csv, and with {name} in it, a file for each input",
    )
    bake.add_argument(
        "--fps", type=float, metavar="N", help="frames a second (default: a .blend's own, or 24)"
    )
    bake.add_argument(
        "--no-constraints", dest="constraints", action="store_false", default=None,
        help="switch off the anatomical constraints",
    )  # fmt: skip

    bake.add_argument("--together", action="store_true", help="make one glTF clip of all inputs")
    bake.add_argument("--frames", type=_frames, metavar="FIRST-LAST", help="of a ####.png sequence")
    _add_reading(bake)
    _add_clips(bake)

    serve = _add_serve(commands.add_parser("serve", help="stream a talking head over HTTP"))

    for command in (bake, serve):
        command.add_argument(
            "--head", type=Path, metavar="FILE",
            help=f"{_HEADS}, rigged if need be (default: the built-in head)",
        )  # fmt: skip
        command.add_argument(
            "--mapping", type=Path, metavar="FILE", help="what the head's own keys do"
        )
        command.add_argument(
            "--character", metavar="PRESET",
            help="who plays it: an octant such as cold-hearted, a saved character, or a .json file",
        )  # fmt: skip
        command.add_argument(
            "--seed", type=int, metavar="N", help="another seed gives another take"
        )

    for command in (rig, bake, serve):
        command.add_argument(
            "--wrinkles", action="store_true", help="give the face wrinkles, in EEVEE and Cycles"
        )
        command.add_argument(
            "--keep-mesh",
            action="store_true",
            help="add no lids, eyeballs or mouth to a head that lacks them",
        )
        command.add_argument(
            "--style", type=str.lower, choices=STYLES, help="how a head that is rigged moves"
        )
        command.add_argument(
            "--clicks", type=_clicks, metavar="X,Y,Z/X,Y,Z/X,Y,Z",
            help="where its left eye, right eye and mouth are; write it as --clicks=...",
        )  # fmt: skip
        command.add_argument(
            "--face", type=int, metavar="N",
            help="which face in a picture, from 1 on the left (default: the largest)",
        )  # fmt: skip
        command.add_argument(
            "--only-missing", action="store_true",
            help="use the head's own keys, and generate only the shapes that it lacks",
        )  # fmt: skip

    for command in (rig, bake):
        command.add_argument(
            "--flatten", action="store_true", help="leave plain keys in a .blend, with no controls"
        )
        command.add_argument(
            "--profile",
            choices=PROFILES,
            default="used",
            help="the morph targets of a glTF file (default: used)",
        )
        command.add_argument(
            "--small", action="store_true", help="quantise a glTF's targets, to within 0.1 mm"
        )
        command.add_argument(
            "--engine", choices=ENGINES, default="any",
            help="follow this engine's rules in a game file (default: any)",
        )  # fmt: skip
        command.add_argument(
            "--clamp", action="store_true", help="keep glTF weights within 0 and 1"
        )
        command.add_argument(
            "--custom-properties", action="store_true",
            help="put the character's custom properties in a game file",
        )  # fmt: skip
        command.add_argument(
            "--skip-unsupported", action="store_true",
            help="leave out what no game file can hold, such as hair strands",
        )  # fmt: skip
        command.add_argument(
            "--have-permission", action="store_true",
            help="export a VRM character whose terms forbid changes, as its author allows you to",
        )  # fmt: skip

    for command in (demo, rig, bake):
        command.add_argument(
            "--quality", choices=("preview", "final"), default="preview",
            help="Workbench, or the scene's own engine (default: preview)",
        )  # fmt: skip
        command.add_argument(
            "--size",
            type=int,
            metavar="PIXELS",
            help="the longer side of a video or a sheet's tile",
        )

    models = commands.add_parser("models", help="list, fetch or remove neural voices")
    models.add_argument("action", nargs="?", choices=("list", "fetch", "remove"), default="list")
    models.add_argument("names", nargs="*", metavar="NAME")
    check = commands.add_parser("check", help="check a rig, or any file that Mien reads")
    check.add_argument("file", type=Path, metavar="FILE")
    check.add_argument(
        "--strict", action="store_true", help="exit with 1 if a check fails, or there is a warning"
    )
    return main


def _add_serve(serve: ArgumentParser) -> ArgumentParser:
    serve.add_argument("--port", type=int, default=9764, metavar="N", help="(default: %(default)s)")
    serve.add_argument(
        "--host", default="127.0.0.1", metavar="ADDRESS",
        help="any but this computer's own needs a token (default: %(default)s)",
    )  # fmt: skip
    serve.add_argument("--token", help="the password that requests must give (default: MIEN_TOKEN)")
    serve.add_argument(
        "--rtp", default="", metavar="ADDRESS:PORT", help="also send the stream there"
    )
    serve.add_argument(
        "--size", type=int, default=512, metavar="PIXELS", help="(default: %(default)s)"
    )
    serve.add_argument(
        "--script", type=Path, metavar="FILE", help="FML that plays, and takes events"
    )
    serve.add_argument("--voice", metavar="NAME|FILE", help="(default: the character's)")
    serve.add_argument("--language", metavar="CODE", help="(default: the character's, or en-us)")
    serve.set_defaults(fps=None)
    return serve


def _add_clips(bake: ArgumentParser) -> None:
    clips = bake.add_argument_group("clips for games")
    clips.add_argument(
        "--only", type=lambda written: written.split(","), metavar="REGIONS",
        help="limit the clips to some of mouth,upper,head,eyes",
    )  # fmt: skip
    clips.add_argument(
        "--additive", action="store_true", help="add a clip named rest, to layer the others against"
    )
    clips.add_argument(
        "--animation-only", action="store_true",
        help="leave out the meshes; the clips fit a character that mien rig wrote",
    )  # fmt: skip
    clips.add_argument(
        "--manifest", type=Path, metavar="FILE", help="list each clip's length, sound and words"
    )
    clips.add_argument(
        "--keep-going", action="store_true", help="report a bad input, skip it, and exit with 1"
    )


def _add_reading(bake: ArgumentParser) -> None:
    script, sound, capture = map(bake.add_argument_group, ("scripts", "recordings", "captures"))
    script.add_argument(
        "--event", action="append", default=[], metavar="NAME=VALUE@SECONDS", help="may be repeated"
    )
    script.add_argument(
        "--data",
        action="append",
        default=[],
        metavar="NAME=TEXT",
        help="for <talk name=...>; may be repeated",
    )
    script.add_argument("--voice", metavar="NAME|FILE", help="for text (default: the character's)")
    sound.add_argument(
        "--transcript",
        type=Path,
        metavar="FILE",
        help="its words, or timings from Praat or Rhubarb",
    )
    sound.add_argument(
        "--language",
        metavar="CODE",
        help="also of spoken text (default: the character's, or en-us)",
    )
    sound.add_argument(
        "--hear-as",
        choices=("auto", "speech", "music", "song"),
        default="auto",
        help="(default: auto)",
    )
    sound.add_argument(
        "--heard-emotion", type=_amount, metavar="AMOUNT",
        help="how much of a voice's emotion shows, 0 to 2 (default: the character's, or 1)",
    )  # fmt: skip
    sound.add_argument(
        "--speech-motion", type=_amount, metavar="AMOUNT",
        help="how much the head and brows move with it, likewise",
    )  # fmt: skip
    capture.add_argument(
        "--capture", action="store_true", help="take the face's motion from a video"
    )
    capture.add_argument(
        "--regions", default="brows,lids,mouth,head,gaze",
        help="of the video; without mouth, its sound moves the lips (default: %(default)s)",
    )  # fmt: skip
    capture.add_argument(
        "--neutral",
        type=_neutral,
        metavar="SECONDS|auto",
        help="take off the performer's resting face",
    )
    capture.add_argument(
        "--gain", type=float, default=1.0, metavar="N", help="scales all shapes but blinks"
    )
    capture.add_argument(
        "--smoothing", type=float, default=0.0, metavar="SECONDS", help="blinks stay sharp"
    )


def _frames(written: str) -> range:
    first, _, last = written.partition("-")
    if not (frames := range(int(first), int(last or first) + 1)) or len(frames) > 1_000_000:
        raise ValueError(written)
    return frames


def _amount(written: str) -> float:
    with suppress(ValueError):
        if 0 <= (amount := float(written)) <= AMOUNTS["heard_emotion"]:
            return amount
    raise ArgumentTypeError(f"give a number from 0 to {AMOUNTS['heard_emotion']:g}")


def _neutral(written: str) -> float | str:
    return "auto" if written.lower() == "auto" else float(written)


def _add_outputs(command: ArgumentParser, kinds: str) -> None:
    command.add_argument(
        "-o", "--output", dest="outputs", type=Path, action="append", required=True,
        metavar="OUT", help=f"{kinds}; may be repeated",
    )  # fmt: skip


def _clicks(text: str) -> dict[str, list[float]]:
    try:
        places = [[*map(float, place.split(","))] for place in text.split("/")]
        return dict(zip(CLICKS, places, strict=True))
    except ValueError as error:
        raise ArgumentTypeError("give three places, as X,Y,Z/X,Y,Z/X,Y,Z") from error
