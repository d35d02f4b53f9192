"""Inference beside sleap-nn's. To measure a GPU: python benchmarks/inference.py cuda"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
import yaml
from measure import COLUMNS, EARMARK, SLEAP_NN, call, header, process, row, side_by_side
from scenes import DATA, SEED

import earmark
from earmark.demo.run import MODELS
from earmark.demo.scenario import SCENARIO
from earmark.inference.config import InferenceConfig
from earmark.inference.folder import read_folder
from earmark.inference.stage import Stage
from earmark.io.scenes import save_video
from earmark.simulation.scene import Scenario, simulate

SIDE = 512  # of the full-size UNet's frames


def pair(models):
    return "-m", models / "centroid", "-m", models / "centered_instance"


def inference(folder):
    save_video(folder / "beetles.mp4", simulate(SCENARIO, SEED))
    jobs = {"The demo's models, 300 frames": ("-i", folder / "beetles.mp4", *pair(MODELS))}
    if DATA:
        flies = ("-i", Path(DATA, "videos/centered_pair_small.mp4"), "--frames", "0-599")
        models = Path(DATA, "models/sleap-nn")
        jobs["sleap-nn's top-down test models, 600 frames"] = (*flies, *pair(models))
        bottom_up = ("-m", models / "bottomup", "--peak_threshold", 0.05)
        jobs["Its bottom-up test model, 600 frames"] = (*flies, *bottom_up)
    jobs["A full-size UNet, 150 frames"] = ("-i", large_video(folder, 150), "-m", full_unet(folder))
    header(*COLUMNS)
    for job, arguments in jobs.items():
        side_by_side(job, "predict", *arguments, "-d", "cpu", "-o", folder / "out.slp")


def gpu(folder, device, frames=3000):
    """Agreement with the CPU, then a full-size UNet's frames a second over the whole process."""
    save_video(folder / "beetles.mp4", simulate(SCENARIO, SEED))
    predictors = (earmark.Predictor(pair(MODELS)[1::2], device=d) for d in ("cpu", device))
    results = (predictor.predict(folder / "beetles.mp4") for predictor in predictors)
    on_cpu, there = (np.array([one.numpy() for f in labels for one in f]) for labels in results)

    model = full_unet(folder)
    command = ("predict", "-i", large_video(folder, frames), "-m", model, "-d", device)
    command += ("-o", folder / "out.slp")
    stage = Stage(read_folder(model), InferenceConfig(), torch.device(device))
    batch = torch.rand(16, 1, SIDE, SIDE, device=device)
    bare = len(batch) / call(lambda: stage.network(batch)["confmaps"].sum().item())
    ours = frames / process(*EARMARK, *command).seconds
    theirs = f"{frames / process(SLEAP_NN, *command).seconds:.0f}" if SLEAP_NN else "not run"
    header("Device", "Furthest from the CPU, px", "earmark", "sleap-nn", "The bare network")
    row(device, f"{np.nanmax(abs(on_cpu - there)):.4f}", f"{ours:.0f}", theirs, f"{bare:.0f}")


def large_video(folder, frames):
    scenario = Scenario(frames=frames, animals=1, body=64.0, room=SIDE / 64)
    save_video(folder / "large.mp4", simulate(scenario, SEED))
    return folder / "large.mp4"


def full_unet(folder):
    """One animal's model, with random weights: 16 filters, doubled down to a stride of 32."""
    config = yaml.safe_load((MODELS / "centered_instance/training_config.yaml").read_text())
    model = config["model_config"]
    model["backbone_config"]["unet"] |= {"filters": 16, "filters_rate": 2.0, "max_stride": 32}
    nodes = model["head_configs"]["centered_instance"]["confmaps"]["part_names"]
    head = {"confmaps": {"part_names": nodes, "output_stride": 2, "sigma": 2.5}}
    model["head_configs"] |= {"centered_instance": None, "single_instance": head}
    config["data_config"]["preprocessing"] |= {"max_height": SIDE, "max_width": SIDE}

    shapes = {"head_layers.0.SingleInstanceConfmapsHead.0": (32, len(nodes), 1)}
    for b in range(5):
        name, width = f"backbone.encoders.0.encoder_stack.{b}.blocks.stack0_enc{b}", 16 << b
        shapes[f"{name}_conv0"] = (width // 2 if b else 1, width, 3)
        shapes[f"{name}_conv1"] = (width, width, 3)
    shapes["backbone.middle_blocks.0.blocks.stack0_enc6_middle_expand_conv0"] = (256, 512, 3)
    shapes["backbone.middle_blocks.1.blocks.stack0_enc7_middle_contract_conv0"] = (512, 512, 3)
    for j in range(4):
        name = f"backbone.decoders.0.decoder_stack.{j}.blocks.stack0_dec{j}"
        name, width = f"{name}_s{32 >> j}_to_s{16 >> j}_refine", 256 >> j
        shapes[f"{name}_conv0"], shapes[f"{name}_conv1"] = (3 * width, width, 3), (width, width, 3)
    torch.manual_seed(SEED)
    layers = {name: torch.nn.Conv2d(*shape).state_dict() for name, shape in shapes.items()}
    weights = {f"model.{n}.{role}": t for n, layer in layers.items() for role, t in layer.items()}

    (path := folder / "full").mkdir()
    (path / "training_config.yaml").write_text(yaml.safe_dump(config))
    checkpoint = torch.load(MODELS / "centroid/best.ckpt", weights_only=True)
    torch.save(checkpoint | {"state_dict": weights}, path / "best.ckpt")
    return path


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1:]:
            gpu(Path(scratch), sys.argv[1])
        else:
            inference(Path(scratch))
