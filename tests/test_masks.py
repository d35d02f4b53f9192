"""Masks: geometry against sleap-io's drawn pixels, and tracking by them."""

import numpy as np
import pytest
import sleap_io as sio
from support import labelled, labels, load, names, predicted, retrack, save

import earmark
from earmark.geometry import masks as geometry
from earmark.objects import tabulate

CANVAS, MARGIN = 160, 20


def random_mask(rng):
    pixels = rng.random(rng.integers(1, 20, 2)) < rng.choice([0, 0.02, 0.5, 0.95, 1])
    scale = tuple(rng.choice([1, 1, 0.5, 0.25, 0.37, 2], 2))
    offset = tuple(rng.choice([0, 0, 3, -2.6, 7.3], 2))
    return sio.PredictedSegmentationMask.from_numpy(pixels, scale=scale, offset=offset)


def drawn(mask):
    image, (height, width) = np.zeros((CANVAS, CANVAS), bool), mask.image_extent
    x, y = (MARGIN + round(value) for value in mask.offset)
    if height and width:
        image[y : y + height, x : x + width] = mask.resampled(height, width).data
    return image


@pytest.mark.parametrize("seed", range(5))
def test_run_lengths_give_what_the_pixels_give(seed):
    rng = np.random.default_rng(seed)
    masks = [random_mask(rng) for _ in range(30)]
    d, images = tabulate([(0, masks)], "mask").detections, [drawn(mask) for mask in masks]
    strips = geometry.on_image(d.masks)
    for row, (mask, image) in enumerate(zip(masks, images, strict=True)):
        x, y, width, height = mask.bbox
        np.testing.assert_allclose(d.boxes[row], (x, y, x + width, y + height) if width else np.nan)
        assert strips.areas[row] == image.sum()
        if image.any():
            np.testing.assert_allclose(
                strips.centroids[row], np.argwhere(image).mean(0)[::-1] - MARGIN, atol=1e-9
            )
        for other, second in enumerate(images):
            expected = (image & second).sum() / max((image | second).sum(), 1)
            assert geometry.iou(strips, row, strips, other) == expected


def square(x, y, kind=sio.PredictedSegmentationMask, **more):
    pixels = np.zeros((120, 120), bool)
    pixels[y : y + 20, x : x + 20] = True
    return kind.from_numpy(pixels, **more | ({"score": 0.9} if "Pred" in kind.__name__ else {}))


def two_animals(pose=None):
    """Six frames. The poses all lie in one place, so only their masks can tell them apart."""
    project = labels([[pose(0), pose(0)] if pose else [] for _ in range(6)])
    for t, frame in enumerate(project):
        links = frame.instances or (None, None)
        frame.masks += [square(2 * t, 0, instance=links[0]), square(90 - t, 80, instance=links[1])]
    return project


def mask_names(project):
    return [[mask.track and mask.track.name for mask in frame.masks] for frame in project]


@pytest.fixture(params=["file", "memory"])
def tracked(request, here):
    def run(project, **options):
        if request.param == "memory":
            config = earmark.TrackerConfig(tracker="bytetrack", **options)
            return earmark.apply_tracking(project, config)
        save(project)
        retrack("in.slp", *(f"--{name}={value}" for name, value in options.items()))
        return load()

    return run


BOTH = [["track_0", "track_1"]] * 6


def test_masks_are_tracked_where_there_are_no_predicted_poses(tracked):
    result = tracked(two_animals())
    assert mask_names(result) == BOTH
    assert result[0].masks[0].tracking_score == 1 > result[1].masks[0].tracking_score > 0.7
    assert result.provenance["tracking"]["carrier"] == "mask"


def test_poses_are_tracked_by_default_and_their_masks_left_alone(tracked):
    assert mask_names(tracked(two_animals(predicted))) == [[None, None]] * 6


def test_a_pose_follows_its_one_mask(tracked):
    project, old = two_animals(predicted), sio.Track("old")
    project.tracks.append(old)
    project[2].instances[0].track, project[2].masks[0].instance = old, None
    project[4].masks[0].instance = project[4].instances[1]
    result = tracked(project, features="masks")
    assert mask_names(result) == BOTH
    assert names(result) == [*BOTH[:2], [None, "track_1"], BOTH[3], [None, None], BOTH[5]]
    assert [track.name for track in result.tracks] == BOTH[0]


def test_a_name_on_a_pose_stays_and_spreads_along_the_masks(tracked):
    project, female, other = two_animals(predicted), sio.Track("female"), sio.Track("other")
    project.tracks += [female, other]
    project[3].instances.append(labelled(0, track=female, corrects=project[3].instances[1]))
    project[4].instances.append(labelled(500, track=other))
    result = tracked(project, features="masks")
    assert mask_names(result) == [["track_0", "female"]] * 6
    assert names(result)[3:5] == [["track_0", None, "female"], ["track_0", "female", "other"]]


def test_a_named_pose_without_a_link_names_the_mask_under_it(tracked, caplog):
    project, female = two_animals(), sio.Track("female")
    project.tracks.append(female)
    project[2].instances += [labelled(98, 82, track=female), predicted(500)]
    project.update()
    result = tracked(project, features="masks", max_tracks=2)
    assert mask_names(result) == [["track_0", "female"]] * 6
    assert "left untracked: 1" in caplog.text


def test_old_tracks_on_masks_are_not_scored_for_retracked_poses(here):
    save(earmark.apply_tracking(two_animals(), earmark.TrackerConfig(tracker="sort")), "truth.slp")
    project = load("truth.slp")
    for t, frame in enumerate(project):
        for mask in frame.masks:
            mask.instance = predicted(mask.bbox[0], mask.bbox[1], mask.track, score=0.9 * (t != 3))
            frame.instances.append(mask.instance)
    project.update()
    save(project, "truth.slp")
    retrack("truth.slp", "--mot_param", "score_mode=instance")
    report = earmark.eval_tracking("truth.slp", "out.slp")
    assert (report["carrier"], report["mot"]["clr_fn"]) == ("pose", 2)


def test_a_corrected_mask_stands_in_for_its_prediction(tracked):
    project = two_animals()
    project[3].masks.append(
        square(7, 1, sio.UserSegmentationMask, from_predicted=project[3].masks[0])
    )
    assert mask_names(tracked(project))[3] == ["track_0", "track_1", "track_0"]


def test_appearance_follows_the_vectors(here, caplog):
    project = two_animals(predicted)
    for frame in project:
        for mask, vector in zip(frame.masks, np.eye(2), strict=True):
            mask.identity_embedding = sio.Embedding(vector)
    save(project, save_embedding_vectors=True)

    def carrier(**options):
        return earmark.predict("in.slp", tracking=True, **options).carrier

    assert carrier(tracker="deepsort") == "mask"
    assert "--features masks" not in caplog.text
    for options in ({"tracker": "botsort"}, {"tracker": "sort", "max_tracks": 2}):
        caplog.clear()
        assert carrier(features="keypoints", **options) == "pose"
        assert "--features masks" in caplog.text
    with pytest.raises(earmark.EarmarkError, match="cannot do without"):
        carrier(tracker="strongsort", features="keypoints")


def test_a_carrier_that_is_not_there_is_refused(tracked):
    for project, features in ((labels([[predicted(0)]]), "masks"), (two_animals(), "keypoints")):
        with pytest.raises((earmark.EarmarkError, AssertionError), match="Leave out --features"):
            tracked(project, features=features)
