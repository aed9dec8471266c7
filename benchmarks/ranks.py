"""Our rules against each other on a folder of tables, by `sweep`.

    python -m benchmarks.ranks FOLDER curves|folds RULE...

See studies.py for the folder. Each rule is set against the first, table by table.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from statistics import fmean

from benchmarks.studies import MOST_FOLDS, TRIALS, WORKERS, read_sources
from benchmarks.workloads import print_header, print_row
from n4m_pure import Curves, parse_rule, sweep

SEEDS = 5


def main(folder, kind, *expressions):
    steps, final = (MOST_FOLDS, "mean") if kind == "folds" else (None, "last")
    tables = {
        f"{source} {number}": Curves.of(table[:, :steps], direction="minimize", final=final)
        for source, of_source in read_sources(folder, kind).items()
        for number, table in enumerate(of_source)
    }
    rules = {text: parse_rule(text) for text in expressions}
    with ProcessPoolExecutor() as pool:
        result = sweep(
            rules, tables, seeds=SEEDS, workers=WORKERS, trials=TRIALS[kind][0], executor=pool
        )
    print_header(
        "Rule", "Steps", "Regret", "Average rank", f"Cost, less that of `{expressions[0]}`"
    )
    means = [result.means(figure).values() for figure in ("steps_share", "relative_regret")]
    for name, rank in result.ranks().items():
        share, regret = (fmean(by_rule[name] for by_rule in of_figure) for of_figure in means)
        difference = "{:.2f} ({:.2f} to {:.2f})".format(*result.difference(name, expressions[0]))
        print_row(f"`{name}`", f"{share:.1%}", f"{regret:.4f}", f"{rank:.2f}", difference)


if __name__ == "__main__":
    main(*sys.argv[1:])
