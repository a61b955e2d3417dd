import random

import pytest

from reflexbox.orchestrator.proofs.chance import luck, measurement


def proven(share, jitter, trials=500, runs=10):
    dice = random.Random(1)

    def timings(usual):
        return [usual * dice.lognormvariate(0, jitter) for _ in range(runs)]

    return sum(measurement("time", timings(1), timings(share)).beyond_noise for _ in range(trials)) / trials


@pytest.mark.parametrize("jitter", [0.01, 0.1, 0.5])
def test_no_change_is_hardly_ever_taken_for_a_speed_up(jitter):
    assert proven(1, jitter) <= 0.01


def test_a_speed_up_within_the_noise_is_not_proven_and_a_clear_one_is():
    assert proven(0.97, 0.005) == 0
    assert proven(0.97, 0.2) < 0.03
    assert proven(0.9, 0.01, runs=6) == proven(0.5, 0.1) == 1


def test_one_slow_run_neither_makes_nor_hides_a_gain():
    assert not measurement("time", [1] * 9 + [60], [1] * 10).beyond_noise
    assert measurement("time", [1] * 10, [0.5] * 9 + [60]).beyond_noise


def test_luck():
    assert [luck(10, 1), luck(3, 3)] == [0.5, 0.05]
