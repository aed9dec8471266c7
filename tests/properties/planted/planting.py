import math

import attrs


@attrs.frozen
class Planted:
    bug: str | None = None
    # Only the bugs of hidden state write here.
    memory: dict = attrs.field(factory=dict, eq=False, repr=False)

    def pick(self, right, **wrong):
        """What the correct rule has here, unless its bug is one of those named."""
        return wrong.get(self.bug, right)


def loss_of(history, score):
    if not math.isfinite(score):
        return math.inf
    return score if history.direction == "minimize" else -score


def curve_up_to(history, trial, step, score):
    """The trial's losses by step, as they arrived, ending with this report."""
    curve = {}
    for at, earlier in history.trials[trial].scores.items():
        if at == step:
            break
        curve[at] = loss_of(history, earlier)
    return curve | {step: loss_of(history, score)}
