"""Reads game files with three.js and Khronos's validator, to compare them with Blender."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils.kdtree import KDTree
from PIL import Image

from addon.formats.gltf_document import as_glb, read_gltf, target_names
from addon.resources import ROOT

from .probes import vertices


def gltf_json(path):
    return read_gltf(path)[0]


def targets(path):
    return {name for mesh in gltf_json(path)["meshes"] for name in target_names(mesh)}


def seconds(path):
    """The length of the longest clip."""
    document = gltf_json(path)
    samplers = (own for clip in document["animations"] for own in clip["samplers"])
    return max(document["accessors"][own["input"]]["max"][0] for own in samplers)


def all_points(frame):
    """The vertices of every mesh that a render would show, on this frame."""
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
    shown = (obj for obj in bpy.context.scene.objects if obj.type == "MESH" and not obj.hide_render)
    return np.vstack([*map(vertices, shown)])


def in_three(path, moments, *clip_file, fps=24):
    """Each moment is a clip and a frame, counted from 1."""
    if not shutil.which("node") or not (ROOT / "node_modules" / "@pixiv").is_dir():
        assert not os.environ.get("MIEN_REQUIRE_VALIDATOR")
        pytest.skip("needs node and `npm install --no-save gltf-validator three @pixiv/three-vrm`")
    times = json.dumps([(clip, (frame - 1) / fps) for clip, frame in moments])
    script = Path(__file__).with_name("play_gltf.mjs")
    with tempfile.TemporaryDirectory() as folder:
        printed = subprocess.check_output(["node", script, path, times, folder, *clip_file])
        report = json.loads(printed.splitlines()[-1])
        poses = (np.fromfile(f"{folder}/pose{number}", "f") for number in range(len(moments)))
        report["poses"] = [pose.reshape(-1, 3) for pose in poses]
        for material in report["materials"].values():
            material["picture"] = material["picture"] and Image.open(material["picture"]).convert(
                "RGBA"
            )
    return report


def apart(one, other):
    """The farthest that a point of either set is from the other set."""
    sets = [np.unique(points.astype("f"), axis=0).tolist() for points in (one, other)]
    farthest = 0
    for points, others in (sets, sets[::-1]):
        tree = KDTree(len(others))
        for index, point in enumerate(others):
            tree.insert(point, index)
        tree.balance()
        farthest = max(farthest, *(tree.find(point)[2] for point in points))
    return farthest


def strayed(path, expected, *clip_file, scale=1):
    """The farthest that three.js puts a vertex from Blender's, given by clip and frame."""
    report = in_three(path, expected, *clip_file)
    assert report["issues"]["numErrors"] == 0, report["issues"]["messages"][:5]
    poses = zip(expected.values(), report["poses"], strict=True)
    return max(apart(points, played * scale) for points, played in poses)


def as_version_1(source, path, modification="allowModification"):
    """Write a 0.x file's humanoid, springs, toon shader and an expression as VRM 1.0 has them."""
    document, buffer = read_gltf(source)
    old = document["extensions"].pop("VRM")
    bones = {own["bone"]: {"node": own["node"]} for own in old["humanoid"]["humanBones"]}
    node = next(index for index, own in enumerate(document["nodes"]) if own.get("mesh") == 0)
    meta = {"name": "A", "authors": ["B"], "licenseUrl": "https://vrm.dev/licenses/1.0/"}
    document["extensions"]["VRMC_vrm"] = {
        "specVersion": "1.0",
        "meta": meta | {"modification": modification, "thumbnailImage": document["textures"][4]["source"]},
        "humanoid": {"humanBones": bones},
        "firstPerson": {"meshAnnotations": [{"node": node, "type": "thirdPersonOnly"}]},
        "expressions": {"preset": {"ou": {"morphTargetBinds": [{"node": node, "index": 7, "weight": 1}]}}},
    }  # fmt: skip
    roots = [root for group in old["secondaryAnimation"]["boneGroups"] for root in group["bones"]]
    chains = [
        [root, *document["nodes"][root]["children"][:1]]
        for root in roots
        if "children" in document["nodes"][root]
    ]
    document["extensions"]["VRMC_springBone"] = {
        "specVersion": "1.0",
        "colliders": [{"node": bones["head"]["node"], "shape": {"sphere": {"offset": [0, 0.1, 0], "radius": 0.1}}}],
        "colliderGroups": [{"colliders": [0]}],
        "springs": [{"joints": [{"node": own, "hitRadius": 0.02} for own in chain], "colliderGroups": [0]} for chain in chains],
    }  # fmt: skip
    constraint = {"rotation": {"source": bones["neck"]["node"], "weight": 0}}
    document["nodes"][roots[0]]["extensions"] = {
        "VRMC_node_constraint": {"specVersion": "1.0", "constraint": constraint}
    }
    for material in document["materials"]:
        shade = {"index": material["pbrMetallicRoughness"]["baseColorTexture"]["index"]}
        material["extensions"]["VRMC_materials_mtoon"] = {
            "specVersion": "1.0",
            "shadeMultiplyTexture": shade,
            "matcapTexture": {"index": 4},
        }
    added = {"VRMC_vrm", "VRMC_springBone", "VRMC_node_constraint", "VRMC_materials_mtoon"}
    document["extensionsUsed"] = sorted(added | set(document["extensionsUsed"]) - {"VRM"})
    path.write_bytes(as_glb(document, buffer))
    return path
