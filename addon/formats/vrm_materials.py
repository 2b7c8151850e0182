"""Gives a VRM's exported materials their toon settings back, which Blender has no nodes for."""

from collections.abc import Mapping
from copy import deepcopy

import numpy as np

from .gltf_document import Document, Json, holders_of

_UNLIT, _TRANSFORM = "KHR_materials_unlit", "KHR_texture_transform"
# Blender leaves these out of an unlit material, though the toon shader uses them.
_LIT_ENTRIES = ("normalTexture", "emissiveTexture", "emissiveFactor")
_PLAIN = {
    "shader": "VRM_USE_GLTFSHADER", "renderQueue": -1, "floatProperties": {},
    "vectorProperties": {}, "textureProperties": {}, "keywordMap": {}, "tagMap": {},
}  # fmt: skip


def pictures_to_keep(source: Json) -> set[int]:
    """Return the images that a scene will not give back: all but each material's own colour."""
    tables = source["extensions"]
    textures = {tables.get("VRM", {}).get("meta", {}).get("texture", -1)}
    images = {tables.get("VRMC_vrm", {}).get("meta", {}).get("thumbnailImage")}
    for index, material in enumerate(source.get("materials", ())):
        toon = [*_toon_properties(source, index).get("textureProperties", {}).values()]
        toon += [holder["index"] for holder in holders_of("index", _toon_entries(material))]
        colour = _image_of(source, _colour_texture(material).get("index"))
        textures |= {texture for texture in toon if _image_of(source, texture) != colour}
    images |= {_image_of(source, texture) for texture in textures}
    return {
        image
        for image in images
        if image is not None and 0 <= image < len(source.get("images", ()))
    }


class Textures:
    """Adds the source's textures to the exported file, each once."""

    def __init__(self, document: Document, source: Json, pictures: Mapping[int, bytes]) -> None:
        self._document, self._source, self._pictures = document, source, pictures
        self._images: dict[int, int] = {}
        self._textures: dict[int, int] = {}

    def image(self, old: int | None) -> int | None:
        if old not in self._pictures or old is None:
            return None
        if old not in self._images:
            self._images[old] = self._document.add_image(
                self._pictures[old], self._source["images"][old]
            )
        return self._images[old]

    def texture(self, old: int) -> int | None:
        if (image := self.image(_image_of(self._source, old))) is None:
            return None
        if old not in self._textures:
            file, added = self._document.json, {"source": image}
            if (sampler := self._source["textures"][old].get("sampler")) is not None:
                file.setdefault("samplers", []).append(self._source["samplers"][sampler])
                added["sampler"] = len(file["samplers"]) - 1
            file.setdefault("textures", []).append(added)
            self._textures[old] = len(file["textures"]) - 1
        return self._textures[old]


def restore(material: Json, source: Json, origin: int | None, textures: Textures) -> Json:
    """Add a material's toon extensions to it, and return its entry for a 0.x file's table."""
    plain = _PLAIN | {"name": material.get("name", "")}
    if origin is None or _is_unlit(material) != _is_unlit(old := source["materials"][origin]):
        return plain
    old_colour = _image_of(source, _colour_texture(old).get("index"))

    def texture(index: int) -> int | None:
        """Return the exported file's index for one of the source's textures.

        The shade is often the colour's own picture, and then follows a new or repainted one.
        """
        is_colour = _image_of(source, index) == old_colour
        return _colour_texture(material).get("index") if is_colour else textures.texture(index)

    entries = deepcopy(_toon_entries(old))
    for holder in (entries, *entries["extensions"].values()):
        for name, value in [*holder.items()]:
            if isinstance(value, dict) and "index" in value:
                value["index"] = texture(value["index"])
                if value["index"] is None:
                    del holder[name]
    entries["extensions"] |= material.get("extensions", {})
    material |= {name: value for name, value in entries.items() if value}
    toon = deepcopy(_toon_properties(source, origin))
    if not toon or material.get("alphaMode", "OPAQUE") != old.get("alphaMode", "OPAQUE"):
        return plain
    slots = {name: texture(index) for name, index in toon.get("textureProperties", {}).items()}
    slots["_MainTex"] = _colour_texture(material).get("index")
    toon["textureProperties"] = {name: index for name, index in slots.items() if index is not None}
    _follow_edits(toon, old, material)
    return toon | {"name": plain["name"]}


def _follow_edits(toon: Json, old: Json, new: Json) -> None:
    """Change a 0.x entry wherever the glTF material, which it repeats, has changed."""
    floats, vectors = (toon.setdefault(f"{kind}Properties", {}) for kind in ("float", "vector"))
    before, after = (
        np.array(material.get("pbrMetallicRoughness", {}).get("baseColorFactor", [1.0] * 4))
        for material in (old, new)
    )
    if not np.allclose(before, after, atol=1e-3):
        linear = after[:3]  # The table's colours are sRGB.
        shown = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
        vectors["_Color"] = [*shown.tolist(), float(after[3])]
    if new.get("doubleSided", False) != old.get("doubleSided", False):
        floats["_CullMode"] = 0 if new.get("doubleSided") else 2
    if new.get("alphaCutoff", 0.5) != old.get("alphaCutoff", 0.5):
        floats["_Cutoff"] = new.get("alphaCutoff", 0.5)
    if not np.allclose(_tiling(old), tiling := _tiling(new)) or "_MainTex" not in vectors:
        vectors["_MainTex"] = tiling


def _tiling(material: Json) -> list[float]:
    """Return the colour's offset and scale as Unity has them, counted from the bottom."""
    transform = _colour_texture(material).get("extensions", {}).get(_TRANSFORM, {})
    (left, top), (width, height) = transform.get("offset", (0, 0)), transform.get("scale", (1, 1))
    return [left, 1 - top - height, width, height]


def _toon_entries(material: Json) -> Json:
    extensions = material.get("extensions", {}).items()
    is_unlit = _is_unlit(material)
    kept = {
        name: settings
        for name, settings in extensions
        if name.startswith("VRM") or (is_unlit and "emissive" in name)
    }
    return {name: material[name] for name in _LIT_ENTRIES if is_unlit and name in material} | {
        "extensions": kept
    }


def _toon_properties(source: Json, index: int) -> Json:
    table = source["extensions"].get("VRM", {}).get("materialProperties", ())
    return table[index] if index < len(table) else {}


def _is_unlit(material: Json) -> bool:
    return _UNLIT in material.get("extensions", {})


def _colour_texture(material: Json) -> Json:
    return material.get("pbrMetallicRoughness", {}).get("baseColorTexture") or {}


def _image_of(source: Json, texture: int | None) -> int | None:
    textures = source.get("textures", ())
    return (
        textures[texture].get("source")
        if texture is not None and 0 <= texture < len(textures)
        else None
    )
