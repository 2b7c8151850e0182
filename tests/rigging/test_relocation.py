import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from addon.maths import transformed
from addon.rigging.geometry.relocation import Anchors, find_transform, find_vertices

seeds = st.integers(0, 10_000)


def _mesh(seed):
    random = np.random.default_rng(seed)
    points, vertices = random.normal(size=(600, 3)), random.choice(600, 50, replace=False)
    return random, points, Anchors(vertices, points[vertices])


@given(seeds)
def test_any_applied_transform_is_found_despite_some_sculpting(seed):
    random, points, anchors = _mesh(seed)
    matrix = np.eye(4)
    matrix[:3] = np.column_stack(
        [
            np.linalg.qr(random.normal(size=(3, 3)))[0] * random.uniform(1, 9, 3),
            random.normal(size=3),
        ]
    )
    points[anchors.vertices[:8]] += random.normal(size=(8, 3)) * 0.1
    assert np.allclose(find_transform(transformed(matrix, points), anchors), matrix, atol=1e-6)


@given(seeds)
def test_vertices_are_found_in_any_order(seed):
    random, points, anchors = _mesh(seed)
    shuffled = random.permutation(points)
    assert (find_transform(shuffled, anchors) == np.eye(4)).all()
    assert (shuffled[find_vertices(shuffled, anchors, False)] == anchors.places).all()
    assert find_transform(shuffled * 10 + 50, anchors) is None
