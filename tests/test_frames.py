"""Which frames the models see, and the forms in which the results come out."""

import json
import shutil
import subprocess
from fractions import Fraction
from pathlib import Path

import av
import h5py
import imageio_ffmpeg
import numpy as np
import pytest
import sleap_io as sio
from click.testing import CliRunner
from films import BOTTOM_UP, EMBEDDING, MASKS, errors, film, run
from support import BYTETRACK, load, poses, retrack, save

import earmark
from earmark.cli.main import main
from earmark.io.video import VideoFile
from earmark.simulation.drawing import draw


@pytest.fixture(autouse=True)
def scene(here):
    return film(shades=40.0, speed=0.2)


@pytest.fixture
def project():
    """Two videos. On the second, 1 and 2 are labelled, 3 is predicted, and 2 and 5 suggested."""
    film(name="w", seed=8)
    first, second = (sio.load_slp(f"{name}.slp") for name in "vw")
    frames = [first[0], second[1], second[2], second[3]]
    for frame in frames:
        kind = sio.PredictedInstance if frame.frame_idx == 3 else sio.Instance
        frame.instances, frame.masks = [kind.from_numpy(frame[0].numpy(), first.skeleton)], []
    suggestions = [sio.SuggestionFrame(second.video, number) for number in (2, 5)]
    save(sio.Labels(frames, suggestions=suggestions), "project.slp")
    return "project.slp"


def seen(path="out.slp"):
    return [f"{Path(frame.video.filename).stem}{frame.frame_idx}" for frame in load(path)]


@pytest.mark.parametrize(
    ("frames", "expected"), [("0-2,6", [0, 1, 2, 6]), ("3,-4", [3, 4]), ("7,2,2-3,90", [2, 3, 7])]
)
def test_frames_are_frame_numbers(scene, frames, expected):
    assert ("ends at frame 7" in run([BOTTOM_UP], "--frames", frames)) == ("90" in frames)
    assert poses("out.slp").frames.tolist() == expected
    truth = scene.truth.take(np.isin(scene.truth.frame_idx, expected))
    assert errors(poses("out.slp"), truth).max() < 2


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", "v0 w1 w2 w3"),
        ("--frames 3-4", "v3 v4 w3 w4"),
        ("--only_labeled_frames", "v0 w1 w2"),
        ("--only_labeled_frames --frames 2-7", "w2"),
        ("--only_suggested_frames", "w5"),
        ("--only_predicted_frames", "w3"),
        ("--exclude_user_labeled", "w3"),
        ("--video_index 1 --exclude_user_labeled", "w0 w3 w4 w5 w6 w7"),
    ],
)
def test_frames_of_a_labels_file(project, flags, expected):
    run([BOTTOM_UP], *flags.split(), source=project)
    assert seen() == expected.split()
    assert not any(frame.user_instances for frame in load())


def test_one_video_of_a_project_names_the_output(project):
    Path("v.mp4").unlink()
    run([BOTTOM_UP], "--video_index", 1, source=project, output=None)
    assert seen("project.w.predictions.slp") == [f"w{number}" for number in range(8)]
    assert "v.mp4 is not there" in run([BOTTOM_UP], source=project, expect=1)


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--frames 4-2", 2, "such as 0-100,250"),
        ("--frames 50", 1, "no such frames"),
        ("--only_labeled_frames", 2, "needs a .slp file"),
        ("--video_dataset box", 2, "HDF5"),
    ],
)
def test_bad_selections(flags, status, message):
    assert message in run([BOTTOM_UP], *flags.split(), expect=status)


def test_urls_are_refused():
    assert "remote URLs" in run([BOTTOM_UP], source="https://localhost/v.mp4", expect=2)


def test_an_hdf5_video(scene):
    with h5py.File("v.h5", "w") as file:
        file["Box"] = np.stack(list(draw(scene, 7)))[..., None]
    run([BOTTOM_UP], "--video_dataset", "Box", source="v.h5")
    assert errors(poses("out.slp"), scene.truth).max() < 2


def test_embedded_frames_in_and_out(project):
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


def numbered_video(times, name="n.mp4"):
    """Frame n is of the grey level 4 * (n % 60), and is shown at `times[n]` milliseconds."""
    with av.open(name, "w") as file:
        stream = file.add_stream("libx264", rate=25, width=32, height=32, options={"crf": "5"})
        stream.codec_context.time_base = stream.time_base = Fraction(1, 1000)
        for number, time in enumerate(times):
            picture = np.full((32, 32, 3), 4 * (number % 60), np.uint8)
            frame = av.VideoFrame.from_ndarray(picture)
            frame.pts = time
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return VideoFile(Path(name))


@pytest.mark.parametrize("is_steady", [True, False])
def test_far_frames_are_right_whatever_the_frame_rate(is_steady):
    video = numbered_video(np.cumsum([0] + [40] * 200 + [40 if is_steady else 130] * 199).tolist())
    wanted = np.array([2, 150, 151, 290, 399])
    shown = [(n, round(picture.mean() / 4)) for n, picture in video.pictures(wanted)]
    assert shown == [(n, n % 60) for n in wanted]
    assert video.is_steady == is_steady


def test_unreadable_frames_are_skipped_and_listed():
    scene = film(frames=30, shades=40.0, speed=0.2)
    with sio.VideoWriter("v.mp4", crf=10, output_params=["-g", "1"]) as writer:
        for picture in draw(scene, 7):
            writer(picture)
    with av.open("v.mp4") as file:
        packets = [(p.pos, p.size) for p in file.demux() if p.size]
    with Path("v.mp4").open("r+b") as file:
        file.seek(packets[10][0])
        file.write(bytes(sum(size for _, size in packets[10:13])))
    assert "Skipped the unreadable frames of v.mp4: 10-12" in run([BOTTOM_UP])
    assert load().provenance["frame_selection"]["unreadable_frames"] == [[10, 11, 12]]
    assert np.median(errors(poses("out.slp"), scene.truth.take(scene.truth.frame_idx > 12))) < 1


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


ANALYSIS = ("--output_format", "analysis_h5")
PAUSING = [40 * n for n in (*range(10), *range(10, 40, 3))]


@pytest.fixture
def package(project):
    sio.load_slp(project).save("in.pkg.slp", embed="all", verbose=False)
    return "in.pkg.slp"


@pytest.mark.parametrize("embed", ["false", "true"])
def test_an_embedded_video_that_is_skipped_still_leads_somewhere(package, embed):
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


@pytest.mark.parametrize("name", ["n.mp4", "n.mkv"])
def test_pauses_do_not_shift_frame_numbers(name):
    numbered_video(PAUSING, name)
    assert "unreadable" not in run([BOTTOM_UP], source=name)
    assert poses("out.slp").frames.tolist() == list(range(20))


def test_a_trimmed_video_has_only_the_frames_that_it_shows():
    numbered_video([40 * n for n in range(200)])
    trim = ["-loglevel", "error", "-ss", "0.4", "-i", "n.mp4", "-c", "copy", "cut.mp4"]
    subprocess.run([imageio_ffmpeg.get_ffmpeg_exe(), *trim], check=True)
    video = VideoFile(Path("cut.mp4"))
    assert (video.n_frames, video.is_steady) == (190, True)
    run([BOTTOM_UP], "--frames", "0,140,189", "--embed", "true", source="cut.mp4")
    assert [round(frame.image.mean() / 4) for frame in sio.load_slp("out.slp")] == [10, 30, 19]


def test_an_analysis_file_replaces_only_its_like(project):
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


def test_other_forms_of_a_later_embedded_video(package):
    run([MASKS], "--video_index", 1, "--mask_output", "polygon", source=package)
    assert [frame.frame_idx for frame in sio.load_slp("out.slp") if frame.rois] == [1, 2, 3, 5]
    assert "out.analysis.h5" in run([BOTTOM_UP], "--video_index", 1, *ANALYSIS, source=package)


def test_labels_that_sleap_io_cannot_load_end_in_a_short_error(project, monkeypatch):
    monkeypatch.setattr(sio, "load_slp", lambda *_, **__: len(0))
    assert "cannot load the labels" in retrack(project, "--embed", "true", expect=1)


def test_embedding_keeps_suggestions_and_unknown_groups(project):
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


def test_predicted_masks_count_as_predictions():
    run([MASKS], "--frames", "2,4", output="masks.slp")
    run([BOTTOM_UP], "--only_predicted_frames", source="masks.slp")
    assert poses("out.slp").frames.tolist() == [2, 4]


@pytest.mark.parametrize(("frames", "warns"), [("1-3,5", False), ("1,4", True), ("1,400", True)])
def test_frames_that_a_package_lacks_are_reported(package, frames, warns):
    said = run([BOTTOM_UP], "--video_index", 1, "--frames", frames, source=package)
    assert ("no pictures" in said) == warns
