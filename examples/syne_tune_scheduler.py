"""Any rule as a scheduler for Syne Tune, which goes on choosing the configurations itself."""

from syne_tune.constants import ST_WORKER_ITER
from syne_tune.optimizer.scheduler import SchedulerDecision
from syne_tune.optimizer.schedulers.single_objective_scheduler import SingleObjectiveScheduler

from n4m_pure import Tracker


class PruningScheduler(SingleObjectiveScheduler):
    """Stops the trials that `rule` prunes. Each call of the script's `Reporter` is one step.

    `last_step` is one less than the number of those calls. `searcher` and `random_seed` are passed
    on. A tracker holds a lock, which cannot be saved: give the `Tuner` `save_tuner=False`.
    """

    def __init__(self, rule, config_space, metric, *, do_minimize=True, last_step=None, **search):
        super().__init__(config_space, metric, do_minimize, **search)
        self.score_name = metric
        self.tracker = Tracker(rule, "minimize" if do_minimize else "maximize", last_step=last_step)

    def on_trial_add(self, trial):
        super().on_trial_add(trial)
        self.tracker.start(trial.trial_id, trial.config)

    def on_trial_result(self, trial, result):
        super().on_trial_result(trial, result)
        step = result[ST_WORKER_ITER]  # It counts from 0, as steps do.
        verdict = self.tracker.report(trial.trial_id, step, result[self.score_name], obey=True)
        return SchedulerDecision.STOP if verdict.prune else SchedulerDecision.CONTINUE

    def on_trial_complete(self, trial, result):
        super().on_trial_complete(trial, result)
        self._finish(trial, "completed", result[self.score_name])

    def on_trial_error(self, trial):
        super().on_trial_error(trial)
        self._finish(trial, "failed")

    def _finish(self, trial, status, score=None):
        # A script may end by itself before the stop reaches it, and then it stays pruned.
        if not self.tracker.history.trials[trial.trial_id].finished:
            self.tracker.finish(trial.trial_id, status, score)
