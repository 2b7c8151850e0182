import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from addon.rigging.completion.bite import across, bite_line

X = np.linspace(-1, 1, 25)


@given(st.floats(6, 25), st.floats(0.25, 0.75), st.floats(-8, 8), st.floats(0.01, 255))
def test_the_bite_follows_a_dark_line_between_teeth_at_any_exposure(gap, share, smile, light):
    upper = np.column_stack([25 * X, smile * X**2])
    lower = upper - np.outer(gap * (1.05 - X**2), [0, 1])
    line, places = upper + share * (lower - upper), across(upper, lower)
    is_dark = np.abs(places - line[:, None])[..., 1] < 0.06 * (upper - lower)[:, 1:]
    colours = np.where(is_dark[..., None], 0.1, np.ones(3)) * light
    found = bite_line(upper, lower, colours, 0.3)
    assert np.abs(found - line)[4:-4].max() < 0.08 * gap
    assert (found[:, 1] < upper[:, 1]).all()
    assert (found[:, 1] > lower[:, 1]).all()
