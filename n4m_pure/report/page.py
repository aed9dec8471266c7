"""One self-contained HTML page. It has no script, and loads nothing."""

from __future__ import annotations

import base64
import io
import math
import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from html import escape
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from n4m_pure.errors import SettingError
from n4m_pure.replay import Comparison, Result, Simulation, simulate, summary
from n4m_pure.replay.resample import ranked_rows
from n4m_pure.report import plots
from n4m_pure.rules import Never
from n4m_pure.rules.expression import expression

MOST_TRIALS_LISTED = 5000
_OPENING = "<!doctype html>"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1d2127; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.5rem; overflow-wrap: anywhere; }
h2 { font-size: 1.15rem; margin-top: 2.2rem; }
p { margin: .3rem 0; }
img { width: 100%; height: auto; }
pre { overflow-x: auto; margin: .5rem 0; }
.note { color: #565d68; }
.advice { background: #fff5ed; border-left: 4px solid #d55e00; padding: .6rem 1rem;
          margin: 1rem 0; }
.advice p:first-child { font-weight: 600; font-size: 1.1rem; }
.scroll { overflow: auto; max-height: 42rem; margin-bottom: .6rem; }
table { border-collapse: collapse; width: 100%; font-size: .87rem; }
th, td { text-align: left; padding: .25rem .6rem; border-bottom: 1px solid #e4e7eb;
         vertical-align: top; font-variant-numeric: tabular-nums; }
th { position: sticky; top: 0; background: #f4f5f7; }
td:first-child { overflow-wrap: anywhere; min-width: 4rem; }
"""


def _paragraphs(lines: Iterable[str], kind: str = "") -> str:
    return "".join(f'<p class="{kind}">{escape(line)}</p>' for line in lines)


def _table(rows: Sequence[Sequence[object]]) -> str:
    def row(cells: Sequence[object], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    body = "\n".join(row(cells, "td") for cells in rows[1:])
    return f'<div class="scroll"><table>{row(rows[0], "th")}\n{body}</table></div>'


def _picture(description: str, draw: Callable[[Axes], object], height: float = 4.2) -> str:
    figure, picture = Figure(figsize=(10, height), layout="constrained"), io.BytesIO()
    with warnings.catch_warnings():
        # The table of trials spells out a name for which the font has no letters.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draw(figure.subplots())
        figure.savefig(picture, format="png", dpi=150)
    data = base64.b64encode(picture.getvalue()).decode()
    return f'<img alt="{description}" src="data:image/png;base64,{data}">'


def _trials(result: Result, run: Simulation) -> str:
    curves, rows = run.curves, ranked_rows(run.curves)
    table: list[Sequence[object]] = [("trial", "final score", "survival", "fate", "last verdict")]
    for row in rows[:MOST_TRIALS_LISTED]:
        curve, outcome = curves.curves[row], run.outcomes[row]
        final = "unknown" if curve.cut_short else f"{curves.final_score(curve):.5g}"
        chance = result.survival[curve.trial]
        survival = "" if math.isnan(chance) else f"{chance:.0%}"
        table.append((curve.trial, final, survival, outcome.fate, outcome.verdict))
    left_out = [f"Only the best {MOST_TRIALS_LISTED:,} are listed."] * (
        len(rows) > MOST_TRIALS_LISTED
    )
    return _table(table) + _paragraphs(left_out, "note")


def page(comparison: Comparison, title: str, notes: Sequence[str]) -> str:
    curves, shown = comparison.curves, (comparison.recommended or comparison.results[0]).rule
    result = next(one for one in comparison.results if one.rule == shown)
    run = simulate(shown, curves, workers=comparison.workers, seed=comparison.seed)
    unpruned = simulate(Never(), curves, workers=comparison.workers, seed=comparison.seed)
    name, code = escape(expression(shown)), escape("\n".join(summary.code(comparison)))
    return f"""{_OPENING}
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{escape(title)}</title><style>{_STYLE}</style>
<h1>Early stopping on {escape(title)}</h1>
<div class="advice">{_paragraphs(summary.advice(comparison))}<pre>{code}</pre></div>
{_paragraphs([summary.headline(curves, comparison.workers), *notes], "note")}
<h2>What each rule would cost and lose</h2>
{_picture("Steps used against regret", lambda ax: plots.plot_front(comparison, ax), 5)}
{_table(summary.table(comparison))}
{_paragraphs(summary.caveats(comparison), "note")}
<h2>Where {name} cuts the curves, in one replay of all trials</h2>
{_picture("The curves, and where each was cut", lambda ax: plots.plot_curves(run, ax), 5)}
<h2>The best score so far, in that replay</h2>
{_picture("The best score against steps", lambda ax: plots.plot_anytime([run, unpruned], ax), 3.4)}
<h2>Each trial's chance of surviving {name}</h2>
{_picture("The chance of surviving", lambda ax: plots.plot_survival(result, curves, ax), 3.4)}
<h2>Verdicts in that replay, the best trial first</h2>
{_trials(result, run)}
</html>
"""


def check_target(path: Path) -> None:
    """Refuses a place that cannot be written, or that holds something other than a page."""
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise SettingError(f"cannot write the page to {path}")
    if path.is_file() and path.suffix.lower() not in (".html", ".htm"):
        with path.open("rb") as file:
            if not _OPENING.encode().startswith(file.read(len(_OPENING))):
                raise SettingError(f"{path} holds something other than a page, and was left alone")


def write_page(
    comparison: Comparison,
    path: str | os.PathLike[str],
    *,
    title: str = "recorded curves",
    notes: Sequence[str] = (),
) -> None:
    """Writes a comparison as one HTML file, with its advice and its plots. It has no script."""
    check_target(path := Path(path))
    text = page(plots.as_comparison(comparison), title, notes)
    try:
        path.write_text(text, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise SettingError(f"cannot write the page to {path}: {error.strerror}") from None
