from hypothesis import seed

MOST_ROUNDS = 10


def run_until_reached(test, reached):
    """Runs a property, with further seeds until it has met the cases that it is about.

    What a seed draws changes between versions of Hypothesis.
    """
    test()
    for attempt in range(MOST_ROUNDS):
        if reached():
            return
        seed(attempt)(test)()
    assert reached(), "the property never met the cases that it is about"
