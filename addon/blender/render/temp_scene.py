"""Renders single pictures from a throwaway copy of a scene, so the user's settings never change."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import bpy
from bpy.types import Scene

from ...errors import MienError, Warn, operator_cause, unknown
from ...formats import picture_files
from ..common import compat
from ..common.access import current_scene, cycles_settings, required, set_engine
from .gl_probe import has_gl
from .solid_textures import colour_textures_shown, solid_colours, solid_lighting

QUALITIES = ("preview", "final")
PREVIEW_SIZE = 512


@dataclass(frozen=True)
class RenderSettings:
    quality: str = "preview"
    size: int | None = None  # This is a picture's longer side. None leaves it to the quality.
    # A preview comes out twice as large and unsmoothed, as a JPEG, for the caller to shrink.
    # Without a graphics card that is far quicker than five passes and a PNG.
    is_doubled: bool = False

    def __post_init__(self) -> None:
        if self.quality not in QUALITIES:
            raise MienError(unknown("quality", self.quality, QUALITIES))
        if self.size is not None and not 16 <= self.size <= 8192:
            raise MienError(f"the size must be between 16 and 8192 pixels, not {self.size}")

    @property
    def suffix(self) -> str:
        return ".jpg" if self.is_doubled else ".png"

    def doubled_if_quicker(self) -> "RenderSettings":
        is_small = (self.size or 0) <= PREVIEW_SIZE
        return replace(self, is_doubled=self.quality == "preview" and is_small and has_gl())


@contextmanager
def temporary_render_scene(scene: Scene, settings: RenderSettings, warn: Warn) -> Iterator[Scene]:
    """Give a copy of `scene` that shares its objects, and is set up to render single pictures."""
    copy, quality, size = required(scene.copy()), settings.quality, settings.size
    try:
        render = copy.render
        longer = size or (PREVIEW_SIZE if quality == "preview" else None)
        render.resolution_x, render.resolution_y = picture_size(scene, longer)
        render.resolution_percentage = 100
        render.use_sequencer = render.use_border = render.use_multiview = False
        render.use_persistent_data = True
        drop_metadata(copy)
        compat.set_file_format(render.image_settings, "PNG")
        if quality == "preview":
            _use_workbench(copy)
        render.image_settings.color_mode = "RGBA" if render.film_transparent else "RGB"
        render.image_settings.color_depth = "8"
        if render.engine != "CYCLES" and not has_gl():
            warn("there is no OpenGL here, so Cycles is rendering instead, which is slower")
            _use_cycles(copy, samples=6 if quality == "preview" else 32)
        if settings.is_doubled:
            render.resolution_percentage, render.dither_intensity = 200, 0.0
            compat.set_file_format(render.image_settings, "JPEG")
            required(copy.display).render_aa, render.image_settings.quality = "OFF", 98
        # Debian's build has no denoiser.
        if render.engine == "CYCLES" and not cycles_settings(copy).denoiser:
            cycles_settings(copy).use_denoising = False
        is_solid = quality == "preview" and has_gl()
        with colour_textures_shown(copy) if is_solid else nullcontext():
            yield copy
    finally:
        bpy.data.scenes.remove(copy)
        scene.frame_set(scene.frame_current)


def picture_size(scene: Scene, longer: int | None) -> tuple[int, int]:
    """Return the scene's size, or its shape with this longer side. H.264 needs even sides."""
    sides = scene.render.resolution_x, scene.render.resolution_y
    wanted = longer or max(sides) * scene.render.resolution_percentage / 100
    width, height = (max(4, 2 * round(side * wanted / max(sides) / 2)) for side in sides)
    return width, height


def render_still(scene: Scene, path: Path) -> None:
    # The operator takes the frame from the context's scene, whichever scene it renders.
    shown = current_scene()
    frame, shown.frame_current = shown.frame_current, scene.frame_current
    try:
        bpy.ops.render.render(scene=scene.name)
        result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
        result.save_render(str(path), scene=scene)
    except RuntimeError as error:
        raise MienError(f"rendering failed: {operator_cause(error)}") from error
    finally:
        shown.frame_current = frame
    picture_files.require_whole(path)


def drop_metadata(scene: Scene) -> None:
    """Keep Blender from noting the .blend file's path and more in what it renders."""
    for about in () if scene.render.use_stamp else scene.render.bl_rna.properties:
        if about.identifier.startswith("use_stamp_"):
            setattr(scene.render, about.identifier, False)


def use_plain_colours(scene: Scene) -> None:
    view = required(scene.view_settings)
    # The stubs cannot know the names in Blender's colour configuration.
    view.view_transform, view.look = "Standard", "None"  # type: ignore[assignment]
    view.exposure, view.gamma = 0.0, 1.0
    view.use_curve_mapping = False


def _use_workbench(scene: Scene) -> None:
    set_engine(scene, "BLENDER_WORKBENCH")
    scene.render.use_compositing = scene.render.film_transparent = False
    required(scene.display).render_aa = "5"
    shading = required(required(scene.display).shading)
    shading.light, shading.color_type = solid_lighting(scene), solid_colours(scene)
    use_plain_colours(scene)
    required(scene.view_settings).exposure = 0.7 * (shading.light == "STUDIO")


def _use_cycles(scene: Scene, samples: int) -> None:
    set_engine(scene, "CYCLES")
    required(scene.view_settings).exposure = 0.0
    cycles_settings(scene).device, cycles_settings(scene).samples = "CPU", samples
    cycles_settings(scene).use_denoising = samples > 16
    cycles_settings(scene).max_bounces = 3
