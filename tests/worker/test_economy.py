from benchmarks import economy


def test_what_a_model_is_sent_stays_within_its_limits(serve, model):
    """When this fails, shorten `runs/core.toml` or the prompts. The limits are a promise of the docs."""
    counts = economy.counts(serve(REFLEXBOX_RUNTIME="local"), model)
    assert [count for count in counts if count.limit is not None and count.value > count.limit] == []
    assert sorted(count.limit for count in counts if count.limit is not None) == [0, 5, 18, 20, 14_000]
