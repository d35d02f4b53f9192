"""Models that are loaded once, from Python."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import sleap_io as sio
from films import BOTTOM_UP, EMBEDDING, film, run

import earmark


@pytest.fixture(autouse=True)
def _video(here):
    film(shades=40.0, speed=0.2)


def test_a_predictor_serves_many_calls():
    predictor = earmark.Predictor.from_model_paths([BOTTOM_UP], max_instances=2)
    found = predictor.predict("v.mp4", frames=[1, 5])
    assert [(frame.frame_idx, len(frame)) for frame in found] == [(1, 2), (5, 2)]
    assert found[0].image.shape == (128, 128, 1)
    assert len(predictor.predict(sio.load_video("v.mp4"))) == 8
    assert predictor.predict_to_file("v.mp4", tracking=True, tracker="bytetrack").detections == 16
    found[0].instances = []
    tracked = earmark.Predictor.retrack(found, earmark.TrackerConfig(), clean_empty_frames=True)
    assert [{one.track.name for one in frame} for frame in tracked] == [{"track_0", "track_1"}]
    with pytest.raises(earmark.EarmarkError, match="Give it to Predictor itself"):
        predictor.predict("v.mp4", peak_threshold=0.5)


def test_vectors_in_memory_still_lead_to_embedded_frames():
    sio.load_slp("v.slp").save("in.pkg.slp", embed="user", verbose=False)
    found = earmark.Predictor(EMBEDDING).predict("in.pkg.slp")
    assert found[3][0].identity_embedding.vector.shape == (16,)
    assert Path(found.video.filename).name == "in.pkg.slp"
    np.testing.assert_array_equal(found[3].image, sio.load_slp("v.slp")[3].image)


def test_saved_parts_belong_to_the_model_that_was_loaded():
    def stop(stage, done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    predictor = earmark.Predictor(shutil.copytree(BOTTOM_UP, "model"), batch_size=1)
    Path("model/best.ckpt").touch()
    with pytest.raises(KeyboardInterrupt):
        predictor.predict_to_file("v.mp4", "out.slp", progress=stop)
    assert "starts again" in run(["model"], "--batch_size", 1)
    shutil.rmtree("model")
    assert len(predictor.predict("v.mp4")) == 8
