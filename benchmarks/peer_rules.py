"""The real pruners of Optuna and nirs4all-methods, dressed as rules so that `simulate` runs them.

Unlike a true rule, each of these has state, and serves one replay.
"""

from functools import partial

import optuna
from n4m.model_selection import optimizer as n4m
from optuna import pruners
from optuna.trial import TrialState

from n4m_pure import Finished, Started, Verdict

optuna.logging.set_verbosity(optuna.logging.ERROR)


class OptunaPeer:
    def __init__(self, make_pruner, steps):
        sampler = optuna.samplers.RandomSampler(0)
        self.study = optuna.create_study(
            study_name="peer", sampler=sampler, pruner=make_pruner(steps)
        )
        self.trials, self.seen = {}, 0

    def decide(self, history, trial, step, score):
        for event in history.events[self.seen :]:
            if isinstance(event, Started):
                self.trials[event.trial] = self.study.ask()
            elif (
                isinstance(event, Finished) and event.loss is not None and event.loss < float("inf")
            ):
                self.study.tell(self.trials[event.trial], event.loss)
            elif isinstance(event, Finished):
                self.study.tell(self.trials[event.trial], state=TrialState.PRUNED)
        self.seen = len(history.events)
        loss = history.preview(trial, step, score).loss
        if loss == float("inf"):
            return Verdict(prune=True, reason="it diverged")
        self.trials[trial].report(loss, step)
        return Verdict(prune=self.trials[trial].should_prune(), reason="Optuna says so")


class EnginePeer:
    def __init__(self, kind, steps):
        self.study = n4m.Optimizer(
            n4m.SearchSpace().add_float("x", 0, 1),
            pruner=kind,
            direction=n4m.Direction.MINIMIZE,
            max_resource=steps if kind is n4m.Pruner.HYPERBAND else 0,
        )
        self.asked = 0

    def decide(self, history, trial, step, score):
        report = history.preview(trial, step, score)
        while self.asked <= report.number:
            self.asked = self.study.ask().id + 1
        prune = report.loss == float("inf") or self.study.tell_intermediate(
            report.number, step, report.loss
        )
        return Verdict(prune=prune, reason="the engine says so")


def peer_settings(kind):
    """By name, functions from the number of steps to a fresh peer."""
    made = {"Median": lambda steps: pruners.MedianPruner()}
    if kind == "folds":
        made["SuccessiveHalving(1, 2)"] = lambda steps: pruners.SuccessiveHalvingPruner(1, 2)
        for p in (0.1, 0.2, 0.3, 0.4, 0.55):
            made[f"Wilcoxon({p})"] = lambda steps, p=p: pruners.WilcoxonPruner(p_threshold=p)
    else:
        made["Hyperband"] = lambda steps: pruners.HyperbandPruner(1, steps)
        for p, share in ((50, 0.05), (50, 0.1), (50, 0.25), (25, 0.05), (25, 0.1), (25, 0.25)):
            made[f"Percentile({p}, warm-up {share:.0%})"] = lambda steps, p=p, share=share: (
                pruners.PercentilePruner(p, n_warmup_steps=round(share * steps))
            )
        for first, eta in ((first, eta) for first in (1, 2, 4, 8) for eta in (2, 3, 4)):
            made[f"SuccessiveHalving({first}, {eta})"] = lambda steps, settings=(first, eta): (
                pruners.SuccessiveHalvingPruner(*settings)
            )
    peers = {f"Optuna {name}": partial(OptunaPeer, make) for name, make in made.items()}
    engine = n4m.Pruner.MEDIAN, n4m.Pruner.ASHA, n4m.Pruner.HYPERBAND, n4m.Pruner.RACING
    return peers | {
        f"nirs4all-methods {one.name.lower()}": partial(EnginePeer, one) for one in engine
    }
