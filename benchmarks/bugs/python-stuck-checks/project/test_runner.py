import runner


def test_the_output_is_kept():
    assert runner.run("seq 20").tail(2) == "19\n20"


def test_a_failure():
    assert runner.run("false").code == 1
