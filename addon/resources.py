"""Where the shipped tables are: inside the package when installed, beside it in a checkout."""

import csv
import json
import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

VERSION = "0.3.0"
_PACKAGE = Path(__file__).resolve().parent
ROOT = _PACKAGE if (_PACKAGE / "rigs").is_dir() else _PACKAGE.parent
RIGS = ROOT / "rigs"
PRESETS = ROOT / "presets"
BUILT = RIGS / "built"


@cache
def table(path: Path) -> Any:
    """A shipped JSON or CSV table. It is shared between callers, so leave it unchanged."""
    text = path.read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines())) if path.suffix == ".csv" else json.loads(text)


def settings_folder() -> Path:
    default = {"win32": "AppData/Roaming", "darwin": "Library/Application Support"}
    chosen = os.environ.get("APPDATA" if sys.platform == "win32" else "XDG_CONFIG_HOME")
    return Path(chosen) if chosen else Path.home() / default.get(sys.platform, ".config")
