"""Calibrating on re-identification vectors."""

import numpy as np
import pytest
from support import track

from earmark.simulation.scene import Scenario, simulate
from earmark.tracking.anchors import survey
from earmark.tracking.appearance.gates import Memory
from earmark.tracking.appearance.score import link_score
from earmark.tracking.calibration import calibrate

LOOKERS = ("deepsort", "strongsort", "botsort", "deepocsort")


def scene(**changes):
    return simulate(Scenario(**{"frames": 150, "vector_length": 16, "misses": 0.02} | changes), 1)


def plain_score(gallery, query):
    return np.sort(query @ gallery.T)[:, -5:].mean()


@pytest.mark.parametrize("size", [1, 4, 5, 30])
def test_the_link_score_is_the_mean_of_the_five_best(size):
    vectors = scene().detections.unit_vectors
    expected = plain_score(vectors[:size], vectors[40:47])
    assert link_score(vectors, np.arange(size), np.arange(40, 47)) == pytest.approx(
        expected, abs=1e-6
    )


def plain_trials(d, gap, size):
    """Each trial's query, and the known vectors of the right anchor and then of its competitors."""
    anchors = np.where(d.has_vector, survey(d, d.frames).anchors, -1)
    chains = [np.flatnonzero(anchors == anchor) for anchor in np.unique(anchors[anchors >= 0])]
    for chain in chains:
        for place, row in enumerate(chain):
            known = [c[d.frame_idx[c] <= d.frame_idx[row] - gap] for c in chains if c is not chain]
            if len(own := chain[d.frame_idx[chain] <= d.frame_idx[row] - gap]):
                since = d.frame_idx[own[-size:][0]]
                if rivals := [c for c in known if (d.frame_idx[c] >= since).any()]:
                    yield (
                        d.vectors[chain[place : place + 10]],
                        [d.vectors[c] for c in (own, *rivals)],
                    )


def average(vectors, keep):
    mean = vectors[0]
    for vector in vectors[1:]:
        mean = keep * mean + (1 - keep) * vector
        mean = mean / np.linalg.norm(mean)
    return mean


def test_the_gates_equal_a_plain_computation():
    d = scene(frames=90, vector_noise=1.0, missing_vectors=0.2).detections
    gates = calibrate(d, memory=Memory(8, 0.7, 5)).gates
    near = list(plain_trials(d, 1, 8))
    means = [np.array([average(known, 0.7) @ query[0] for known in pasts]) for query, pasts in near]
    leads, wrong = np.array([m[0] - m[1:].max() for m in means]), np.hstack([m[1:] for m in means])
    bests = [(known[-8:] @ query[0]).max() for query, pasts in near for known in pasts[1:]]
    far = [(query, known[-30:]) for query, pasts in plain_trials(d, 5, 30) for known in pasts[1:]]
    expected = {
        "n_trials": len(near),
        "assoc_rank1": np.mean(leads > 0),
        "m_assoc": max(np.quantile(leads, 0.1), 0.02),
        "ema_cos_gate": np.quantile(wrong, 0.95),
        "gallery_cos_gate": np.quantile(bests, 0.95),
        "mu_pos": np.median([m[0] for m in means]),
        "mu_neg": np.median(wrong),
        "link_thresh_by_len": tuple(
            np.quantile([plain_score(known, query[:n]) for query, known in far], 0.99)
            for n in range(1, 11)
        ),
    }
    for name, value in expected.items():
        assert getattr(gates, name) == pytest.approx(value, abs=1e-5), name


@pytest.mark.parametrize("tracker", LOOKERS)
@pytest.mark.parametrize(
    ("changes", "status", "reason"),
    [
        ({"vector_noise": 30}, "ok", "pick the right animal in"),
        ({"animals": 1}, "insufficient", "too few"),
    ],
)
def test_useless_vectors_are_set_aside_with_the_reason(caplog, tracker, changes, status, reason):
    d = scene(**changes).detections
    result = track(d, tracker=tracker, link_tracklets=True)
    looks, calibration = result.record["appearance"], result.record["calibration"]
    assert (looks["enabled"], calibration["appearance_for_linking"]) == (False, False)
    assert calibration["status"] == status
    assert reason in looks["reason"]
    assert "appearance is disabled" in caplog.text
    shuffled = d.replace(vectors=np.random.default_rng(0).permutation(d.vectors))
    assert track(shuffled, tracker=tracker, link_tracklets=True).ids.tolist() == result.ids.tolist()


def test_a_given_threshold_turns_appearance_on_regardless():
    d = scene(frames=8).detections
    looks = track(d, tracker="deepocsort", appearance_threshold=0.6).record["appearance"]
    assert (looks["enabled"], looks["ema_cos_gate"], looks["margin"]) == (True, 0.6, 0)
    assert looks["association_term"] == "raw_cosine"


def test_vectors_that_tell_only_two_classes_apart_are_reported(caplog):
    s = scene()
    noise = np.random.default_rng(0).normal(0, 0.05, s.detections.vectors.shape)
    by_sex = s.detections.replace(vectors=np.eye(16)[s.identities % 2] + noise)
    assert track(s.detections, tracker="botsort").record["appearance"]["enabled"]
    assert "class/sex" not in caplog.text
    assert not track(by_sex, tracker="botsort").record["appearance"]["enabled"]
    assert "class/sex" in caplog.text


def test_unusable_vectors_count_as_missing(caplog):
    d = scene().detections
    broken, missing = d.vectors.copy(), d.vectors.copy()
    broken[::7], broken[1::7, 3], missing[::7], missing[1::7] = 0, np.inf, np.nan, np.nan
    a, b = (track(d.replace(vectors=v), tracker="deepsort") for v in (broken, missing))
    assert (a.ids.tolist(), a.record) == (b.ids.tolist(), b.record)
    assert caplog.text.count("are not used") == 1


def test_vectors_that_nothing_reads_are_not_calibrated():
    assert track(scene().detections).record["calibration"]["status"] == "skipped"
