"""What several test files share."""

from pathlib import Path

import h5py
import numpy as np
import pyarrow.parquet
import sleap_io as sio
from click.testing import CliRunner

import earmark
from earmark.cli.main import main
from earmark.io.scenes import save_poses
from earmark.io.slp.read import read_slp
from earmark.simulation.scene import Scenario, simulate

BYTETRACK = ("-t", "--tracker", "bytetrack")
SKELETON = sio.Skeleton(["head", "thorax", "tail"])
SHAPE = np.array([[20.0, 5.0], [0.0, 0.0], [-20.0, 15.0]])


def cli(*arguments, expect=0):
    """Run a command in this process, and return all that it printed."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == expect, result.output
    return result.output


def retrack(source="in.slp", *flags, output="out.slp", expect=0):
    return cli("predict", "-i", source, "-o", output, *BYTETRACK, *flags, expect=expect)


def track(detections, **options):
    config = earmark.TrackerConfig(**{"tracker": "bytetrack"} | options)
    return earmark.track_detections(detections, config)


def rough_scene(seed, **changes):
    """A short, crowded recording with every fault, in a form that varies with the seed."""
    settings = {
        "frames": 80,
        "animals": (3, 6, 16)[seed % 3],
        "nodes": (5, 1, 2, 13)[seed % 4],
        "room": 2.0,
        "jitter": 0.03,
        "hiding": 0.15,
        "misses": 0.1,
        "missing_nodes": 0.2,
        "merges": 0.5,
        "reflections": 0.2,
        "vector_length": 16,
        "missing_vectors": 0.1,
    }
    return simulate(Scenario(**settings | changes), seed)


def save_scene(scene, folder):
    save_poses(folder / "in.slp", scene, scene.detections)
    save_poses(folder / "truth.slp", scene, scene.truth)


def poses(path):
    """The detections of a file's first video."""
    return read_slp(Path(path)).videos[0].detections


def predicted(x, y=0.0, track=None, skeleton=SKELETON, score=0.9):
    points = np.add(SHAPE[: len(skeleton)], (x, y))
    scores = np.full(len(skeleton), score)
    return sio.PredictedInstance.from_numpy(points, skeleton, scores, score, track=track)


def labelled(x, y=0.0, track=None, corrects=None):
    points = np.add(SHAPE, (x, y))
    return sio.Instance.from_numpy(points, SKELETON, track=track, from_predicted=corrects)


def video(name="a.mp4"):
    return sio.Video(name, open_backend=False)


def labels(frames, source=None, **more):
    """sleap-io labels from a list of each frame's instances."""
    source = video() if source is None else source
    return sio.Labels([sio.LabeledFrame(source, t, list(f)) for t, f in enumerate(frames)], **more)


def save(project, path="in.slp", **options):
    sio.save_slp(project, str(path), verbose=False, **options)


def load(path="out.slp"):
    return sio.load_slp(str(path), open_videos=False)


def names(project):
    """Each frame's track names, in the order of its instances."""
    return [[i.track and i.track.name for i in frame.instances] for frame in project]


def links(ids):
    """Each row's predecessor on its track: -1 at a track's start, -2 if it is untracked."""
    last, result = {}, []
    for row, track_id in enumerate(ids.tolist()):
        result.append(last.get(track_id, -1) if track_id >= 0 else -2)
        last[track_id] = row
    return np.array(result)


def contents(path):
    """Everything in a labels file that retracking may not change, read with h5py alone."""
    found = {}

    def visit(name, item):
        if name in ("tracks_json", "provenance_json", "metadata"):
            return
        found[f"{name} attributes"] = repr(sorted(item.attrs.items()))
        if isinstance(item, h5py.Group) or name.endswith(("/track", "_idx")):
            return
        values = item[()]
        if "field_names" in item.attrs:
            fields = item.attrs["field_names"].decode().strip("[]").replace('"', "").split(",")
            columns = dict(zip(map(str.strip, fields), values.T, strict=True))
        elif item.dtype.names:
            columns = {field: values[field] for field in item.dtype.names}
        else:
            columns = {"": np.asarray(values)}
        for field, column in columns.items():
            if field not in ("track", "tracking_score"):
                flat = (
                    [np.asarray(value).tobytes() for value in column.flat]
                    if column.dtype == object
                    else column.tobytes()
                )
                found[f"{name} {field}"] = flat

    with h5py.File(path) as file:
        file.visititems(visit)
    return found


def lines(path="out.parquet"):
    """The rows of a tidy table."""
    return pyarrow.parquet.read_table(path).to_pylist()
