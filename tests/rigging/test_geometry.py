import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.errors import MienError
from addon.maths import lengths, transformed
from addon.rigging.anatomy.openings import Opening
from addon.rigging.geometry.alignment import Warp, similarity
from addon.rigging.geometry.surface import Surface, welded
from addon.rigging.shapes.regions import Region, regions
from addon.rotations import about_axis

SEEDS = st.integers(0, 2**32)


def sheet(size=21):
    index = np.arange(size * size).reshape(size, size)
    quads = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], -1).reshape(
        -1, 4
    )
    points = np.column_stack([*np.divmod(index.ravel(), size), 0 * index.ravel()]).astype(float)
    return Surface(points, np.concatenate([quads[:, :3], quads[:, [0, 2, 3]]]))


def test_distance_on_a_flat_sheet_is_nearly_straight():
    surface = sheet()
    straight = lengths(surface.points - surface.points[220])
    assert surface.distance([220]) == pytest.approx(straight, rel=0.09)


def test_distance_goes_round_a_slit():
    surface = sheet()
    x, y, _ = surface.points[surface.triangles].mean(axis=1).T
    slit = Surface(surface.points, surface.triangles[~((x > 10) & (x < 11) & (abs(y - 10) < 8))])
    assert slit.distance([220])[241] > 16


def test_welding_rejoins_a_mesh_split_at_every_edge():
    surface = sheet(5)
    points = surface.points[surface.triangles].reshape(-1, 3)
    loose = np.arange(len(points)).reshape(-1, 3)
    joined, place = welded(points, loose, np.zeros(len(points), int))
    assert len(joined) == 25
    assert len(set(joined.islands())) == 1
    assert (joined.points[place] == points).all()


@given(SEEDS)
def test_similarity_finds_any_placement(seed):
    random = np.random.default_rng(seed)
    points, angles = random.normal(size=(12, 3)), random.uniform(0.3, 1.2, (2, 1))
    rotation = (about_axis(0, angles[0]) @ about_axis(2, angles[1]))[0]
    moved = points @ rotation.T * 10 ** random.uniform(-2, 2) + random.normal(size=3)
    assert transformed(similarity(points, moved), points) == pytest.approx(moved, abs=1e-6)


@given(SEEDS)
def test_a_warp_meets_its_pins(seed):
    source, target = np.random.default_rng(seed).normal(size=(2, 15, 3))
    assert Warp(source, target, np.zeros(15))(source) == pytest.approx(target, abs=1e-4)


@given(st.floats(2, 50), st.floats(0.5, 8))
def test_a_region_halves_at_its_half_distance_and_ends_at_its_reach(half, slope):
    region = Region(half, slope)
    assert region.weights(np.array([0, half, region.reach, np.inf])) == pytest.approx(
        [1, 0.5, 0, 0]
    )
    assert (np.diff(region.weights(np.linspace(0, region.reach))) <= 0).all()


def test_the_narrowest_region_name_wins():
    changed = regions({"4.1": {"slope": 1}, "all": {"slope": 4}, "Brows": {"slope": 3}})
    assert [changed[name].slope for name in ("4.1", "4.2", "5.1")] == [1, 3, 4]
    with pytest.raises(MienError, match="did you mean 'Brows'"):
        regions({"brow": {}})


def test_a_sealed_upper_lip_that_hangs_below_the_seam_is_still_the_upper_lip():
    flat = sheet(41)
    x, row, _ = flat.points.T
    over = row - 20  # The seam is the middle row, and the four rows above it dip by up to 3.
    z = np.interp(over, [-20, 0, 2, 5, 20], [-20, 0, -3, 0.5, 20])
    skin = Surface(np.column_stack([x - 20, -np.clip(over, 0, 5), z]), flat.triangles)
    seam = np.flatnonzero(over == 0)[::10].tolist()
    middle = x == 20
    assert (Opening(skin, seam, seam, 150).upperness[middle] == (over[middle] >= 0)).all()
