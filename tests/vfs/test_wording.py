import pytest

from includemap.vfs.messages import percent


@pytest.mark.parametrize(
    ("fraction", "words"),
    [(0.254, "about 25%"), (0.0254, "about 2.5%"), (0.00026, "about 0.03%"), (0.00002, "under 0.01%")],
)
def test_an_estimated_share(fraction, words):
    assert percent(fraction, is_estimate=True) == words
