"""The seven MOT trackers, plainly: full matrices, all pairs, and SciPy's assignment. They share
no code with the package, and take the calibration as given."""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

MOTION = np.eye(8) + np.eye(8, k=4)
OBSERVATION = np.eye(4, 8)


def noise(kind, state):
    """The initial, process and measurement covariances."""
    w, h = np.maximum(state[2:4], 1)
    if kind == "xysr":
        variances = [10] * 4 + [1e4] * 3 + [0], [1] * 4 + [0.01, 0.01, 1e-4, 0], [1, 1, 10, 10]
        return [np.diag(np.array(v, float)) for v in variances]
    p, v = np.array([w, h, w, h]) / 20, np.array([w, h, w, h]) / 160
    deviations = [np.r_[2 * p, 10 * v], np.r_[p, v], p]
    if kind == "xyah":
        p, v = h / 20, h / 160
        deviations = [
            [2 * p, 2 * p, 0.01, 2 * p, 10 * v, 10 * v, 1e-5, 10 * v],
            [p, p, 0.01, p, v, v, 1e-5, v],
            [p, p, 0.1, p],
        ]
    return [np.diag(np.square(d)) for d in deviations]


def measure(kind, box):
    w, h = np.maximum(box[2:] - box[:2], 1)
    size = {"xywh": (w, h), "xyah": (w / h, h), "xysr": (w * h, w / h)}[kind]
    return np.r_[centre(box), size]


def state_box(kind, state):
    a, b = state[2:4]
    if kind == "xysr":
        a, b = max(a, 1), max(b, 1e-6)
    size = (np.sqrt(a * b), np.sqrt(a / b)) if kind == "xysr" else (a, b)
    size = np.maximum((a * max(b, 1), b) if kind == "xyah" else size, 1)
    return np.r_[state[:2] - size / 2, state[:2] + size / 2]


def centre(box):
    return (box[:2] + box[2:]) / 2


def area(box):
    return np.prod(box[2:] - box[:2])


def iou(a, b):
    shared = np.prod(np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0))
    return shared / (area(a) + area(b) - shared)


def size_of(pose):
    return np.nanmax(pose, 0) - np.nanmin(pose, 0)


@dataclass(eq=False)
class Track:
    mean: np.ndarray
    covariance: np.ndarray
    first_frame: int
    rows: list = field(default_factory=list)
    pose: np.ndarray = None
    centre: np.ndarray = None
    last_frame: int = 0
    age: int = 0
    streak: int = 0
    number: int = -1
    average: np.ndarray = None
    gallery: list = field(default_factory=list)
    seen: dict = field(default_factory=dict)  # the observed boxes, by frame
    direction: np.ndarray = None
    missed: tuple = None


def table(function, tracks, rows):
    values = [[function(track, row) for row in rows] for track in tracks]
    return np.reshape(values, (len(tracks), len(rows))).astype(float)


def decisive(values, margin):
    """The cells that top their row and their column by the margin. Others hold minus infinity."""
    found = np.zeros(values.shape, bool)
    for i, j in zip(*np.nonzero(np.isfinite(values)), strict=True):
        rivals = np.r_[np.delete(values[i], j), np.delete(values[:, j], i), -np.inf]
        found[i, j] = values[i, j] > rivals.max() and values[i, j] - rivals.max() >= margin
    return found


class SORT:
    streaks, shares_nodes = True, False

    def __init__(self, params, record):
        self.p, self.kind, self.body = params, record["kalman"], record["body_size"]
        self.method, self.normalizer = record["similarity"], record["score_normalizer"] or 1
        self.looks, self.calibration = record["appearance"], record["calibration"]

    def box(self, pose):
        size, middle = size_of(pose), (np.nanmax(pose, 0) + np.nanmin(pose, 0)) / 2
        if size.max() < 1:
            size = np.full(2, self.body)
        else:
            size = np.maximum(size + 2 * self.p.box_padding * size.max(), self.body / 4)
        return np.r_[middle - size / 2, middle + size / 2]

    def similarity(self, track, row, as_seen=False):
        pose, box = self.points[row], self.box(self.points[row])
        predicted = self.box(track.pose) if as_seen else state_box(self.kind, track.mean)
        if self.method == "centroid":
            squared = np.sum((centre(predicted) - centre(box)) ** 2)
            return np.exp(-squared / (2 * (self.body / 2) ** 2))
        both = ~np.isnan(track.pose + pose).any(1)
        a, b = (track.pose + (0 if as_seen else track.mean[:2] - track.centre))[both], pose[both]
        size = size_of(track.pose)
        if self.method == "iou":
            has_extent = both.any() and min(size_of(a).max(), size_of(b).max()) >= 1
            has_extent &= self.shares_nodes
            has_point = both.any() and min(size.max(), size_of(pose).max()) < 1
            shared = iou(self.box(a), self.box(b)) if has_extent or has_point else 0
            return max(iou(predicted, box), shared)
        if size.min() < 1:
            size = np.maximum(size, self.body if size.max() < 1 else self.body / 4)
        scale = max(size.prod() * area(predicted) / area(self.box(track.pose)), 1)
        terms = np.exp(-((a - b) ** 2).sum(1) / (8 * self.p.oks_stddev**2 * scale))
        return terms.mean() if both.any() else 0

    def cosine(self, track, row):
        is_known = track.gallery and row in self.vectors
        return track.average @ self.vectors[row] if is_known else np.nan

    def frozen(self):
        return []

    def predict(self, track):
        track.mean[6:][track.mean[2:4] + track.mean[6:] <= 0] = 0
        process = noise(self.kind, track.mean)[1]
        track.mean = MOTION @ track.mean
        track.covariance = MOTION @ track.covariance @ MOTION.T + process

    def spread(self, track, doubt=1):
        error = doubt * noise(self.kind, track.mean)[2]
        return OBSERVATION @ track.covariance @ OBSERVATION.T + error

    def absorb(self, track, box, score):
        spread = self.spread(track, (1 - min(score, 0.99)) ** 2 if self.p.nsa else 1)
        gain = track.covariance @ OBSERVATION.T @ np.linalg.inv(spread)
        track.mean = track.mean + gain @ (measure(self.kind, box) - track.mean[:4])
        track.covariance = track.covariance - gain @ spread @ gain.T

    def update(self, track, row):
        self.absorb(track, self.box(self.points[row]), self.scores[row])

    def free(self, tracks, rows):
        taken = self.matched.values()
        return [t for t in tracks if t not in self.matched], [r for r in rows if r not in taken]

    def accept(self, tracks, rows, cost, allowed, as_seen=False):
        for i, j in zip(*linear_sum_assignment(cost), strict=True):
            if allowed[i, j]:
                self.matched[tracks[i]] = rows[j]
                self.similarities[rows[j]] = self.similarity(tracks[i], rows[j], as_seen)

    def capped(self, tracks, rows, cost, cap):
        self.accept(tracks, rows, np.where(cost <= cap, cost, cap + 1e-5), cost <= cap)

    def stage(self, tracks, rows, least, fuse=False):
        tracks, rows = self.free(tracks, rows)
        cost = 1 - table(self.similarity, tracks, rows) * (self.scores[rows] if fuse else 1)
        self.capped(tracks, rows, cost, 1 - least)

    def associate(self, tracks, high, low):
        """Fill in `matched`. Returns the rows that may start tracks."""
        self.stage(tracks, sorted(high + low), self.p.min_match_similarity)
        return sorted(high + low)

    def prune(self, tracks, starting):
        return tracks, starting

    def is_clear(self, track, row, tracks, rows):
        box, pose = self.box(self.points[row]), self.points[row]
        others = [t for t in tracks if t is not track]
        boxes = [self.box(self.points[r]) for r in rows if r != row]
        about = [t for t in others if t.number >= 0 and (t.age <= 5 or t in self.matched)]
        boxes += [state_box(self.kind, t.mean) for t in about]
        rivals = [self.cosine(t, row) for t in others if self.similarity(t, row) > 0]
        leads = self.cosine(track, row) - np.array(rivals)
        return (
            self.scores[row] >= self.p.track_high_threshold
            and np.isnan(pose[:, 0]).mean() <= 0.5
            and all(iou(box, other) < 0.1 for other in boxes)
            and not (len(track.gallery) >= 3 and (leads < self.looks["margin"]).any())
        )

    def remember(self, track, row):
        p, vector = self.p, self.vectors[row]
        trust = (self.scores[row] - p.track_high_threshold) / (1 - p.track_high_threshold)
        keep = p.ema_alpha + (1 - p.ema_alpha) * (1 - trust) * p.adaptive_ema
        average = keep * track.average + (1 - keep) * vector if track.gallery else vector
        track.average, track.gallery = average / np.linalg.norm(average), [*track.gallery, vector]

    def run(self, detections):
        """Track ids and tracking scores, with one step a frame number."""
        p, self.points = self.p, detections.points
        self.scores = np.minimum(detections.scores / self.normalizer, 1)
        vectors = enumerate(detections.vectors if self.looks["enabled"] else ())
        self.vectors = {row: v for row, v in vectors if not np.isnan(v).any()}
        self.similarities, tracks, confirmed = np.ones(len(detections)), [], []
        for self.frame in range(detections.frames[-1] + 1):
            patient = [t for t in tracks if t.number >= 0 or self.streaks or not t.age]
            tracks = [t for t in patient if t.age <= p.track_buffer]
            for t in tracks:
                if t.age:
                    t.mean[self.frozen()], t.streak = 0, 0
                self.predict(t)
                t.age, t.missed = t.age + 1, t.missed if t.age else (t.mean.copy(), t.covariance)
            rows = np.flatnonzero(detections.frame_idx == self.frame)
            rows = [r for r in rows if not np.isnan(self.points[r]).all()]
            high = [r for r in rows if self.scores[r] > p.track_high_threshold]
            low = [r for r in rows if r not in high and self.scores[r] > p.track_low_threshold]
            self.matched = {}
            starting = self.free([], self.associate(tracks, high, low))[1]
            starting = [r for r in starting if self.scores[r] >= p.new_track_threshold]
            pairs = [(t, row) for t, row in self.matched.items() if row in self.vectors]
            clear = {row for t, row in pairs if self.is_clear(t, row, tracks, rows)}
            tracks, starting = self.prune(tracks, starting)

            for t, row in self.matched.items():
                self.update(t, row)
                t.streak += 1
            for row in starting:
                mean = np.r_[measure(self.kind, self.box(self.points[row])), np.zeros(4)]
                tracks.append(Track(mean, noise(self.kind, mean)[0], self.frame))
                self.matched[tracks[-1]] = row
            for t in (t for t in tracks if t in self.matched):
                t.rows.append(row := self.matched[t])
                t.pose, t.centre = self.points[row], t.mean[:2].copy()
                t.age, t.last_frame = 0, self.frame
                if row in clear or (row in self.vectors and not t.gallery):
                    self.remember(t, row)
                if t.number < 0 and (t.streak if self.streaks else len(t.rows)) >= p.min_hits:
                    t.number = len(confirmed)
                    confirmed.append(t)
        ids = np.full(len(detections), -1)
        for t in confirmed:
            ids[t.rows] = t.number
        return ids, np.where(ids < 0, 0, self.similarities)


class DeepSORT(SORT):
    streaks = False

    def motion(self, track, row):
        error = centre(self.box(self.points[row])) - track.mean[:2]
        return error @ np.linalg.inv(self.spread(track)[:2, :2]) @ error

    def by_looks(self, tracks, rows):
        def cost(track, row):
            gallery = np.array(track.gallery[-self.p.gallery_budget :])
            best = (gallery @ self.vectors[row]).max() if row in self.vectors else 0
            return 1 - best if self.motion(track, row) <= 5.9915 else 1e5

        for age in range(1, self.p.track_buffer + 1):
            free = self.free([t for t in tracks if t.age == age], rows)
            self.capped(*free, table(cost, *free), 1 - self.looks["gallery_cos_gate"])

    def associate(self, tracks, high, low):
        rows = sorted(high + low)
        if known := [t for t in tracks if t.number >= 0 and t.gallery]:
            self.by_looks(known, rows)
        late = [t for t in tracks if t.age <= (1 if t in known else max(self.p.track_buffer, 1))]
        self.stage(late, rows, self.p.min_match_similarity)
        return rows


class StrongSORT(DeepSORT):
    def by_looks(self, tracks, rows):
        motion, share = table(self.motion, tracks, rows), self.p.mc_lambda
        looks = np.where(motion > 5.9915, 1e5, 1 - np.nan_to_num(table(self.cosine, tracks, rows)))
        cap = 1 - self.looks["ema_cos_gate"] + 0.05 * (share < 1)
        self.capped(tracks, rows, share * looks + (1 - share) * motion, cap)


class ByteTrack(SORT):
    streaks, shares_nodes = False, True

    def frozen(self):
        return [6 if self.kind == "xysr" else 7]

    def high_stage(self, tracks, rows, least):
        self.stage(tracks, rows, least, self.p.fuse_score)

    def associate(self, tracks, high, low):
        p, numbered = self.p, [t for t in tracks if t.number >= 0]
        self.high_stage(numbered, high, p.min_match_similarity)
        self.stage([t for t in numbered if t.age == 1], low, p.low_stage_min_similarity)
        self.high_stage([t for t in tracks if t.number < 0], high, p.unconfirmed_min_similarity)
        return high

    def prune(self, tracks, starting):
        ended, dropped = set(), set()
        waiting = [t for t in tracks if t.number >= 0 and t.age <= self.p.track_buffer]
        for lost in (t for t in waiting if t not in self.matched):
            for rival, row in [*self.matched.items(), *((None, row) for row in starting)]:
                overlap = iou(state_box(self.kind, lost.mean), self.box(self.points[row]))
                if self.method == "oks":
                    overlap = self.similarity(lost, row)
                if overlap > self.p.duplicate_similarity:
                    history = lost.last_frame - lost.first_frame
                    if rival and self.frame - rival.first_frame > history:
                        ended.add(lost)
                    else:
                        ended.add(rival)
                        dropped.add(row)
        return [t for t in tracks if t not in ended], [r for r in starting if r not in dropped]


class BoTSORT(ByteTrack):
    def frozen(self):
        return [6, 7]

    def high_stage(self, tracks, rows, least):
        tracks, rows = self.free(tracks, rows)
        similar, cosines = table(self.similarity, tracks, rows), table(self.cosine, tracks, rows)
        cost = 1 - similar * (self.scores[rows] if self.p.fuse_score else 1)
        used = (cosines >= (self.looks["ema_cos_gate"] or 0)) & (
            similar >= self.p.proximity_threshold
        )
        if self.p.preset != "paper":
            used = decisive(np.where(used, cosines, -np.inf), self.looks["margin"])
        cost = np.where(used, np.minimum(cost, (1 - cosines) / 2) + 1e-3 * cost, cost)
        self.capped(tracks, rows, cost, 1 - least)


class OCSORT(SORT):
    def heading(self, track, row):
        if not track.seen:
            return None
        recent = [frame for frame in track.seen if frame >= self.frame - self.p.delta_t]
        origin = track.seen[min(recent, default=max(track.seen))]
        step = centre(self.box(self.points[row])) - centre(origin)
        return step / np.linalg.norm(step) if step.any() else None

    def momentum(self, track, row):
        heading = self.heading(track, row)
        if heading is None or track.direction is None:
            return 0
        angle = np.arccos(np.clip(heading @ track.direction, -1, 1))
        return self.p.inertia * self.scores[row] * (np.pi / 2 - angle) / np.pi

    def first_stage(self, tracks, rows, similar):
        """What is admissible, and what each pair is worth."""
        return similar >= self.p.min_match_similarity, similar

    def associate(self, tracks, high, low):
        allowed, worth = self.first_stage(tracks, high, table(self.similarity, tracks, high))
        is_contested = (allowed.sum(0) > 1).any() or (allowed.sum(1) > 1).any()
        worth = worth + table(self.momentum, tracks, high) if is_contested else 1.0 * allowed
        self.accept(tracks, high, -worth, allowed)
        for rows, as_seen in ((low if self.p.use_byte else [], False), (high, True)):
            left, rows = self.free([t for t in tracks if t.seen or not as_seen], rows)
            similar = table(lambda t, row, s=as_seen: self.similarity(t, row, s), left, rows)
            self.accept(left, rows, -similar, similar >= self.p.min_match_similarity, as_seen)
        return high

    def update(self, track, row):
        box = self.box(self.points[row])
        if track.seen and track.age > 1:
            track.mean, track.covariance = track.missed
            for step, virtual in enumerate(
                np.linspace(self.box(track.pose), box, track.age + 1)[1:]
            ):
                if step:
                    self.predict(track)
                self.absorb(track, virtual, self.scores[row])
        track.direction, track.seen[self.frame] = self.heading(track, row), box
        super().update(track, row)


class DeepOCSORT(OCSORT):
    def frozen(self):
        return [6, 7] if self.kind == "xywh" else []

    def first_stage(self, tracks, rows, similar):
        p, cosines = self.p, table(self.cosine, tracks, rows)
        allowed, evidence = similar >= p.min_match_similarity, cosines
        if p.rescue and self.looks["enabled"]:
            rivals = (similar >= p.rescue_min_similarity) & ~np.isnan(cosines)
            tops = decisive(np.where(rivals, cosines, -np.inf), self.looks["margin"])
            allowed |= tops & (cosines >= self.looks["ema_cos_gate"])
        if self.looks["association_term"] == "standardized":
            own, other = self.calibration["mu_pos"], self.calibration["mu_neg"]
            evidence = np.clip(2 * (cosines - other) / (own - other) - 1, 0, 1)
        evidence, weight = np.nan_to_num(evidence) * (similar > 0), p.w_assoc_emb
        for axis in (0, 1) if min(similar.shape) > 1 and not p.aw_off else ():
            leads = np.diff(np.sort(evidence, axis).take([-2, -1], axis), axis=axis)
            weight = weight + np.minimum(leads, p.aw_param) / 2
        is_alone = allowed & (allowed.sum(0) == 1) & (allowed.sum(1) == 1)[:, None]
        return allowed, similar + np.maximum(weight * evidence, np.where(is_alone, 0, -np.inf))


TRACKERS = {
    kind.__name__.lower(): kind
    for kind in (SORT, DeepSORT, StrongSORT, ByteTrack, BoTSORT, OCSORT, DeepOCSORT)
}
