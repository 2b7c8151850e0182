"""Pictures as cameras, phones and editors save them."""

import struct
from io import BytesIO

import cv2
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

from addon.errors import MienError
from addon.formats import picture_tags
from addon.portrait import pictures

# Skin and three duller colours, as four quarters. Each is inside every gamut.
SRGB = np.array([[[224, 150, 120], [60, 140, 90]], [[70, 90, 180], [128, 128, 128]]], np.uint8)
SRGB = SRGB.repeat(16, axis=0).repeat(24, axis=1)
LIGHT = ((SRGB / 255 + 0.055) / 1.055) ** 2.4
# Each column is a primary's XYZ under D50, as in a profile.
TO_XYZ = {
    "sRGB": [[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]],
    "Display P3": [[0.5151, 0.2920, 0.1571], [0.2412, 0.6922, 0.0666], [-0.0011, 0.0419, 0.7841]],
    "Adobe RGB": [[0.6097, 0.2053, 0.1492], [0.3111, 0.6257, 0.0632], [0.0195, 0.0609, 0.7446]],
    "ProPhoto": [[0.7977, 0.1352, 0.0313], [0.2880, 0.7119, 0.0001], [0, 0, 0.8249]],
}


def fixed(*numbers):
    return struct.pack(f">{len(numbers)}i", *(round(number * 65536) for number in numbers))


def profile(space, tags, kind=b"mntr"):
    white, table, data = fixed(0.9642, 1, 0.8249), b"", b""
    tags = {**tags, b"wtpt": b"XYZ \0\0\0\0" + white}
    for name, body in tags.items():
        table += name + struct.pack(">II", 132 + 12 * len(tags) + len(data), len(body))
        data += body + bytes(-len(body) % 4)
    head = struct.pack(">I4xI", 132 + len(table + data), 0x02100000) + kind + space + b"XYZ "
    head = (head + bytes(12) + b"acsp" + bytes(28) + white).ljust(128, b"\0")
    return head + struct.pack(">I", len(tags)) + table + data


def curve(gamma):
    return b"curv" + struct.pack(">4xIH", 1, round(gamma * 256))


def rgb_profile(name, gamma):
    tags = {colour + b"TRC": curve(gamma) for colour in (b"r", b"g", b"b")}
    for colour, column in zip((b"r", b"g", b"b"), np.array(TO_XYZ[name]).T, strict=True):
        tags[colour + b"XYZ"] = b"XYZ \0\0\0\0" + fixed(*column)
    return profile(b"RGB ", tags)


def encoded(name, gamma):
    light = LIGHT @ np.linalg.solve(TO_XYZ[name], TO_XYZ["sRGB"]).T
    return Image.fromarray(np.rint(255 * light ** (1 / gamma)).astype(np.uint8))


def read(image, kind="PNG", **options):
    image.save(file := BytesIO(), kind, quality=100, subsampling=0, **options)
    return pictures.decoded(file.getvalue(), "a").astype(int)


def is_near(picture, expected, by=2):
    """Compare the middles of the quarters, where no codec blurs."""
    return np.abs(picture[8::16, 12::24, :3] - expected[8::16, 12::24, :3]).max() <= by


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "WEBP"])
@pytest.mark.parametrize(
    ("name", "gamma"), [("Display P3", 2.2), ("Adobe RGB", 2.2), ("ProPhoto", 1.8)]
)
def test_a_profile_is_heeded(kind, name, gamma):
    image = encoded(name, gamma)
    assert is_near(read(image, kind, icc_profile=rgb_profile(name, gamma), lossless=True), SRGB, 3)
    assert not is_near(read(image, kind), SRGB, 9)


def test_a_profile_leaves_alpha_alone_and_reaches_a_palette():
    image, icc = encoded("Display P3", 2.2), rgb_profile("Display P3", 2.2)
    assert is_near(read(image.quantize(4), icc_profile=icc), SRGB)
    image.putalpha(Image.fromarray(SRGB[..., 0]))
    picture = read(image, icc_profile=icc)
    assert is_near(picture, SRGB)
    assert np.array_equal(picture[..., 3], SRGB[..., 0])


def test_cmyk_is_printed_through_its_profile():
    # On this press, each ink takes away nine tenths of one primary's light.
    inks = np.array([*np.ndindex(2, 2, 2, 2)])
    xyz = ((1 - 0.9 * inks[:, :3]) * (1 - inks[:, 3:])) @ np.array(TO_XYZ["sRGB"]).T
    ramp, cells = struct.pack(">2H", 0, 65535), np.rint(xyz * 32768).astype(">u2").tobytes()
    table = b"mft2\0\0\0\0\4\3\2\0" + fixed(*np.eye(3).ravel()) + struct.pack(">2H", 2, 2)
    icc = profile(b"CMYK", {b"A2B0": table + 4 * ramp + cells + 3 * ramp}, b"scnr")
    picture = read(Image.new("CMYK", (8, 8), (255, 0, 0, 0)), "JPEG", icc_profile=icc)
    assert picture[4, 4].tolist() == pytest.approx([89, 255, 255, 255], abs=3)


def test_a_cameras_adobe_rgb_mark_and_a_pngs_gamma_are_heeded():
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.IFD.Interop: {ExifTags.Interop.InteropIndex: "R03"}}
    assert is_near(read(encoded("Adobe RGB", 2.2), "JPEG", exif=exif), SRGB, 3)
    (linear := PngImagePlugin.PngInfo()).add(b"gAMA", struct.pack(">I", 100_000))
    assert is_near(read(encoded("sRGB", 1), pnginfo=linear), SRGB)


def test_greys_and_sixteen_bits_keep_their_shades():
    grey, deep = SRGB[..., :1].repeat(3, axis=2), SRGB.astype(np.uint16) * 257
    for suffix in (".png", ".tif"):
        for stored, expected in ((deep[..., ::-1], SRGB), (deep[..., 0], grey)):
            data = cv2.imencode(suffix, stored)[1].tobytes()
            assert np.array_equal(pictures.decoded(data, "a")[..., :3], expected)
    linear = Image.fromarray(np.rint(255 * LIGHT[..., 0]).astype(np.uint8))
    assert is_near(read(linear, icc_profile=profile(b"GRAY", {b"kTRC": curve(1)})), grey)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_each_orientation_comes_upright(kind, orientation):
    image = Image.fromarray(SRGB)
    image.getexif()[ExifTags.Base.Orientation] = {6: 8, 8: 6}.get(orientation, orientation)
    (exif := Image.Exif())[ExifTags.Base.Orientation] = orientation
    stored = Image.fromarray(np.asarray(ImageOps.exif_transpose(image)))
    assert is_near(read(stored, kind, exif=exif, lossless=True), SRGB)


@pytest.mark.parametrize("kind", ["BMP", "TGA", "GIF", "JPEG2000"])
def test_other_formats_are_read(kind):
    assert is_near(read(Image.fromarray(SRGB), kind), SRGB)


def test_what_cannot_be_read_is_to_be_saved_as_png():
    with pytest.raises(MienError, match=r"a\.heic: .*save it as PNG"):
        pictures.decoded(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(99), "a.heic")


@given(st.sampled_from(["PNG", "JPEG", "TIFF", "WEBP"]), st.floats(0, 1), st.binary(max_size=4))
@example("JPEG", 0.04341999378345762, b"\xff\x01\xff\x01")
def test_a_damaged_picture_is_read_or_refused_in_words(kind, place, damage):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 3
    icc = rgb_profile("ProPhoto", 1.8)
    Image.fromarray(SRGB[::8, ::8]).save(file := BytesIO(), kind, icc_profile=icc, exif=exif)
    stored = bytearray(file.getvalue())
    at = int(place * len(stored))
    stored[at : at + len(damage) if damage else None] = damage
    try:
        assert pictures.decoded(bytes(stored), "a").shape[2] == 4
    except MienError as error:
        assert error.source == "a"


@given(
    kind=st.sampled_from(["PNG", "JPEG", "WEBP"]),
    seed=st.integers(0, 99),
    is_progressive=st.booleans(),
    trailer=st.binary(max_size=20),
)
def test_a_picture_loses_its_tags_and_keeps_its_pixels(kind, seed, is_progressive, trailer):
    pixels = np.random.default_rng(seed).integers(0, 255, (24, 40, 3), np.uint8)
    (exif := Image.Exif())[ExifTags.Base.Artist] = "secret"
    (notes := PngImagePlugin.PngInfo()).add_text("File", "secret")
    tags = {"exif": exif, "pnginfo": notes, "comment": "secret", "xmp": b"secret"}
    Image.fromarray(pixels).save(
        file := BytesIO(), kind, progressive=is_progressive, restart_marker_rows=seed % 2, **tags
    )
    assert b"secret" in file.getvalue()
    bare = picture_tags.stripped(file.getvalue() + b"a secret video" + trailer)
    assert b"secret" not in bare
    assert np.array_equal(Image.open(BytesIO(bare)), Image.open(file))
