import tomllib
from pathlib import Path

import pytest

import n4m_pure
from n4m_pure import decide, parse_rule
from tests.script import history_of, pending

CASES = [
    pytest.param(case, id=f"{path.stem}: {case['name']}")
    for path in sorted(Path(__file__).parent.glob("*.toml"))
    for case in tomllib.loads(path.read_text()).get("case", [])
]


@pytest.mark.parametrize("case", CASES)
def test_canned_history(case):
    rule = parse_rule(case["rule"])
    history = history_of(case.get("history", ""), case.get("direction", "minimize"))
    for expected in case["reports"]:
        before, *report = pending(history, expected["is"])
        if "error" in expected:
            with pytest.raises(getattr(n4m_pure, expected["error"]), match=expected["says"]):
                decide(rule, before, *report)
            continue
        verdict = decide(rule, before, *report)
        assert verdict.judged is expected.get("judged", True), verdict
        assert verdict.prune is (verdict.judged and expected["prune"]), verdict
        assert expected.get("says", "") in str(verdict)
        assert str(verdict) == expected.get("sentence", str(verdict))
        evidence = expected.get("evidence", {})
        assert {key: verdict.evidence[key] for key in evidence} == pytest.approx(evidence)
        history = before.report(*report)
        assert decide(rule, history, *report) == rule.decide(before, *report) == verdict
