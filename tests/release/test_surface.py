"""A program written against a release finds every name, argument and default that it had."""

import json

from addon.resources import ROOT

from .conftest import run_script

# These defaults ignored the character. They are None today, which means as the character has it,
# and that is the released value for a character whose settings have not been changed.
CORRECTED = dict.fromkeys(
    (
        *(f"api say {name} default" for name in ("language", "voice", "rate", "pitch")),
        *(f"api {name} constraints default" for name in ("bake", "perform", "Player __init__")),
        *(f"api {name} seed default" for name in ("perform", "Player __init__")),
        "api read language default",
        "cli bake --language default",
        "cli bake --no-constraints default",
    ),
    "None",
)


def leaves(tree, path=""):
    if not isinstance(tree, dict) or not tree:
        return {path.strip(): tree or None}
    return {
        key: value for name in tree for key, value in leaves(tree[name], f"{path} {name}").items()
    }


def offers(now, then):
    """A file browser may show more kinds of file than it did."""
    return set(then.split(";")) <= set(now.split(";"))


def test_all_that_was_public_still_is(release, tmp_path):
    run_script("describe_surface.py", release, tmp_path / "then.json")
    run_script("describe_surface.py", ROOT, tmp_path / "now.json")
    then, now = (
        leaves(json.loads((tmp_path / f"{when}.json").read_text())) for when in ("then", "now")
    )
    assert {"api bake nla default", "operators rig sets items FACS", "keys jawOpen"} <= then.keys()
    assert CORRECTED.keys() <= then.keys()
    changed = {
        path: (was, now.get(path))
        for path, was in (then | CORRECTED).items()
        if now.get(path) != was
        and not (path.endswith("filter_glob default") and offers(now[path], was))
    }
    lost = [
        path for path in then if not any(own == path or own.startswith(f"{path} ") for own in now)
    ]
    assert not changed
    assert not lost
