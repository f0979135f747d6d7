import pytest

from eoslab.aggregate.verdicts import interval, verdict


def test_the_interval_is_students():
    assert interval([1, 2, 3]) == pytest.approx((2 - 4.303 / 3**0.5, 2 + 4.303 / 3**0.5), abs=1e-3)


@pytest.mark.parametrize(
    ("differences", "options", "expected"),
    [
        ([0.3, 0.4, 0.35], {}, "reproduced"),
        ([-0.3, -0.4, -0.35], {}, "not reproduced"),
        ([0, 0, 0], {}, "not reproduced"),
        ([0.3, -0.1, 0.2], {}, "inconclusive"),
        ([0.9], {}, "inconclusive"),
        ([], {}, "not run"),
        ([0.1, -0.1, 0], {"margin": 1, "bootstrap": (-0.3, 0.3)}, "reproduced"),
        ([0.1, -0.1, 0], {"margin": 1, "bootstrap": (-1.3, 1.3)}, "inconclusive"),
        ([3, 3.1, 3.2], {"margin": 1, "bootstrap": (2, 4)}, "not reproduced"),
        ([0.1], {"margin": 1, "bootstrap": (0, 0.2)}, "inconclusive"),
    ],
)
def test_all_four_verdicts(differences, options, expected):
    assert verdict(differences, **options) == expected
