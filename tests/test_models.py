"""Each kind of model, on a video that it was not trained on, against the simulator's truth."""

import sys

import numpy as np
import pytest
import sleap_io as sio
import torch
import untrained
from films import BOTTOM_UP, CROP_MASKS, EMBEDDING, MASKS, UNFITTED, errors, film, run
from scipy.optimize import linear_sum_assignment, minimize
from support import BYTETRACK, contents, links, load, poses

from earmark.demo.run import MODELS
from earmark.inference.anchors import anchors
from earmark.inference.models.bottomup import spanning_tree
from earmark.inference.pairing import best_pairs

CENTROID, CROPS = MODELS / "centroid", MODELS / "centered_instance"


@pytest.fixture(autouse=True)
def scene(here):
    return film(shades=40.0)


def test_bottom_up_joins_each_animals_nodes(scene):
    run([BOTTOM_UP])
    assert len(poses("out.slp")) == 24
    assert errors(poses("out.slp"), scene.truth).max() < 2


@pytest.mark.parametrize(("flags", "count"), [("-n 2", 16), ("--min_line_scores 9", 0)])
def test_bottom_up_options(flags, count):
    assert f"{count} detections on 8 frames" in run([BOTTOM_UP], *flags.split())


def test_min_instance_peaks_above_one_is_a_count():
    assert "24 detections" in run([BOTTOM_UP], "--min_instance_peaks", 2)
    assert "0 detections" in run([BOTTOM_UP], "--min_instance_peaks", 6)


def test_only_a_tree_of_the_edges_joins_nodes():
    edges = [(1, 2), (0, 1), (0, 2), (2, 3), (5, 4)]
    assert spanning_tree(edges) == [(1, 0, 1), (2, 0, 2), (3, 2, 3)]


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (1, 1), (4, 4), (3, 6), (6, 3)])
def test_pairs_are_scipys(shape):
    for scores in np.random.default_rng(0).normal(size=(20, *shape)):
        np.testing.assert_array_equal(best_pairs(scores), linear_sum_assignment(-scores))


def test_a_single_instance_scores_the_sum_of_its_nodes():
    scene = film(animals=1, room=4.0, shades=0.0)
    run([untrained.recast(BOTTOM_UP, "single_instance", ("MultiInstance", "SingleInstance"))])
    found = poses("out.slp")
    assert errors(found, scene.truth).max() < 2
    np.testing.assert_allclose(found.scores, found.point_scores.sum(axis=1), rtol=1e-6)


def test_centroids_alone(scene):
    run([CENTROID, CROPS], *UNFITTED, "--centroid_only", "--centroid_output", "both")
    assert (
        errors(
            poses("out.slp"), scene.truth.replace(points=scene.truth.points[:, :1], point_scores=0)
        ).max()
        < 2
    )
    frame = load()[0]
    assert frame.instances[0].skeleton.node_names == ["centroid"]
    assert [(c.x, c.y) for c in frame.centroids] == [tuple(i.numpy()[0]) for i in frame]
    assert frame.centroids[0].source == "anchor:thorax"


def test_top_down_on_labelled_centroids(scene):
    run([CROPS], *UNFITTED, source="v.slp")
    assert abs(poses("out.slp").points - scene.truth.points).mean() < 1
    assert not poses("out.slp").is_user.any()
    assert "none of the nodes" in run([CROPS], "--anchor_part", "Eye", source="v.slp", expect=2)
    assert "need a centroid model" in run([CROPS], expect=2)


def test_anchors():
    points = np.array([[[np.nan, np.nan], [0, 0], [8, 0], [0, 2], [1, 1]]])
    nodes, seen = list("abcde"), points[0, 1:]
    median = minimize(
        lambda p: np.linalg.norm(seen - p, axis=1).sum(), (2, 1), method="Nelder-Mead"
    )
    for head, expected in [
        ({"anchor_part": "c"}, (8, 0)),
        ({"anchor_part": "a", "centroid_fallback": "bbox_center"}, (4, 1)),
        ({}, (2.25, 0.75)),
        ({"centroid_method": "geometric_median"}, median.x),
    ]:
        np.testing.assert_allclose(anchors(points, nodes, head)[0], expected, atol=0.01)


def test_top_down_identity_gives_each_class_once():
    head = {"classes": ["Ada", "Bo"], "num_fc_layers": 0, "class_output": "identity"}
    layers = {"ClassVectorsHead": (torch.zeros(2, 40), [0.0, np.log(3).item()])}
    model = untrained.recast(
        CROPS, "multi_class_topdown", ("", ""), {"class_vectors": head}, layers
    )
    assert "16 tracked, 8 untracked, 0 removed. 2 tracks" in run([CENTROID, model], *UNFITTED)
    named = {i.track.name: (i.identity.name, i.tracking_score) for i in load()[0] if i.track}
    assert named == {"Ada": ("Ada", pytest.approx(0.25)), "Bo": ("Bo", pytest.approx(0.75))}


def test_bottom_up_identity_keeps_only_the_likeliest_class():
    scene = film(animals=1, room=4.0, shades=0.0)
    heads = {"class_maps": {"classes": ["Ada", "Bo"], "output_stride": 2}}
    layers = {"ClassMapsHead.0": (torch.zeros(2, 12, 1, 1), [-1.0, 0.0])}
    run([untrained.recast(BOTTOM_UP, "multi_class_bottomup", ("", ""), heads, layers)])
    assert errors(poses("out.slp"), scene.truth).max() < 2
    assert {(i.track.name, i.tracking_score) for frame in load() for i in frame} == {("Bo", 0.5)}


def drawn(mask):
    """On the whole frame, by sleap-io."""
    (left, top), pixels = np.round(mask.offset).astype(int), mask.resampled(*mask.image_extent).data
    whole = np.zeros((384, 384), bool)
    whole[128 + top :, 128 + left :][: len(pixels), : pixels.shape[1]] = pixels
    return whole


@pytest.mark.parametrize(
    ("models", "flags"),
    [
        ([MASKS], ("-n", 3, "--center_nms_kernel", 7)),
        ([MASKS], ("-n", 3, "--center_nms_kernel", 7, "--full_res_masks", "--mask_cleanup")),
        ([CENTROID, CROP_MASKS], UNFITTED),
    ],
)
def test_masks_cover_the_animals_and_are_tracked(models, flags):
    assert "24 masks on 8 frames: 24 tracked" in run(models, *flags, *BYTETRACK)
    for ours, truth in zip(load(), load("v.slp"), strict=True):
        for true in map(drawn, truth.masks):
            assert max((m & true).sum() / (m | true).sum() for m in map(drawn, ours.masks)) > 0.55


def test_masks_as_outlines():
    run([MASKS], "--mask_output", "both", "--min_mask_area", 100, "--polygon_epsilon", 0)
    frame = load()[0]
    assert (
        [roi.geometry.area for roi in frame.rois] == [4 * m.data.sum() for m in frame.masks] != []
    )
    run([MASKS], "--mask_output", "polygon")
    assert not load().masks


def test_embedding_a_file_adds_only_vectors(here):
    film()
    run([EMBEDDING], "--save_embeddings", "slp", source="v.slp", output=None)
    after, found = contents("v.slp.embeddings.slp"), poses("v.slp.embeddings.slp")
    assert {k: v for k, v in after.items() if "embeddings" not in k} == contents("v.slp")
    likeness = found.vectors @ found.vectors.T - 9 * np.eye(24)
    assert (found.tracks[likeness.argmax(axis=1)] == found.tracks).all()
    assert load("v.slp.embeddings.slp")[0][0].identity_embedding.vector.shape == (16,)


@pytest.mark.parametrize("detector", [BOTTOM_UP, MASKS])
def test_embedding_at_once_equals_embedding_later(detector):
    run([detector, EMBEDDING], "--save_embeddings", "slp", output="once.slp")
    run([detector], output="in.slp")
    run([EMBEDDING], "--save_embeddings", "slp", source="in.slp")
    once, later = (
        [one.identity_embedding.vector for f in load(name) for one in (*f, *f.masks)]
        for name in ("once.slp", "out.slp")
    )
    np.testing.assert_allclose(once, later, atol=1e-4)


def test_from_video_to_tracks_by_appearance():
    scene = film(frames=150)
    run([BOTTOM_UP, EMBEDDING], "-t", "--tracker", "botsort", "--max_tracks", 3, output=None)
    found, record = poses("v.mp4.tracked.slp"), load("v.mp4.tracked.slp").provenance
    assert record["tracking"]["videos"][0]["appearance"]["enabled"]
    assert found.vectors is None
    true = scene.truth.points.reshape(150, 3, 5, 2)[found.frame_idx]
    animals = np.nanmean(np.linalg.norm(true - found.points[:, None], axis=3), axis=2).argmin(1)
    assert (links(found.tracks) == links(animals)).mean() > 0.99


def test_finding_nothing_to_embed_is_no_error():
    flags = ("--peak_threshold", 9, "-t", "--tracker", "botsort")
    assert "0 detections on 8 frames" in run([BOTTOM_UP, EMBEDDING], *flags)


def test_the_classic_tracker_follows_an_embedding_models_vectors():
    run([BOTTOM_UP, EMBEDDING], "-t")
    assert load().provenance["tracking_config"]["features"] == "embeddings"


def test_a_sleap1_folder_runs_with_its_own_offsets():
    run([BOTTOM_UP], "--integral_refinement", "none", output="rough.slp")
    run([untrained.as_sleap1(BOTTOM_UP, offsets=[0.25, -0.125])])
    np.testing.assert_allclose(
        poses("out.slp").points, np.add(poses("rough.slp").points, (0.5, -0.25))
    )
    assert sio.load_slp("out.slp").skeleton.edge_names[0] == ("thorax", "head")


def test_other_weights_replace_the_heads():
    config, weights = untrained.parts(BOTTOM_UP)
    blank = untrained.save("blank", config, {k: 0 * v for k, v in weights.items()}) / "best.ckpt"
    assert "0 detections" in run([BOTTOM_UP], "--head_ckpt_path", blank)
    assert "24 detections" in run([blank.parent], "--backbone_ckpt_path", BOTTOM_UP / "best.ckpt")


@pytest.mark.parametrize(
    ("models", "flags", "message"),
    [
        ([BOTTOM_UP, CENTROID], "", "These are: bottomup, centroid"),
        ([BOTTOM_UP, EMBEDDING], "", "Nothing would use"),
        ([BOTTOM_UP, EMBEDDING], "-t --tracker bytetrack", "Nothing would use"),
        ([EMBEDDING], "--save_embeddings slp", "finds the animals"),
        ([BOTTOM_UP], "--save_embeddings slp", "needs an embedding model"),
        ([BOTTOM_UP], "-t --tracker botsort", "The models give only poses"),
        ([BOTTOM_UP], "-t --features masks", "no masks to track"),
        ([MASKS], "-t --features keypoints", "The models give only masks"),
        ([MASKS], "--merge_fragments", "fragment merging"),
        ([MASKS], "--mask_backend sam", "SAM masks"),
        ([MASKS], "--runtime onnx", "--runtime takes auto"),
    ],
)
def test_what_cannot_work_is_refused_first(here, models, flags, message):
    assert message in run(models, *flags.split(), expect=2)
    assert not list(here.glob("out*"))


def with_backbone(family, **settings):
    config, weights = untrained.parts(BOTTOM_UP)
    config["model_config"]["backbone_config"] = {family: settings}
    return untrained.save(family, config, weights)


@pytest.mark.parametrize(
    ("family", "module", "extra"), [("swint", "vision", "torchvision"), ("pretrained",) * 3]
)
def test_a_missing_extra_is_named(monkeypatch, family, module, extra):
    monkeypatch.setitem(sys.modules, f"earmark.inference.networks.{module}", None)
    assert f"[{extra}] extra" in run([with_backbone(family)], expect=1)


def test_nothing_is_downloaded_unasked(monkeypatch):
    pytest.importorskip("transformers")
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("It used the network."))
    model = with_backbone("pretrained", model_name="nobody/nothing")
    assert "Add --allow_download" in run([model], expect=1)


def test_options_that_do_nothing_say_so():
    said = run([BOTTOM_UP], "--crop_size", 9, "--mask_output", "both", "--paf-workers", 2)
    assert "--crop_size has no effect" in said
    assert "--mask_output has no effect" in said
    assert "--paf-workers is not needed" in said
