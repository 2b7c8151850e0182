"""Mien for scripts. Everything here is public and stays compatible; see docs/api.md.

Bad input raises `MienError` and changes nothing. Lesser trouble is a `MienWarning`.
A `character` is any of its objects, and may be left out when the scene has only one.
"""

from ..errors import MienError, MienWarning
from ..model.clip import Clip
from ..model.persona import Persona
from ..rigging.detection import NoFaceError
from ..rigging.quality import Finding
from ._faces import (
    add_emotion,
    aus_to_faps,
    blend,
    delete_expression,
    emotions,
    expression,
    faps_to_aus,
    load_persona,
    mood_in_words,
    persona,
    pose,
    rename_expression,
    save_expression,
    save_persona,
)
from ._heads import (
    FeaturePoint,
    add_head,
    adopt,
    attach_part,
    check_rig,
    fapus,
    feature_points,
    fix_mouth,
    open_head,
    remove_rig,
    rig,
    save_landmarks,
    set_bones,
    set_part,
)
from ._output import (
    contact_sheet,
    export_gltf,
    render_frames,
    render_video,
    save_blend,
    save_csv,
    save_fap,
)
from ._performing import Player, bake, check_script, parse_fml, perform, read, read_fml, say

__all__ = [
    "Clip",
    "FeaturePoint",
    "Finding",
    "MienError",
    "MienWarning",
    "NoFaceError",
    "Persona",
    "Player",
    "add_emotion",
    "add_head",
    "adopt",
    "attach_part",
    "aus_to_faps",
    "bake",
    "blend",
    "check_rig",
    "check_script",
    "contact_sheet",
    "delete_expression",
    "emotions",
    "export_gltf",
    "expression",
    "faps_to_aus",
    "fapus",
    "feature_points",
    "fix_mouth",
    "load_persona",
    "mood_in_words",
    "open_head",
    "parse_fml",
    "perform",
    "persona",
    "pose",
    "read",
    "read_fml",
    "remove_rig",
    "rename_expression",
    "render_frames",
    "render_video",
    "rig",
    "save_blend",
    "save_csv",
    "save_expression",
    "save_fap",
    "save_landmarks",
    "save_persona",
    "say",
    "set_bones",
    "set_part",
]
