"""The classic tracker as plainly as it can be written, with dense matrices and SciPy.

It has no rule for ties or undefined scores, so it is a referee only where there are none.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment


def pixels(masks, row):
    runs = masks.runs[slice(*masks.spans[row])]
    drawn = np.repeat(np.arange(len(runs)) % 2 == 1, runs)
    return np.pad(drawn, (0, masks.shapes[row].prod() - len(drawn)))


def box(pose):
    return np.array([np.nanmin(pose, axis=0), np.nanmax(pose, axis=0)])


def oks(old, new, stddev):
    area = np.prod(np.ptp(box(new), axis=0))
    terms = np.exp(-np.sum((old - new) ** 2, axis=1) / (8 * stddev**2 * area))
    return np.nansum(terms) / np.isfinite(new[:, 0]).sum()


def iou(a, b):
    shared = np.prod(np.maximum(np.minimum(a[1], b[1]) - np.maximum(a[0], b[0]) + 1, 0))
    return shared / (np.prod(a[1] - a[0] + 1) + np.prod(b[1] - b[0] + 1) - shared)


def cosine(a, b):
    return np.vdot(a, b) / np.linalg.norm(a) / np.linalg.norm(b)


def greedy(costs):
    pairs = {}
    for row, column in zip(*np.unravel_index(np.argsort(costs, None), costs.shape), strict=True):
        if row not in pairs and column not in pairs.values():
            pairs[row] = column
    return list(pairs), list(pairs.values())


def classic(d, c):
    """Ids and scores for the detections `d`, under a config `c` that leaves nothing unset."""
    feature = {
        "keypoints": lambda row: d.points[row],
        "centroids": lambda row: np.nanmedian(d.points[row], axis=0),
        "bboxes": lambda row: box(d.points[row]),
        "masks": lambda row: pixels(d.masks, row),
        "embeddings": lambda row: d.vectors[row].astype(float),
    }[c.features]
    compare = {
        "oks": lambda old, new: oks(old, new, c.oks_stddev),
        "iou": iou,
        "mask_iou": lambda a, b: (a & b).sum() / (a | b).sum(),
        "euclidean_dist": lambda a, b: -np.linalg.norm(a - b),
        "cosine_sim": cosine,
    }[c.scoring_method]
    reduce = {
        "mean": np.mean,
        "max": np.max,
        "robust_quantile": lambda values: np.quantile(values, c.robust_best_instance),
    }[c.scoring_reduction]
    features = [feature(row) for row in range(len(d))]

    def score(row, entries):
        value = reduce([compare(features[entry], features[row]) for entry in entries])
        if not c.appearance_weight:
            return value
        value = np.exp(value / c.euclidean_scale) if c.euclidean_scale else value
        looks = reduce([cosine(d.vectors[entry], d.vectors[row]) for entry in entries])
        return (1 - c.appearance_weight) * value + c.appearance_weight * looks

    ids, scores, tracks = np.full(len(d), -1), np.ones(len(d)), []
    for frame in d.frames:
        rows = np.flatnonzero(d.frame_idx == frame)
        oldest = frame - c.window_size if c.candidates_method == "fixed_window" else 0
        queues = [
            [r for r in track[-c.window_size :] if d.frame_idx[r] >= oldest] for track in tracks
        ]
        live = [number for number, queue in enumerate(queues) if queue]
        matrix = np.array([[score(row, queues[number]) for number in live] for row in rows])
        solve = greedy if c.track_matching_method == "greedy" else linear_sum_assignment
        for i, j in zip(*solve(-matrix.reshape(len(rows), len(live))), strict=True):
            ids[rows[i]], scores[rows[i]] = live[j], matrix[i, j]
            tracks[live[j]].append(rows[i])
        for row in rows[ids[rows] < 0]:
            ids[row] = len(tracks)
            tracks.append([row])
    return ids, scores
