"""Measures `Pace` on sources that were left out of its fit.

    python -m benchmarks.pace.left_out FOLDER [--together A,B ...] [--caution C ...]

For each source it fits a model without it, and plays the rule on it with that model. Sources that
are named together are left out together, and also get tables of their own.
"""

from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import attrs
import numpy as np

from benchmarks.pace.fit import Effort, practice_on
from benchmarks.quality import Contest, rule_outcomes
from benchmarks.studies import read_sources
from n4m_pure import Pace


def with_model(fitted, caution):
    @attrs.frozen
    class Refitted(Pace):
        model = fitted

    return Refitted(caution)


def outcomes_without(practice, effort, cautions, group):
    """By source of the group, and then by caution."""
    model = practice.model(effort, left_out=group)
    return {
        source: [rule_outcomes(with_model(model, each), "curves", tables) for each in cautions]
        for source, tables in group.items()
    }


def print_figures(sources, outcomes, cautions, spread):
    print(f"\nLeft out: {', '.join(sources)}")
    by_rule = {
        f"Pace(caution={caution:g})": np.concatenate([outcomes[source][at] for source in sources])
        for at, caution in enumerate(cautions)
    }
    Contest(sources, "curves", spread).print_tables(by_rule)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--together", nargs="*", default=[], type=lambda text: text.split(","))
    parser.add_argument("--caution", nargs="+", default=[1.0], type=float)
    options = parser.parse_args()
    sources, effort = read_sources(options.folder, "curves"), Effort()
    if unknown := {name for names in options.together for name in names} - set(sources):
        parser.error(f"the folder has no source {', '.join(sorted(unknown))}")
    named = [{name: sources[name] for name in sorted(names)} for names in options.together]
    alone = [{name: sources[name]} for name in sources if not any(name in group for group in named)]

    with ProcessPoolExecutor() as pool:
        practice, outcomes = practice_on(sources, effort, pool.map), {}
        work = partial(outcomes_without, practice, effort, options.caution)
        for found in pool.map(work, named + alone):
            outcomes |= found
        for group in (sources, *named):
            print_figures(group, outcomes, options.caution, pool.map)


if __name__ == "__main__":
    main()
