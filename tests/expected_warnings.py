"""A warning of Mien's fails a test, unless the test names it."""

import pytest

# Rigging says these of a head that lacks something.
ROUGH_HEAD = (
    "the lips are sealed",
    "the mouth is empty",
    "no (eyeballs were|tongue was) found",
    "unsure of the landmarks",
    "have few edges",
)


def may_warn(*patterns):
    return pytest.mark.filterwarnings(f"ignore:.*({'|'.join(patterns)})")
