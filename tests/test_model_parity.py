"""Models against sleap-nn 0.3.5, run as a black box, and against what SLEAP 1.x stored."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
import yaml
from films import BOTTOM_UP, CROP_MASKS, EMBEDDING, MASKS, UNFITTED, errors, film, run
from support import load, poses

from earmark.demo.run import MODELS
from earmark.inference.config import InferenceConfig
from earmark.inference.folder import HEADS, read_folder
from earmark.inference.stage import Stage
from earmark.io.slp.read import read_slp
from earmark.io.video import write_video
from earmark.simulation.drawing import draw

pytestmark = pytest.mark.usefixtures("here")

CENTROID, CROPS = MODELS / "centroid", MODELS / "centered_instance"
SAVED = "--save_embeddings slp"
HEIGHT = 112  # of the colour film


@pytest.fixture
def agree(sleap_nn):
    def check(models, *flags, source="v.mp4", first_frame=0):
        run(models, *flags, source=source, output="ours.slp")
        given = [word for model in models for word in ("-m", model)]
        sleap_nn("predict", "-i", source, *given, *flags, "-o", "theirs.slp")
        projects = [read_slp(Path(f"{name}.slp")) for name in ("ours", "theirs")]
        assert projects[0].track_names == projects[1].track_names
        assert len(projects[1].videos[0].detections) + len(projects[1].videos[0].masks)
        for carrier in ("pose", "mask"):
            tables = (project.videos[0].on(carrier) for project in projects)
            ours, theirs = (d.take(d.frame_idx >= first_frame) for d in tables)
            assert ours.frame_idx.tolist() == theirs.frame_idx.tolist()
            assert ours.tracks.tolist() == theirs.tracks.tolist()
            if len(theirs):
                np.testing.assert_allclose(ours.points, theirs.points, rtol=0, atol=0.01)
            for column in (
                ("scores", "point_scores") if not ours.is_user.any() and len(ours) else ()
            ):
                np.testing.assert_allclose(
                    getattr(ours, column), getattr(theirs, column), 1e-4, 1e-4
                )
            if theirs.vectors is not None:
                cosines = (ours.unit_vectors * theirs.unit_vectors).sum(axis=1)
                is_on_frame = theirs.boxes[:, 1] < HEIGHT - 1  # off it, we make no vector
                assert cosines[is_on_frame].min() > 0.999
        for mine, other in zip(load("ours.slp").masks, load("theirs.slp").masks, strict=True):
            np.testing.assert_array_equal(mine.data, other.data)

    return check


@pytest.mark.parametrize(
    ("names", "flags"),
    [
        ("centroid", ""),
        ("centroid centered_instance", ""),
        ("centroid centered_instance", "--max_height 300 --input_scale 1.25 --crop_size 80"),
        ("bottomup", "--peak_threshold 0.05"),
        ("multiclass_bottomup", ""),
        ("centroid multiclass_centered_instance", "--peak_threshold 0.03"),
        ("single_instance", ""),
    ],
)
def test_sleap_nns_models(data, agree, names, flags):
    video = "small_robot.mp4" if names == "single_instance" else "centered_pair_small.mp4"
    models = [data / "models/sleap-nn" / name for name in names.split()]
    agree(models, "--frames", "0-11", *flags.split(), source=data / "videos" / video)


def test_labelled_centroids_in_embedded_frames(data, agree):
    package = data / "videos/minimal_instance.pkg.slp"
    agree([data / "models/sleap-nn/centered_instance"], source=package)


def film_in_colour():
    """Of a size that no model was trained on. v.slp labels it."""
    frames = (frame[:HEIGHT, :, None] * (1.1, 1, 0.8) for frame in draw(film(12, room=2.8), 7))
    write_video(Path("v.mp4"), (frame.astype(np.uint8) for frame in frames), 30)


@pytest.mark.parametrize(
    ("models", "flags"),
    [
        ([CENTROID, CROPS], "-n 2 --integral_patch_size 4 --centroid_peak_threshold 0.1"),
        ([CENTROID, CROPS], "--integral_refinement none --ensure_grayscale"),
        ([BOTTOM_UP, EMBEDDING], SAVED),
        ([BOTTOM_UP], "-n 2 --n_points 5 --max_edge_length_ratio 0.1 --min_instance_peaks 0.8"),
        ([MASKS, EMBEDDING], SAVED),
        ([MASKS], "--mask_cleanup --mask_cleanup_radius 1 --distance_gate_alpha 0.9 -n 2"),
        ([MASKS], "--full_res_masks --center_nms_kernel 5 --min_mask_area 50"),
        ([CENTROID, CROP_MASKS, EMBEDDING], SAVED),
    ],
)
def test_the_fixtures(agree, models, flags):
    film_in_colour()
    agree(models, *flags.split(), *(UNFITTED if CENTROID in models else ()))


def trained(sleap_nn, backbone, preprocessing=None, epochs=1, steps=1):
    """A centroid model, by the demo's recipe."""
    recipe = Path(__file__).parents[1] / "recipes/demo_model/centroid.yaml"
    config = yaml.safe_load(recipe.read_text())
    config["data_config"] |= {"train_labels_path": ["v.slp"], "val_labels_path": ["v.slp"]}
    config["data_config"]["preprocessing"] |= preprocessing or {}
    config["model_config"]["backbone_config"] = backbone
    config["trainer_config"] |= {"max_epochs": epochs, "min_train_steps_per_epoch": steps}
    Path("c.yaml").write_text(yaml.safe_dump(config))
    sleap_nn("train", "--config", "c.yaml")
    return [Path("models/centroid")]


@pytest.mark.parametrize(
    ("unet", "preprocessing"),
    [
        ({"stem_stride": 2, "convs_per_block": 3}, {"ensure_grayscale": True}),
        ({"kernel_size": 4, "up_interpolate": False}, {"ensure_rgb": True, "scale": 0.7}),
        ({"middle_block": False, "filters_rate": 1, "output_stride": 1}, {}),
    ],
)
def test_other_unets(sleap_nn, agree, unet, preprocessing):
    film_in_colour()
    backbone = {"unet": {"filters": 8, "max_stride": 8, "output_stride": 2} | unet}
    # On its first batch alone, sleap-nn pools odd-sized maps differently from how it trained.
    agree(
        trained(sleap_nn, backbone, preprocessing, 3, 100), "--peak_threshold", 0.1, first_frame=4
    )


ROUGH = ("--peak_threshold", 1e-5, "-n", 3, "--integral_refinement", "none")  # for untrained maps


@pytest.mark.parametrize(
    "backbone",
    [
        {"convnext": {"model_type": "", "arch": {"depths": [1] * 4, "channels": [8, 16, 32, 64]}}},
        {"swint": {}},
    ],
)
def test_torchvision_backbones(sleap_nn, agree, backbone):
    pytest.importorskip("torchvision")
    film(2)
    agree(trained(sleap_nn, backbone), *ROUGH)


@pytest.mark.parametrize(
    ("family", "sizes", "more"),
    [
        ("ResNet", {"embedding_size": 8, "hidden_sizes": [8, 16, 32, 64], "depths": [1] * 4}, {}),
        ("Dinov2", {"hidden_size": 24, "num_hidden_layers": 4}, {"detail_stem": True}),
    ],
)
def test_pretrained_backbones(here, sleap_nn, agree, family, sizes, more):
    transformers = pytest.importorskip("transformers")
    film(2)
    torch.manual_seed(0)
    described = getattr(transformers, f"{family}Config")(**sizes)
    transformers.AutoModel.from_config(described).save_pretrained("hub")
    models = trained(sleap_nn, {"pretrained": {"model_name": str(here / "hub")} | more})
    agree(models, *ROUGH)


SLEAP1 = (
    "bottomup bottomup_multiclass centered_instance centroid single_instance topdown_multiclass"
)


@pytest.mark.parametrize("name", SLEAP1.split())
def test_keras_activations(data, name):
    """Keras stored its outputs for a black image."""
    folder = read_folder(data / "models/sleap1" / name)
    network = Stage(folder, InferenceConfig(), torch.device("cpu")).network
    # On this model, Keras's own rounding puts it 1.1e-5 from the result in double precision.
    tolerance = 2e-5 if name == "bottomup_multiclass" else 1e-5
    keys = {layer: key for key, layer in HEADS[folder.kind].items()}
    with h5py.File(folder.path / "dummy_activations.h5") as file:
        shape = yaml.safe_load(file["metadata"][()])["input_shape"]
        outputs = network(torch.zeros(shape).permute(0, 3, 1, 2))
        assert len(outputs) == len(file) - 1
        for layer in file.keys() - {"metadata"}:
            ours = outputs[keys.get(layer.removesuffix("_0"), "refinement")]
            np.testing.assert_allclose(ours.movedim(1, -1), file[layer][()], rtol=0, atol=tolerance)


@pytest.mark.parametrize(("name", "shift"), [("bottomup", 0), ("centered_instance", 0.5)])
def test_sleaps_own_predictions(data, name, shift):
    """SLEAP's top-down points lie half a pixel above and to the left of ours."""
    folder = data / "models/sleap1" / name
    run([folder], source=data / "videos/minimal_instance.pkg.slp")
    stored = poses(folder / "labels_pr.val.slp")
    assert errors(poses("out.slp"), stored.replace(points=stored.points + shift)).max() < 0.25
