import bpy
import pytest

import addon
from addon import api
from addon.blender.io import open_save
from addon.blender.rig import builtin_head

from . import characters
from .probes import FEW_SETS


@pytest.fixture(scope="session")
def saved_heads(tmp_path_factory, request):
    """Each head is rigged once, and opened afresh for every test."""
    folder = tmp_path_factory.mktemp("heads")

    def path_of(name):
        path = folder / f"{name}.blend"
        if not path.exists():
            if name == "ict":
                source = request.getfixturevalue("shared") / "heads" / "ict_facekit"
                api.open_head(source / "generic_neutral_mesh.obj")
                face = api.rig(landmarks=source / "landmarks68.json")
            else:
                open_save.new_scene()
                face = api.add_head(FEW_SETS) if name == "few keys" else api.add_head()
            bpy.context.view_layer.objects.active = face
            bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
        return path

    return path_of


def _opened(path):
    api.open_head(path)
    return bpy.context.view_layer.objects.active


@pytest.fixture
def face(saved_heads, request):
    """The built-in head, rigged."""
    has_few = request.node.get_closest_marker("few_keys")
    face = _opened(saved_heads("few keys" if has_few else "built-in"))
    if request.node.get_closest_marker("plain_keys"):
        api.flatten(face)
    return face


@pytest.fixture(params=["built-in", pytest.param("ict", marks=pytest.mark.slow)])
def any_face(request, saved_heads):
    return _opened(saved_heads(request.param))


@pytest.fixture
def bare_face():
    """The built-in head before rigging."""
    open_save.new_scene()
    face = builtin_head.add(bpy.context.collection)[0]
    bpy.context.view_layer.objects.active = face
    return face


@pytest.fixture
def registered():
    addon.register()
    yield
    addon.unregister()


@pytest.fixture(scope="session")
def _saved_characters(tmp_path_factory):
    return tmp_path_factory.mktemp("characters")


@pytest.fixture
def open_character(_saved_characters, registered, request):
    """Opens a character of a kind in `characters.MAKERS`, made only once, and gives its face."""

    def open_kind(kind):
        if not (path := _saved_characters / f"{kind}.blend").exists():
            characters.make(kind, lambda: request.getfixturevalue("shared"), _saved_characters)
            api.save_blend(path)
        return _opened(path)

    return open_kind
