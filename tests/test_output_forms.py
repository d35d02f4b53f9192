"""The forms in which the models' results come out."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import sleap_io as sio
from click.testing import CliRunner
from films import (
    BOTTOM_UP,
    EMBEDDING,
    MASKS,
    PAUSING,
    film,
    numbered_video,
    packaged,
    run,
    two_videos,
)
from support import BYTETRACK, load, poses, retrack, save

from earmark.cli.main import main


@pytest.fixture(autouse=True)
def _video(here):
    film(shades=40.0, speed=0.2)


def test_embedded_frames_in_and_out():
    project = two_videos()
    sio.load_slp(project).save("in.pkg.slp", embed="user", verbose=False)
    picture = sio.load_slp(project)[2].image
    for flags, holder in [
        ("", "in.pkg.slp"),
        ("--embed auto", "out.slp"),
        ("--restore_source_videos", "w.mp4"),
    ]:
        run([BOTTOM_UP], "--video_index", 1, "--overwrite", *flags.split(), source="in.pkg.slp")
        found = sio.load_slp("out.slp")
        assert [frame.frame_idx for frame in found] == [1, 2]
        assert Path(found.video.filename).name == holder
        np.testing.assert_array_equal(found[1].image, picture)
        found.video.close()
    assert "holds the input's video" in run(
        [BOTTOM_UP], "--overwrite", source="in.pkg.slp", output="in.pkg.slp", expect=2
    )


def test_empty_frames_can_be_left_out():
    run([BOTTOM_UP], output="all.slp")
    best = np.maximum.reduceat(poses("all.slp").scores, poses("all.slp").offsets[:-1])
    run([BOTTOM_UP], "--no_empty_frames", "--filter_min_instance_score", np.median(best))
    assert [frame.frame_idx for frame in load()] == np.flatnonzero(best > np.median(best)).tolist()


def test_retracking_keeps_vectors_unless_told():
    run([BOTTOM_UP, EMBEDDING], "--save_embeddings", "slp", output="in.slp")
    retrack()
    assert poses("out.slp").has_vector.all()
    retrack("in.slp", "--save_embeddings", "none")
    assert poses("out.slp").vectors is None


def test_an_analysis_file(here):
    said = run([BOTTOM_UP], *BYTETRACK, "--output_format", "analysis_h5", output=None)
    assert "Wrote v.mp4.analysis.h5" in said
    assert sorted(path.name for path in here.iterdir()) == ["v.mp4", "v.mp4.analysis.h5", "v.slp"]
    run([BOTTOM_UP], *BYTETRACK, "--output_format", "analysis_h5", "--output_format", "slp")
    with h5py.File("out.analysis.h5") as file:
        np.testing.assert_allclose(
            file["tracks"][()].transpose(3, 0, 2, 1), sio.load_slp("out.slp").numpy()
        )


def test_the_gui_gets_only_json():
    def lines(*flags):
        command = ["predict", "-i", "v.mp4", "-m", str(BOTTOM_UP), "--gui", *flags]
        return list(map(json.loads, CliRunner().invoke(main, command).stdout.splitlines()))

    reports = lines(*BYTETRACK)
    assert {tuple(report) for report in reports} == {("n_processed", "n_total", "rate", "eta")}
    assert [(r["n_processed"], r["n_total"]) for r in reports].count((8, 8)) == 2
    assert [(r["error"], r["type"]) for r in lines("--frames", "x")] == [(True, "UsageError")]


ANALYSIS = ("--output_format", "analysis_h5")


@pytest.mark.parametrize("embed", ["false", "true"])
def test_an_embedded_video_that_is_skipped_still_leads_somewhere(embed):
    package = packaged(two_videos())
    run([BOTTOM_UP], "--only_suggested_frames", "--embed", embed, source=package)
    found = sio.load_slp("out.slp")
    np.testing.assert_array_equal(found[0].image, sio.load_video("w.mp4")[5])
    if embed == "false":
        np.testing.assert_array_equal(found.videos[0][0], sio.load_video("v.mp4")[0])


@pytest.mark.parametrize(
    ("more", "name"),
    [
        ((), "cams.00{}_v.predictions.slp"),
        (("-m", EMBEDDING, "--save_embeddings", "slp"), "cams.slp.00{}_v.embeddings.slp"),
    ],
)
def test_each_video_gets_its_own_output(more, name):
    Path("other").mkdir()
    videos = [sio.load_video(path) for path in ("v.mp4", shutil.copy("v.mp4", "other"))]
    save(sio.Labels(videos=videos), "cams.slp")
    for index in (0, 1):
        run([BOTTOM_UP], *more, "--video_index", index, source="cams.slp", output=None)
        assert load(name.format(index)).video.filename == videos[index].filename


def test_an_uneven_video_is_not_embedded():
    numbered_video(PAUSING)
    assert "evenly" in run([BOTTOM_UP], "--embed", "true", source="n.mp4", expect=1)
    assert not list(Path().glob("out.slp*"))
    run([BOTTOM_UP], source="n.mp4", output="in.slp")
    assert "evenly" in retrack("in.slp", "--embed", "true", expect=1)


def test_an_analysis_file_replaces_only_its_like():
    project = two_videos()
    for _ in range(2):
        run([BOTTOM_UP], *ANALYSIS, source=project)
    retrack(project, *ANALYSIS)  # these hold user instances
    assert "out.v.analysis.h5 exists" in run([BOTTOM_UP], *ANALYSIS, source=project, expect=2)
    assert "out.v.analysis.h5 exists" in retrack(project, *ANALYSIS, expect=2)
    retrack(project, *ANALYSIS, "--overwrite")


def test_an_analysis_file_never_replaces_the_video():
    with h5py.File("out.analysis.h5", "w") as file:
        file["box"] = sio.load_video("v.mp4")[:]
    said = run([BOTTOM_UP], *ANALYSIS, "--overwrite", source="out.analysis.h5", expect=2)
    assert "holds the input's video" in said


def test_other_forms_of_a_later_embedded_video():
    package = packaged(two_videos())
    run([MASKS], "--video_index", 1, "--mask_output", "polygon", source=package)
    assert [frame.frame_idx for frame in sio.load_slp("out.slp") if frame.rois] == [1, 2, 3, 5]
    assert "out.analysis.h5" in run([BOTTOM_UP], "--video_index", 1, *ANALYSIS, source=package)


def test_labels_that_sleap_io_cannot_load_end_in_a_short_error(monkeypatch):
    project = two_videos()
    monkeypatch.setattr(sio, "load_slp", lambda *_, **__: len(0))
    assert "cannot load the labels" in retrack(project, "--embed", "true", expect=1)


def test_embedding_keeps_suggestions_and_unknown_groups():
    project = two_videos()
    with h5py.File(project, "a") as file:
        file["lab/notes"] = [1, 2]
    retrack(project, "--embed", "true")
    np.testing.assert_array_equal(sio.load_slp("out.slp").videos[1][5], sio.load_video("w.mp4")[5])
    with h5py.File("out.slp") as file:
        assert file["lab/notes"][()].tolist() == [1, 2]


def test_an_analysis_file_of_nothing_is_an_error():
    said = run([BOTTOM_UP], *ANALYSIS, "--peak_threshold", 9, expect=1)
    assert "no poses" in said
    assert "Wrote" not in said
