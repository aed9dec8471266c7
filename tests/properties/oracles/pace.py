import math

from n4m_pure import Finished
from tests.properties.oracles.errors import TooCloseError

INF = math.inf


def finite(losses):
    return [loss for loss in losses if loss < INF]


class Finisher:
    def __init__(self, scan, trial):
        self.curve = dict(sorted(scan.curves[trial].items()))
        self.losses = list(self.curve.values())
        self.best, self.last = min(self.losses, default=INF), (self.losses or [INF])[-1]
        self.scored = trial in scan.finals
        self.final, self.number = scan.finals.get(trial, self.last), scan.numbers[trial]

    @property
    def target(self):
        return sorted([self.best, self.final, finite(self.losses)[-1]])[1]

    @property
    def peak(self):
        return (self.losses.index(self.best) + 1) / len(self.losses)

    def by(self, step):
        return [loss for at, loss in self.curve.items() if at <= step]

    def to_gain(self, step):
        return min(self.by(step) or self.losses[:1]) - self.target

    def noise(self, step):
        losses, noise = self.by(step), 0.0
        for at in range(1, len(losses)):
            setback = losses[at] - losses[at - 1] if max(losses[at - 1 : at + 1]) < INF else 0
            noise += (max(setback, 0) - noise) / min(at, 10)
        return noise


class Study:
    def __init__(self, scan):
        self.scan, self.own, self.steps = scan, list(scan.own.values()), list(scan.own)
        completed = [Finisher(scan, trial) for trial in scan.completed]
        self.finals = finite(each.final for each in completed)
        finishers = [each for each in completed if each.final < INF and each.best < INF]
        self.podium = sorted(finishers, key=lambda each: (each.final, each.number))[:4]
        endings = (event for event in scan.history.events if isinstance(event, Finished))
        pruned = [
            end.trial for end in endings if end.status == "pruned" and end.trial != scan.trial
        ]
        curves = [list(scan.curves[trial].values()) for trial in pruned]
        self.bests = [min(losses) for losses in curves if losses and losses[-1] < INF]
        self.bests = sorted(self.bests + [each.best for each in finishers])
        gaps = [(abs(f.final - f.last), abs(f.final - f.best)) for f in finishers if f.scored]
        for_last = sum(20 * from_last < from_best for from_last, from_best in gaps)
        self.last_counts = for_last > sum(from_best < from_last for from_last, from_best in gaps)

        self.peers, self.age = self.column(scan.step), len(self.own)
        self.peer_step = scan.step
        if len(self.own) > 1:
            before = self.column(self.steps[-2])
            if 2 * len(self.peers) < len(before) - (self.own[-2] == INF):
                self.peers, self.peer_step = before, self.steps[-2]
        if self.podium:
            leader = self.podium[0]
            missed = sum(step < self.steps[0] for step in leader.curve)
            way = self.way(len(self.own))
            if missed:
                self.age = self.age * way // (way - missed) if way > missed else 2 * self.age
        self.quarter = max(self.age // 4, 1)

    def column(self, step):
        return sorted(finite(curve.get(step, INF) for curve in self.scan.curves.values()))

    def way(self, reports):
        reached = len(self.podium[0].by(self.scan.step))
        return max(reached, reports) if reached == len(self.podium[0].curve) else reached

    def best(self, back=0):
        return min(self.own[: len(self.own) - back])

    def earlier_rank(self, back):
        loss = self.own[-1 - back]
        column = finite([*self.column(self.steps[-1 - back]), loss])
        return (sum(other < loss for other in column) + 0.5) / max(len(column), 1) - 0.5


def rank(loss, others):
    return (sum(other < loss for other in others) + 0.5) / (len(others) + 1) - 0.5


def signals(study):
    own, age, peers, podium = study.own, study.age, study.peers, study.podium
    step, best, started = study.scan.step, study.best(), len(own) > 1
    halfway, recent = (study.best(age // 2), study.best(study.quarter)) if started else (best, best)
    older = (own[0] if age < 4 else halfway) - recent if len(own) > 2 else 0
    noise = sum(own[-1 - back] - study.best(back) for back in range(1, min(len(own), 4))) / 4
    noise += abs(own[-4] - 2 * own[-3] + own[-2]) / 4 if len(own) > 3 else 0

    target = podium[0].target if podium else peers[0]
    spread = peers[len(peers) // 2] - peers[0] if peers else 0
    if podium:
        whole_way = max(finite(each.losses)[0] for each in podium) - target
    else:
        whole_way = abs(halfway - target) * started
    whole_way = max(whole_way, spread, 1e-300)
    if len(study.bests) < 3:
        unit = spread + whole_way / 10
    else:
        unit = max(study.bests[len(study.bests) // 4] - target, 0)
        unit += peers[len(peers) // 4] - peers[0] if peers else 0
    unit = (unit + whole_way / 300) / 3
    gain, half_gain = recent - best, halfway - best
    best = min(own[-4:]) if study.last_counts else best
    trifle, gap = unit / 30, best - target
    to_come = gain * min(gain / (max(older - gain, 0) + trifle), 6)
    found = {
        "ended": len(study.bests),
        "completed": min(len(study.finals), 30),
        "peers": len(peers),
        "last_scores_count": study.last_counts,
        "start_to_target": whole_way / unit,
        "peer_spread": spread / unit,
        "age": age,
        "previous_rank": started and study.earlier_rank(1),
        "halfway_rank": started and study.earlier_rank(age // 2),
        "older_gain": older / unit,
        "noise": 2 * noise / unit,
        "rank": rank(own[-1], peers),
        "rank_among_ended": rank(best, study.bests),
        "gap_here": (min(own[-2:]) - target) / unit / 10,
        "gap_in_noise": (min(own[-2:]) - target) / (noise + trifle) / 2,
        "gap_in_gains": started and max(gap, 0) / (half_gain + trifle),
        "gap_as_it_slows": len(own) > 2 and (gap - to_come) / unit,
    }
    if not podium:
        return found
    leader, way, to_gain = podium[0], study.way(age), [each.to_gain(step) for each in podium]
    so_far, progress = leader.by(step), way / len(leader.losses)
    took = next((at for at, loss in enumerate(leader.losses) if loss <= best), len(leader.losses))
    lag = math.log(way / (took + 1))
    return found | {
        "has_leader": 1,
        "progress": min(progress, 2),
        "leader_rank": sum(peer < so_far[-1] for peer in peers) / (len(peers) + 1),
        "leader_gain": (min(so_far[: max(len(so_far) - way // 2, 1)]) - min(so_far)) / unit,
        "leader_to_gain": to_gain[0] / unit,
        "most_to_gain": max(to_gain) / unit,
        "to_gain_spread": (max(to_gain) - min(to_gain)) / unit,
        "leader_peak": leader.peak,
        "overshoot": 3 * sum(finite(f.losses)[-1] - f.best for f in podium) / len(podium) / unit,
        "podium_spread": (podium[-1].target - target) / unit,
        "ragged": any(len(each.losses) != len(leader.losses) for each in podium),
        "previous_gap": started
        and (own[-2] - (leader.by(study.steps[-2]) or leader.losses[:1])[-1]) / unit,
        "gap_here": (min(own[-2:]) - so_far[-1]) / unit / 10,
        "gap_in_noise": (min(own[-2:]) - so_far[-1]) / (noise + leader.noise(step) + trifle) / 2,
        "lag": lag,
        "lag_for_way_left": lag / (0.3 + max(-math.log(progress), 0)),
        "gap_at_its_pace": (gap - gain / study.quarter * max(age / progress - age, 0)) / unit / 3,
        "gap_at_best": (gap - max(to_gain)) / unit,
    }


def promise(model, found):
    units = list(model.biases)
    for name, value in found.items():
        limit = {"age": 300, "start_to_target": 1000}.get(name, 100)
        for unit, weight in enumerate(model.weights[name]):
            units[unit] += weight * math.asinh(max(-limit, min(value, limit)))
    return model.offset + sum(o * max(u, 0) for o, u in zip(model.outputs, units, strict=True))


def pace(rule, scan):
    study = Study(scan)
    own, leader = study.own, study.podium[0] if study.podium else None
    rivals = leader.by(scan.step)[-1:] if leader else study.peers[:1]
    if not finite(rivals):
        return None
    scan.evidence.update(threshold=scan.sign * rivals[0], shortfall=own[-1] - rivals[0])
    if leader:
        scan.evidence["reference"] = list(scan.numbers)[leader.number]
    else:
        scan.evidence.update(peers=len(study.peers), peer_step=study.peer_step)
    if own[-1] == INF:
        return True
    record = min(study.finals, default=-INF)
    if study.podium and study.podium[0].final != study.podium[0].target:
        record = study.podium[0].target
    if own[-1] <= rivals[0] or (min(own) < record and not study.last_counts):
        return False
    shows_its_pace = study.age // 2 < len(own)
    if leader:
        so_far, nothing = leader.by(scan.step), 0.1 * leader.to_gain(scan.step)
        if so_far[0] - min(so_far) < nothing and own[-1] - so_far[-1] < nothing:
            return False
        if len(study.bests) < 3 and shows_its_pace and len(own) == 1:
            return False
        peaked_early = leader.peak <= 0.85 and leader.best < finite(leader.losses)[-1]
        if (len(study.bests) < 3 or peaked_early) and shows_its_pace and len(own) > 1:
            speed = (study.best(study.quarter) - min(own)) / study.quarter
            reports_left = study.age * max(len(leader.losses) / len(so_far) - 1, 1)
            if speed * reports_left > max(min(own) - leader.target, 0):
                return False
    if not shows_its_pace or INF in own[-4:] or study.best(study.age // 2) == INF:
        return None
    exact, needed = promise(rule.model, signals(study)), -3 * math.log2(rule.caution)
    scan.evidence["promise_needed"], margin = needed, exact - needed
    if abs(100 * exact - round(100 * exact)) > 1e-6:  # Else rounding decides its last digit.
        scan.evidence["promise"] = math.floor(100 * exact) / 100
    if abs(margin) < 0.011:
        raise TooCloseError
    return margin < 0
