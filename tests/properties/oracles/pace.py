import math


def pace(rule, scan):
    own = list(scan.own.values())
    curves = {trial: scan.curves[trial] for trial in scan.completed if scan.curves[trial]}
    lasts = {trial: curve[max(curve)] for trial, curve in curves.items()}
    finals = [
        (scan.finals.get(t, lasts[t]), scan.numbers[t], t) for t in curves if lasts[t] < math.inf
    ]
    if finals and min(finals)[0] < math.inf:
        leader = curves[min(finals)[2]]
        best = min([loss for step, loss in leader.items() if step <= scan.step], default=math.inf)
        bar = max(best, leader[max(leader)])
        record = min(own) < min(finals)[0] == min(leader.values()) < leader[max(leader)]
        multiple = math.sqrt(max((max(leader) + 1) / (scan.step + 1), 1)) / 2
    else:
        peers, record = scan.peers(scan.curves), False
        bar, multiple = peers[len(peers) // 4] if peers else math.inf, 3
    window = max(math.ceil(2 * rule.caution), 2)
    if len(own) < window or bar == math.inf:
        return None
    if record and own[-1] < math.inf:
        return False
    gain = min(own[: len(own) // 2]) - min(own)
    return own[-1] == math.inf or min(own[-window:]) - bar > rule.caution * multiple * gain
