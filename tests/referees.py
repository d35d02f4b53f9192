"""What the scores are checked against: TrackEval, and the identity block written plainly."""

from collections import Counter, defaultdict
from itertools import groupby, pairwise

import numpy as np
from scipy.optimize import linear_sum_assignment
from trackeval.metrics import CLEAR, HOTA, Identity

SCALARS = "MOTA MOTP MODA IDSW Frag MT PT ML CLR_TP CLR_FN CLR_FP IDF1 IDP IDR IDTP IDFP IDFN"
CURVES = "HOTA DetA AssA LocA DetRe DetPr AssRe AssPr OWTA"
OUR_CURVES = "hota det_a ass_a loc_a det_re det_pr ass_re ass_pr owta"


def trackeval_data(frames, threshold=0.5):
    """One sequence, from each frame's (true ids, found ids, similarities). -1 is don't-care."""
    scored = []
    for animals, tracks, s in frames:
        passing = np.where(s < threshold - 2**-52, 0, s)
        cared, kept = animals >= 0, np.ones(len(tracks), bool)
        for i, j in zip(*linear_sum_assignment(-passing), strict=True):
            kept[j] = cared[i] or passing[i, j] == 0
        scored.append((animals[cared], tracks[kept], s[cared][:, kept]))
    data = {"num_timesteps": len(scored), "similarity_scores": [frame[2] for frame in scored]}
    for side, name in enumerate(("gt", "tracker")):
        every = np.concatenate([frame[side] for frame in scored])
        data[f"{name}_ids"] = [np.searchsorted(np.unique(every), frame[side]) for frame in scored]
        data[f"num_{name}_ids"], data[f"num_{name}_dets"] = len(np.unique(every)), len(every)
    return data


def assert_equals_trackeval(block, data, threshold=0.5):
    """`data` holds TrackEval's input for each video."""
    settings, theirs = {"THRESHOLD": threshold, "PRINT_CONFIG": False}, {}
    for metric in (CLEAR(dict(settings)), Identity(dict(settings)), HOTA()):
        theirs |= metric.combine_sequences(dict(enumerate(map(metric.eval_sequence, data))))
    expected = {name.lower(): theirs[name] for name in SCALARS.split()}
    for ours, name in zip(OUR_CURVES.split(), CURVES.split(), strict=True):
        expected[ours] = theirs[name].mean()
        if f"{ours}_alpha" in block:
            expected[f"{ours}_alpha"] = theirs[name]
    expected |= {"hota_0": theirs["HOTA(0)"], "loc_a_0": theirs["LocA(0)"]}
    assert len(expected) == 32
    for name, value in expected.items():
        np.testing.assert_allclose(block[name], value, rtol=0, atol=1e-9, err_msg=name)


def plain_identity_block(videos, threshold, by_distance=False, global_identity=False):
    """From each video's frames, whose matrices hold similarities or else distances."""
    timelines, n_found = defaultdict(list), 0
    for video, frames in enumerate(videos):
        scope = 0 if global_identity else video
        for animals, tracks, values in frames:
            if by_distance:
                pairs = zip(*linear_sum_assignment(values.T)[::-1], strict=True)
                partners = {i: j for i, j in pairs if values[i, j] <= threshold}
            else:
                pairs = zip(*linear_sum_assignment(-values), strict=True)
                partners = {i: j for i, j in pairs if values[i, j] >= threshold}
            n_found += len(tracks) - sum(animals[i] < 0 for i in partners)
            for i in np.flatnonzero(animals >= 0):
                track = (scope, tracks[partners[i]]) if i in partners else None
                timelines[scope, animals[i]].append(track)

    matched = [list(filter(None, line)) for line in timelines.values()]
    every = list({track for line in matched for track in line})
    counts = np.reshape(
        [[Counter(m)[t] for t in every] for m in matched], (len(matched), len(every))
    )
    runs = [sum(is_matched for is_matched, _ in groupby(t, bool)) for t in timelines.values()]
    coverage = np.array([len(m) / len(t) for m, t in zip(matched, timelines.values(), strict=True)])
    block = {
        "id_switches": sum(a != b for line in matched for a, b in pairwise(line)),
        "fragmentations": sum(max(count - 1, 0) for count in runs),
        "mostly_tracked": (coverage >= 0.8).sum(),
        "mostly_lost": (coverage < 0.2).sum(),
        "n_matched": counts.sum(),
    }
    if every:
        tp = counts[linear_sum_assignment(counts, maximize=True)].sum()
        block["idf1"] = 2 * tp / (n_found + sum(map(len, timelines.values())))
        block["idp"], block["idf1_matched"] = tp / n_found, tp / counts.sum()
        block["mean_track_purity"] = counts.max(axis=0).sum() / counts.sum()
        block["mean_gt_coverage"] = coverage.mean()
    return block
