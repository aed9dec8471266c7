"""A short notation for histories. A trial starts where it is first named.

A                  A starts                       A@2=.9       A reports .9 at step 2
A@0..3=.9          the same score at steps 0 to 3 A=.9,.8      scores at steps 0, 1, ...
A:completed        A ends                         A:completed=.4   with a final score
A@0=.1/9           two objectives
"""

import re

from n4m_pure import History
from n4m_pure.testing import PendingReport

_WORD = re.compile(r"(\w+)(?:@(\d+)(?:\.\.(\d+))?|:(\w+))?(?:=(\S+))?")


def _score(text):
    return tuple(map(float, text.split("/"))) if "/" in text else float(text)


def extended(history, script):
    for word in script.split():
        trial, first, last, status, scores = _WORD.fullmatch(word).groups()
        if trial not in history.trials:
            history = history.start(trial)
        if status:
            history = history.finish(trial, status, scores and _score(scores))
        elif first:
            for step in range(int(first), int(last or first) + 1):
                history = history.report(trial, step, _score(scores))
        elif scores:
            for step, score in enumerate(scores.split(",")):
                history = history.report(trial, step, _score(score))
    return history


def history_of(script, direction="minimize"):
    return extended(History(direction), script)


def pending(history, word):
    """The single report `word`, such as X@2=.9, about to be added to `history`."""
    trial, step, _, _, score = _WORD.fullmatch(word).groups()
    return PendingReport(extended(history, trial), trial, int(step), _score(score))


def last_report_of(script, direction="minimize"):
    past, _, last = script.rpartition(" ")
    return pending(history_of(past, direction), last)
