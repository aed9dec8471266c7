"""What the names that people use stand for. Each pattern is matched to a `simplified` name."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache

MOST_LISTED = 12

TRAINING = "train|training"
SPLIT = f"{TRAINING}|val|valid|validation|test|eval|evaluation|dev"
MEASURE = (
    "score|loss|logloss|acc|accuracy|error|err|rmse|mse|mae|mape|auc|auroc|f1|r2|bleu|rouge|wer"
    "|perplexity|ppl|reward|return|objective|value|metrics?|result|dice|m?iou|map|precision|recall"
    "|psnr|ssim|kappa|mcc|sensitivity|specificity|ndcg|mrr|fid|nll|elbo|entropy"
)
SCORE = rf"(.*_)?({SPLIT}|mean|best)?({MEASURE})\d*(_.*)?|({SPLIT})(_.*)?"
SUMMARY = (
    "(grand_)?totals?|sum|mean|average|avg|median|std|stdev|sd|sem|min|max|best|worst|overall"
    "|variance|count|lower|upper"
)
RATE = "(.*_)?(lr|learning_rate)|lr_(adam|sgd|pg).*"
# Numbers that are logged beside the scores.
ASIDE = (
    rf"{RATE}|(.*_)?(momentum|(run)?time|timestamp|duration|seconds?|elapsed|norm|mem|memory"
    r"|size|weight|scale|vs_iterations|std)(_(s|ms|mb|gb))?"
    r"|time_.*|date|seed|index|unnamed_\d+|hp_metric|throughput"
)
NO_SCORE = f"{ASIDE}|(params?|config)_.*"
TRIAL = "(trial|run)(_?(id|number|num|no|name|index))?"
MAYBE_TRIAL = (
    "(config|configuration|model|experiment|candidate)(_?(id|name))?|name|id|number|version"
)
FOLD = "(fold|split|resample|cv_fold).*"
STEP = (
    "(steps?|epochs?|iter|iterations?|training_iteration|(trainer_)?global_step|round|resource"
    "|budget|fold|split|resample|cv_fold)(_?(id|number|num|no|index))?"
)
MAYBE_STEP = "n_components|n_estimators"


@lru_cache(1 << 16)
def simplified(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def fits(pattern: str, name: str) -> bool:
    return re.fullmatch(pattern, simplified(name)) is not None


def named(pattern: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if fits(pattern, name)]


def trials(names: Collection[str]) -> list[str]:
    return named(TRIAL, names) or named(MAYBE_TRIAL, names)


def steps(names: Collection[str]) -> list[str]:
    return named(STEP, names) or named(MAYBE_STEP, names)


def scores(names: Iterable[str]) -> list[str]:
    return [name for name in named(SCORE, names) if not fits(NO_SCORE, name)]


def matching(wanted: str | None, names: Collection[str]) -> list[str]:
    """`wanted` exactly, or else in any case and spacing, or else after a slash."""
    if wanted is None or wanted in names:
        return [] if wanted is None else [wanted]
    alike = [name for name in names if simplified(name) == simplified(wanted)]
    return alike or [name for name in names if name.endswith(f"/{wanted}")]


def listed(names: Collection[object]) -> str:
    more = f" and {len(names) - MOST_LISTED:,} more" if len(names) > MOST_LISTED else ""
    return ", ".join(repr(str(name)[:80]) for name in list(names)[:MOST_LISTED]) + more


def distinct(names: Iterable[str]) -> list[str]:
    """Runs may share a name: the later ones become "name (2)" and so on."""
    names = list(names)
    taken, seen, result = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        unique = name
        while seen[name] > 1 and (unique := f"{name} ({seen[name]})") in taken:
            seen[name] += 1
        result.append(unique)
    return result
