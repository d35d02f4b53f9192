"""A plain ByteTrack: full matrices, all pairs, and SciPy's assignment. It shares no code with
the package, and takes the calibration as given."""

from dataclasses import dataclass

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
    rows: list
    pose: np.ndarray = None
    centre: np.ndarray = None
    last_frame: int = 0
    age: int = 0
    number: int = -1


class ByteTrack:
    def __init__(self, params, record):
        self.p, self.kind, self.body = params, record["kalman"], record["body_size"]
        self.method, self.normalizer = record["similarity"], record["score_normalizer"] or 1

    def box(self, pose):
        size, middle = size_of(pose), (np.nanmax(pose, 0) + np.nanmin(pose, 0)) / 2
        if size.max() < 1:
            size = np.full(2, self.body)
        else:
            size = np.maximum(size + 2 * self.p.box_padding * size.max(), self.body / 4)
        return np.r_[middle - size / 2, middle + size / 2]

    def similarity(self, track, pose):
        predicted, box = state_box(self.kind, track.mean), self.box(pose)
        if self.method == "centroid":
            squared = np.sum((centre(predicted) - centre(box)) ** 2)
            return np.exp(-squared / (2 * (self.body / 2) ** 2))
        both = ~np.isnan(track.pose + pose).any(1)
        a, b = (track.pose + track.mean[:2] - track.centre)[both], pose[both]
        size = size_of(track.pose)
        if self.method == "iou":
            has_extent = both.any() and min(size_of(a).max(), size_of(b).max()) >= 1
            has_point = both.any() and min(size.max(), size_of(pose).max()) < 1
            shared = iou(self.box(a), self.box(b)) if has_extent or has_point else 0
            return max(iou(predicted, box), shared)
        if size.min() < 1:
            size = np.maximum(size, self.body if size.max() < 1 else self.body / 4)
        scale = max(size.prod() * area(predicted) / area(self.box(track.pose)), 1)
        terms = np.exp(-((a - b) ** 2).sum(1) / (8 * self.p.oks_stddev**2 * scale))
        return terms.mean() if both.any() else 0

    def predict(self, track):
        if track.age:
            track.mean[6 if self.kind == "xysr" else 7] = 0
        track.mean[6:][track.mean[2:4] + track.mean[6:] <= 0] = 0
        process = noise(self.kind, track.mean)[1]
        track.mean = MOTION @ track.mean
        track.covariance = MOTION @ track.covariance @ MOTION.T + process
        track.age += 1

    def update(self, track, pose):
        spread = OBSERVATION @ track.covariance @ OBSERVATION.T + noise(self.kind, track.mean)[2]
        gain = track.covariance @ OBSERVATION.T @ np.linalg.inv(spread)
        track.mean = track.mean + gain @ (measure(self.kind, self.box(pose)) - track.mean[:4])
        track.covariance = track.covariance - gain @ spread @ gain.T

    def stage(self, tracks, rows, least, fuse):
        tracks = [t for t in tracks if t not in self.matched]
        rows = [r for r in rows if r not in self.matched.values()]
        similar = [[self.similarity(t, self.points[r]) for r in rows] for t in tracks]
        similar = np.reshape(similar, (len(tracks), len(rows)))
        cost, cap = 1 - similar * (self.scores[rows] if fuse else 1), 1 - least
        for i, j in zip(
            *linear_sum_assignment(np.where(cost > cap, cap + 1e-5, cost)), strict=True
        ):
            if cost[i, j] <= cap:
                self.matched[tracks[i]], self.similarities[rows[j]] = rows[j], similar[i, j]

    def duplicates(self, tracks, starting, frame):
        """The tracks to remove, and the rows to leave untracked."""
        ended, dropped = set(), set()
        waiting = [t for t in tracks if t.number >= 0 and t.age <= self.p.track_buffer]
        for lost in (t for t in waiting if t not in self.matched):
            for rival, row in [*self.matched.items(), *((None, row) for row in starting)]:
                overlap = iou(state_box(self.kind, lost.mean), self.box(self.points[row]))
                if self.method == "oks":
                    overlap = self.similarity(lost, self.points[row])
                if overlap > self.p.duplicate_similarity:
                    if rival and frame - rival.first_frame > lost.last_frame - lost.first_frame:
                        ended.add(lost)
                    else:
                        ended.add(rival)
                        dropped.add(row)
        return ended, dropped

    def run(self, detections):
        """Track ids and tracking scores, with one step a frame number."""
        p, self.points = self.p, detections.points
        self.scores = np.minimum(detections.scores / self.normalizer, 1)
        self.similarities, tracks, confirmed = np.ones(len(detections)), [], []
        for frame in range(detections.frames[-1] + 1):
            tracks = [t for t in tracks if t.age <= (p.track_buffer if t.number >= 0 else 0)]
            for t in tracks:
                self.predict(t)
            rows = np.flatnonzero(detections.frame_idx == frame)
            rows = [r for r in rows if not np.isnan(self.points[r]).all()]
            high = [r for r in rows if self.scores[r] > p.track_high_threshold]
            low = [r for r in rows if r not in high and self.scores[r] > p.track_low_threshold]
            self.matched, numbered = {}, [t for t in tracks if t.number >= 0]
            self.stage(numbered, high, p.min_match_similarity, p.fuse_score)
            self.stage([t for t in numbered if t.age == 1], low, p.low_stage_min_similarity, False)
            tentative = [t for t in tracks if t.number < 0]
            self.stage(tentative, high, p.unconfirmed_min_similarity, p.fuse_score)

            starting = [r for r in high if r not in self.matched.values()]
            starting = [r for r in starting if self.scores[r] >= p.new_track_threshold]
            ended, dropped = self.duplicates(tracks, starting, frame)
            tracks = [t for t in tracks if t not in ended]
            for t, row in self.matched.items():
                self.update(t, self.points[row])
            for row in (r for r in starting if r not in dropped):
                mean = np.r_[measure(self.kind, self.box(self.points[row])), np.zeros(4)]
                tracks.append(Track(mean, noise(self.kind, mean)[0], frame, []))
                self.matched[tracks[-1]] = row
            for t in (t for t in tracks if t in self.matched):
                t.rows.append(self.matched[t])
                t.pose, t.centre = self.points[self.matched[t]], t.mean[:2].copy()
                t.age, t.last_frame = 0, frame
                if t.number < 0 and len(t.rows) >= p.min_hits:
                    t.number = len(confirmed)
                    confirmed.append(t)
        ids = np.full(len(detections), -1)
        for t in confirmed:
            ids[t.rows] = t.number
        return ids, np.where(ids < 0, 0, self.similarities)
