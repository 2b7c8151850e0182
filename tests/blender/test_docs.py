import contextlib
import re

import bpy
import pytest

from addon import api
from addon.blender.io import open_save
from addon.cli import main
from addon.live.network_input import NetworkInput
from addon.live.udp import UdpListener
from addon.model.sound import Voice
from addon.resources import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(language, code, id=f"{page.stem}-{index}")
    for page in PAGES
    for index, (language, code) in enumerate(
        re.findall(r"```(python|xml|json)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    )
]


@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_the_examples_run(language, code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if language == "python" and "socket" in code:
        with contextlib.closing(UdpListener(0)) as listener:
            exec(code.replace("9763", str(listener.address[1])), {})
            remote = NetworkInput(listener, None, Voice(), print)
            assert remote.tick(0.1)[0]
            assert not listener.dropped
    elif language == "python":
        open_save.new_scene()
        exec(code.replace("from mien import api", ""), {"api": api})
        assert bpy.data.actions
    else:
        (path := tmp_path / f"example.{language}").write_text(code, encoding="utf-8")
        assert main(["check", str(path)]) == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall("^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in {
                re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles
            }


def test_the_api_page_names_all_that_is_public():
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert not [name for name in api.__all__ if not re.search(rf"[`.]{name}\b", page)]
