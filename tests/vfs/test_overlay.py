import pickle
import random

import pytest

from includemap.vfs.containers import overlaid, patched


@pytest.mark.parametrize("seed", range(5))
def test_each_version_equals_a_plain_dict_and_never_changes(seed):
    rng, keys = random.Random(seed), [f"k{number}" for number in range(120)]
    ours = dict.fromkeys(keys[:100], 0)
    versions = [(ours, dict(ours))]
    for step in range(80):
        changes = dict.fromkeys(rng.sample(keys, rng.randint(0, 3)), step)
        dropped = set(rng.sample(keys, rng.random() < 0.1))
        ours = rng.choice([overlaid] * 9 + [patched])(ours, changes, dropped)
        versions.append(
            (ours, {key: at for key, at in (versions[-1][1] | changes).items() if key not in dropped})
        )
    assert any(not isinstance(ours, dict) for ours, _ in versions)
    for ours, plain in versions:
        assert ours == plain == pickle.loads(pickle.dumps(ours))
        assert (len(ours), list(ours), list(ours.values())) == (len(plain), list(plain), list(plain.values()))
        assert [(key in ours, ours.get(key)) for key in keys] == [
            (key in plain, plain.get(key)) for key in keys
        ]
