"""The real server, watched for a minute. CI runs this on each Python."""

import numpy as np

from tools import soak


def test_the_server_lasts_a_minute_of_viewers_and_requests():
    result = soak.run(60, size=64)
    assert not result.wrong_answers
    assert result.script_answers
    assert all(np.ptp(part) > 0 for part in np.array_split(result.pictures, 3)), "it keeps drawing"
    assert result.seconds_watched > 0.75 * result.times[-1], "the viewer is never dropped"
