"""Tables as people save them."""

import csv
import gzip
import json
import math
import random
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from n4m_pure import Curves, DataError, read_curves
from n4m_pure.readers import inspect

SCORES = {
    "café 1": {1: 1234.5, 2: 0.25, 30: -3.0},
    "run 2": {1: 0.5, 2: math.nan},
    "run 10": {2: 7.0},
}
ROWS = [(trial, step, score) for trial, curve in SCORES.items() for step, score in curve.items()]
CLEAN = Curves.of(SCORES, direction="minimize")


def lines(rows, header="trial,step,score"):
    return "".join(f"{line}\n" for line in [header, *(",".join(map(str, row)) for row in rows)])


def cell(score):
    return "" if score is None else score


LAYOUTS = {
    "long": lines(ROWS),
    "other names": lines(
        [(x, "adam", t, s) for t, s, x in ROWS], "Val Loss,optimizer,Run ID,EPOCH"
    ),
    "a column per trial": lines(
        [(step, *(cell(curve.get(step)) for curve in SCORES.values())) for step in (1, 2, 30)],
        ",".join(["epoch", *SCORES]),
    ),
    "a row per trial": lines(
        [
            (trial, *(cell(curve.get(step)) for step in (1, 2, 30)))
            for trial, curve in SCORES.items()
        ],
        "run,epoch_1,epoch_2,epoch_30",
    ),
    "W&B": lines(
        [
            (step, *(x for c in SCORES.values() for x in (cell(c.get(step)), 0, 9)))
            for step in (1, 2, 30)
        ],
        ",".join(
            ["Step", *(f"{t} - val/loss{twin}" for t in SCORES for twin in ("", "__MIN", "__MAX"))]
        ),
    ),
}


def german(text):
    return text.replace(",", ";").replace(".", ",")


SPELLINGS = {
    "plain": str.encode,
    "gzipped": lambda text: gzip.compress(text.encode()),
    "a BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16 with tabs": lambda text: text.replace(",", "\t").encode("utf-16"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "decimal commas": lambda text: german(text).encode(),
    "grouped digits": lambda text: german(text).replace("1234,5", "1.234,5").encode(),
    "quoted decimal commas": lambda text: "".join(
        '"' + line.replace(";", '","') + '"\n' for line in german(text).splitlines()
    ).encode(),
    "empty rows": lambda text: ("\n" + text.replace("\n", "\n,,\n\n")).encode(),
    "a title": lambda text: ("Sweep of March, second try\nExported by,me\n\n" + text).encode(),
    "a separator line": lambda text: ("sep=;\n" + german(text)).encode(),
    "spaces": lambda text: text.replace(",", " , ").encode(),
    "trailing commas": lambda text: text.replace("\n", ",\n").encode(),
    "whole floats": lambda text: text.replace(",30,", ",30.0,").replace("\n30,", "\n3e1,").encode(),
    "a typographic minus": lambda text: text.replace("-3.0", "\N{MINUS SIGN}300%").encode(),
    "written twice": lambda text: (text + text).encode(),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **choices):
        (tmp_path / "table").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_curves(tmp_path / "table", direction="minimize", raw_steps=True, **choices)

    return read


def same(curves, expected=CLEAN):
    return repr(curves.curves) == repr(expected.curves)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_every_layout_reads_like_the_clean_table(layout, spelling, read):
    assert same(read(SPELLINGS[spelling](LAYOUTS[layout])))


def test_jumbled_rows_are_sorted_and_orderly_ones_keep_their_order(read):
    assert same(read(lines([ROWS[at] for at in (5, 2, 3, 0, 4, 1)])))
    assert [curve.trial for curve in read(lines(ROWS[::-1])).curves] == [
        "run 10",
        "run 2",
        "café 1",
    ]


def test_json_as_lines_and_as_a_document(read):
    records = [{"run": trial, "epoch": step, "val": {"loss": score}} for trial, step, score in ROWS]
    as_lines = "".join(json.dumps(record) + "\r\n\n" for record in records)
    for text in (as_lines, json.dumps(records), json.dumps(records, indent=1)):
        assert same(read(text.encode("utf-8-sig")))
    assert same(
        read(json.dumps(pd.DataFrame(ROWS, columns=["run", "step", "score"]).to_dict("list")))
    )


def test_python_objects():
    frame = pd.DataFrame(ROWS, columns=["trial", "step", "score"])
    objects = [SCORES, frame, frame.set_index(["trial", "step"]), frame.to_dict("list")]
    for source in (*objects, frame.to_dict("records"), frame.to_records(index=False), CLEAN):
        assert same(read_curves(source, direction="minimize", raw_steps=True))
    expected = Curves.of([[1, 2], [3]], direction="maximize")
    masked = np.ma.masked_invalid([[1, 2], [3, math.nan]])
    for source in (masked, [[1, 2], [3]], pd.DataFrame([[1, 2], [3, None]], dtype="Float64")):
        assert read_curves(source, direction="maximize") == expected


def test_a_series_gives_its_steps_only_if_its_index_is_named():
    series = pd.Series([1.0, 2.0], index=[5, 9])
    curves = read_curves(
        [series, series.rename_axis("epoch")], direction="minimize", raw_steps=True
    )
    assert [curve.steps for curve in curves.curves] == [(0, 1), (5, 9)]


def test_steps_are_renumbered_and_folds_are_averaged(tmp_path):
    (tmp_path / "cv.csv").write_text(lines(ROWS, "trial,fold,score"))
    curves = read_curves(tmp_path / "cv.csv", direction="minimize")
    assert (curves.steps, curves.final) == ([0, 1, 2], "mean")


def test_a_status_cuts_a_curve_short_and_a_duration_times_it(read):
    rows = [("a", 0, 1, "running", 2), ("a", 1, 1, "done", 3), ("b", 0, 1, "TrialState.PRUNED", 4)]
    curves = read(lines(rows, "trial,step,score,state,duration")).curves
    assert [(curve.cut_short, curve.durations) for curve in curves] == [
        (False, (2, 3)),
        (True, (4,)),
    ]


def test_where_several_could_be_meant_the_user_chooses(read):
    text = lines([(*row, 9) for row in ROWS], "trial,step,val_loss,val_acc")
    with pytest.raises(DataError, match="could be 'val_loss', 'val_acc'; choose one with --metric"):
        read(text)
    assert same(read(text, metric="Val Loss"))
    assert same(read(lines(ROWS, "who,when,what"), trial="who", step="when"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "trial,step,score\na,0,1\na,1,oops\n",
            "line 3: the score 'oops' in column 'score' is not a",
        ),
        ("trial,step,score\na,0,1_0\n", "line 2: the score '1_0'"),
        ("trial,step,score\na,0,1\n\na,1\n", "line 4: the line ends before the column 'score'"),
        ("trial,step,score\na,0,0,5\n", "line 2: it has 4 cells, and the header 3"),
        ("trial,step,score\na,-1,1\n", "line 2: the step '-1' is not a whole number"),
        ("trial,step,score\na,0.5,1\n", "line 2: the step '0.5'"),
        ("trial,step,score\na,1e999999999,1\n", "line 2: the step"),
        ("trial,step,score\na,,1\n", "line 2: the step is missing"),
        ("trial,step,score\n,0,1\n", "line 2: the trial is missing"),
        ('trial,step,score\na,0,"1,234"\n', "line 2: '1,234' could be 1234 or 1.234"),
        ("trial;step;score\na;0;1.234\n", "could be 1.234 or 1234"),
        (
            "title\ntrial,step,score\na,0,1\nb,0,1\na,0,2\n",
            "lines 3 and 5: trial 'a' has two scores",
        ),
        ("trial,step,score\na,0,1\nTotal,0,1\n", "line 3: 'Total' looks like a sum"),
        (
            "trial,step,epoch,score\na,0,0,1\n",
            "the step could be 'step', 'epoch'; choose one with --step",
        ),
        ("trial,score\na,1\n", "cannot tell the step among 'trial', 'score'"),
        ("0.5,0.4\n0.3,0.2\n", "cannot tell the step"),
        (
            "number,value,state\n0,1,COMPLETE\n",
            r"final values and no steps; pass the study's SQLite",
        ),
        ("a,0,1\na,1,2\n", "cannot tell the step"),
        ("run1,run2,run3\n1,2,3\n", "cannot tell the step"),
        ("trial,x1,x2,x3,loss\na,1,2,3,4\n", "cannot tell the step"),
        ("trial,acc1,acc5\na,1,2\n", "cannot tell the step"),
        ('run,step,loss,note\na,0,1,\na,1,2,"3 in\nb,0,3,\n', "line 3: a quote is left open"),
        ('run,step,loss,note\na,0,1,"x\nb,0,3,y"\nb,1,3,\n', "line 2: a quote is left open"),
        ('run,step,loss\n"a,0,1\nb,0,3\n', "line 2: a quote is left open"),
        ('{\n"a": [1],\n"b": [1,]\n}', "line 3: it is not valid JSON"),
        ('# A title\n{"run": 1, "step": 0, "loss": 1}\n', "line 1: it is not valid JSON"),
        ("[" * 5000, "too deeply nested"),
        ("trial,step,score\n", "holds no reports"),
        ("", "holds no table"),
        ('{"trial": 1, "step": 0, "score": 1}\n{"trial": 1,\n', "line 2: it is not valid JSON"),
        ('{"trial": 1, "step": 0, "score": true}\n', "line 1: the score True"),
        (b"PK\x03\x04\0\0\xff\xfe\x81\x8d", "not a text file"),
        (gzip.compress(b"trial,step,score\n" * 99)[:-9], "the gzip data is damaged"),
    ],
    ids=lambda value: str(value)[:60],
)
def test_a_malformed_table_is_an_error_that_names_the_cause(text, message, read):
    with pytest.raises(DataError, match=message):
        read(text)


def test_input_past_a_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr("n4m_pure.readers.text.MOST_BYTES", 1000)
    for content in (b"a" * 1001, gzip.compress(b"a" * 100_000)):
        with pytest.raises(DataError, match="over the limit of 1,000 bytes"):
            read(content)
    monkeypatch.setattr("n4m_pure.readers.sheet.MOST_CELLS", 20)
    with pytest.raises(DataError, match="over the limit of 20 cells"):
        read("epoch,a,b,c,d,e\n" + "0,1\n" * 9)


def test_an_oversized_gzip_file_is_refused_without_being_held(read, monkeypatch):
    monkeypatch.setattr("n4m_pure.readers.text.MOST_BYTES", 50_000_000)
    read(LAYOUTS["long"])  # So that no import is counted.
    bomb = gzip.compress(b"a" * 1_000_000) * 60
    tracemalloc.start()
    with pytest.raises(DataError, match="over the limit"):
        read(bomb)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000


def test_a_long_cell_and_a_note_of_several_lines_are_read(read):
    limit, notes = csv.field_size_limit(), ["x" * 200_000, '"one,\ntwo, 3"', *[""] * 4]
    rows = [(*row, note) for row, note in zip(ROWS, notes, strict=True)]
    assert same(read(lines(rows, "trial,step,score,note")))
    assert csv.field_size_limit() == limit
    records = (dict(zip(("trial", "step", "score", "note"), row, strict=True)) for row in rows)
    assert same(read("\n".join(map(json.dumps, records))))


def test_mangled_files_are_read_or_refused_but_never_crash(read):
    rng, refused = random.Random(0), 0
    sources = [
        *LAYOUTS.values(),
        "".join(json.dumps({"run": t, "step": s, "loss": x}) + "\n" for t, s, x in ROWS),
    ]
    for _ in range(600):
        text = list(rng.choice(sources))
        for _ in range(rng.randint(1, 4)):
            text[rng.randrange(len(text))] = rng.choice(["", *',;\n"-{[]} 9e.'])
        try:
            read("".join(text))
        except DataError:
            refused += 1
    assert 100 < refused < 590


@pytest.mark.parametrize(
    "source", [3, None, [["a"]], [1, 2], {"step": 1}, {"step": [1], "loss": []}]
)
def test_an_object_that_is_no_table_is_refused(source):
    with pytest.raises(DataError):
        inspect(source)
