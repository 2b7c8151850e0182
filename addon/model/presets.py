"""The basic expressions."""

from ..resources import PRESETS, table
from .channels import as_pose

_EXPRESSION_TABLE = table(PRESETS / "expressions.json")
EXPRESSIONS = {name: as_pose(pose) for name, pose in _EXPRESSION_TABLE["expressions"].items()}
ALIASES: dict[str, str] = _EXPRESSION_TABLE["aliases"]
