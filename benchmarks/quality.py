"""Steps and regret of our rules against the peers' best settings in hindsight.

    python -m benchmarks.quality FOLDER curves|folds RULE...

See studies.py for the folder. The first rule is also shown by habit and by source. The peers take
minutes, so their outcomes are kept in build/peers: delete that after changing them.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from hashlib import sha256
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.peer_rules import peer_settings
from benchmarks.studies import HABITS, RulePruner, play, read_sources, studies_of
from benchmarks.workloads import print_header, print_row
from n4m_pure import parse_rule

CACHE = Path("build", "peers")
COLUMNS = "Steps", "Regret", "Winner lost", "Rivals need", "Optuna's default: steps", "regret"


def rule_outcomes(rule, kind, tables):
    """The share of steps and the regret, for each study of one source."""
    return np.array([play(study, RulePruner(rule)) for study in studies_of(tables, kind)])


def peer_outcomes(kind, tables):
    """As `rule_outcomes`, with an axis for the peers' settings between the two."""
    content = b"".join(str(table.shape).encode() + table.tobytes() for table in tables)
    path = CACHE / f"{kind}-{sha256(content).hexdigest()[:16]}.npy"
    if not path.exists():
        peers = peer_settings(kind)
        outcomes = [[peer(study) for peer in peers] for study in studies_of(tables, kind)]
        CACHE.mkdir(parents=True, exist_ok=True)
        np.save(path, outcomes)
    return np.load(path)


def cheapest(peers, regret):
    """The least cost at which any setting of the peers, or any mix of two, has this regret."""
    points = sorted([(0.0, 1.0), *((other, cost) for cost, other in peers.tolist())])
    mixes = (
        np.interp(regret, (low[0], high[0]), (low[1], high[1]))
        for low, high in combinations(points, 2)
        if low[0] <= regret < high[0]
    )
    return min([*mixes, *(cost for other, cost in points if other <= regret)])


class Contest:
    """The peers' outcomes on all studies of some sources, which a rule's are set against."""

    def __init__(self, sources, kind, spread=map):
        self.kind = kind
        self.peers = np.concatenate(list(spread(partial(peer_outcomes, kind), sources.values())))
        labels = [
            (source, study.habit)
            for source, tables in sources.items()
            for study in studies_of(tables, kind)
        ]
        self.sources, self.habits = np.array(labels).T

    def print_result(self, name, outcomes, among=slice(None)):
        (cost, regret), peers = outcomes[among].mean(axis=0), self.peers[among].mean(axis=0)
        lost, need = np.mean(outcomes[among, 1] > 0), cheapest(peers, regret) / cost
        default_cost, default_regret = peers[0]
        ours = f"{cost:.1%}", f"{regret:.4f}", f"{lost:.0%}", f"{need:.2f}x"
        print_row(name, *ours, f"{default_cost:.1%}", f"{default_regret:.4f}")

    def print_tables(self, outcomes_by_rule):
        print_header("Rule", *COLUMNS)
        for rule, outcomes in outcomes_by_rule.items():
            self.print_result(f"`{rule}`", outcomes)
        first = next(iter(outcomes_by_rule.values()))
        print_header("Habit", *COLUMNS)
        for habit in HABITS[self.kind]:
            self.print_result(habit, first, self.habits == habit)
        print_header("Source", *COLUMNS)
        for source in np.unique(self.sources):
            self.print_result(source, first, self.sources == source)


def main(folder, kind, *expressions):
    sources, outcomes = read_sources(folder, kind), {}
    with ProcessPoolExecutor() as pool:
        for text in expressions:
            played = pool.map(partial(rule_outcomes, parse_rule(text), kind), sources.values())
            outcomes[text] = np.concatenate(list(played))
        Contest(sources, kind, pool.map).print_tables(outcomes)


if __name__ == "__main__":
    main(*sys.argv[1:])
