"""Time per report of the whole ask/report/tell loop, ours and the peer's in one run.

Both sides draw one parameter for each trial, and get the same curves.
"""

import attrs
from n4m.model_selection import optimizer as n4m

from benchmarks import workloads
from n4m_pure import Asha, BaseRule, Hyperband, Median, Optimizer, Pace, Percentile, Racing
from n4m_pure.history import LossesByStep, statistics

STEPS = 27


def engine(kind):
    def run(curves):
        study = n4m.Optimizer(
            n4m.SearchSpace().add_float("x", 0, 1),
            pruner=kind,
            direction=n4m.Direction.MINIMIZE,
            max_resource=STEPS if kind is n4m.Pruner.HYPERBAND else 0,
        )
        return workloads.ask_report_tell(study, curves)

    return "nirs4all-methods", run


def optuna_with(pruner, *settings):
    def run(curves):
        # Imported late: its many objects would slow the collector in the contests before it.
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        study = optuna.create_study(
            study_name="bench",
            sampler=optuna.samplers.RandomSampler(0),
            pruner=getattr(optuna.pruners, pruner)(*settings),
        )
        return workloads.optuna_ask_report_tell(study, curves)

    return "Optuna", run


LOSSES = LossesByStep()


@attrs.frozen
class UsersMedian(BaseRule):
    """`Median()`, as a user would write it."""

    needs_rising_steps = True

    def judge(self, history, report):
        losses = LOSSES.peers(history, report)
        if (peers := len(losses)) < 10:
            return self.unjudged(report, "only {peers:peer} reported", {"peers": peers})
        bar = statistics.median(losses)
        evidence = {"threshold": history.score_of(bar), "peers": peers}
        return self.verdict(report, report.loss > bar, "{the_score} against {threshold}", evidence)


def shipped(rule):
    def run(curves):
        return workloads.ask_report_tell(Optimizer(workloads.SPACE, rule), curves)

    return "the shipped rule", run


MEDIAN = "median", Median(), engine(n4m.Pruner.MEDIAN)
ASHA = "ASHA", Asha(every_step=True), engine(n4m.Pruner.ASHA)
HYPERBAND = "Hyperband", Hyperband(STEPS), engine(n4m.Pruner.HYPERBAND)
RACING = "racing", Racing(), engine(n4m.Pruner.RACING)
OPTUNA_MEDIAN = (
    "median",
    Percentile(compare="best", peers_as_of="now"),
    optuna_with("MedianPruner"),
)
OPTUNA_HYPERBAND = (
    "Hyperband",
    Hyperband(STEPS),
    optuna_with("HyperbandPruner", 1, STEPS),
)

PACE = "`Pace()`, against its median", Pace(), optuna_with("MedianPruner")
USERS_MEDIAN = "a user's median", UsersMedian(), shipped(Median())

# Trials, the contest, and the least speed-up that we aim at.
CONTESTS = [
    (10_000, MEDIAN, 6),
    (3_000, RACING, 4),
    *((10_000, contest, 1) for contest in (ASHA, HYPERBAND)),
    *((30_000, contest, 2) for contest in (ASHA, HYPERBAND)),
    *((100, contest, None) for contest in (MEDIAN, ASHA, HYPERBAND, RACING)),
    (1_000, USERS_MEDIAN, None),
    (1_000, OPTUNA_MEDIAN, 5),
    (1_000, OPTUNA_HYPERBAND, 5),
    (1_000, PACE, 3),
]


def contest(trials, rule, run_peer):
    curves = workloads.learning_curves(trials, STEPS)
    jobs = [
        lambda: workloads.ask_report_tell(Optimizer(workloads.SPACE, rule), curves),
        lambda: run_peer(curves),
    ]
    return workloads.microseconds_per_report(jobs, rounds={100: 51, 30_000: 3}.get(trials, 5))


def main():
    workloads.print_header(
        "Trials", "Rule", "Against", "Ours, µs", "Theirs, µs", "Speed-up", "Target"
    )
    for trials, (name, rule, (peer, run_peer)), target in CONTESTS:
        ours, theirs = contest(trials, rule, run_peer)
        outcome = f"{target}x, {'met' if theirs / ours >= target else 'missed'}" if target else ""
        figures = f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.2f}x"
        workloads.print_row(f"{trials:,}", name, peer, *figures, outcome)


if __name__ == "__main__":
    main()
