"""The models of one command, put together: at most one detector, and at most one embedder."""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from earmark.arrays import Ints, Pixels
from earmark.detections import Detections
from earmark.errors import UsageError
from earmark.inference.anchors import anchors
from earmark.inference.config import OVERRIDES, InferenceConfig
from earmark.inference.device import choose_device
from earmark.inference.folder import ModelFolder, Section, read_folder
from earmark.inference.found import Found
from earmark.inference.journal import stamps
from earmark.inference.models.base import Detector
from earmark.inference.models.bottomup import BottomUp, BottomUpIdentity
from earmark.inference.models.embedding import Embedder
from earmark.inference.models.segmentation import BottomUpMasks
from earmark.inference.models.single import Centroids, SingleInstance
from earmark.inference.models.topdown import TopDown, TopDownIdentity, TopDownMasks
from earmark.inference.stage import Stage

log = logging.getLogger(__name__)

_ALONE: dict[str, type[Detector]] = {
    "single_instance": SingleInstance,
    "centroid": Centroids,
    "bottomup": BottomUp,
    "multi_class_bottomup": BottomUpIdentity,
    "bottomup_segmentation": BottomUpMasks,
}
_ON_CROPS = {
    "centered_instance": TopDown,
    "multi_class_topdown": TopDownIdentity,
    "centered_instance_segmentation": TopDownMasks,
}


class Ensemble:
    """Loaded and checked. Several threads may call it at once."""

    def __init__(self, paths: Sequence[Path], config: InferenceConfig) -> None:
        self.config, self.device = config, choose_device(config.device)
        folders = [read_folder(path) for path in paths]
        kinds = {folder.kind: folder for folder in folders}
        embedding = kinds.pop("embedding", None)
        is_pair = len(kinds) == 2 and "centroid" in kinds and kinds.keys() & _ON_CROPS
        if len(kinds) + bool(embedding) < len(paths) or (len(kinds) > 1 and not is_pair):
            raise UsageError(
                "Give one model, or a centroid model and one that works on its crops, and at most "
                f"one embedding model. These are: {', '.join(f.kind for f in folders)}."
            )
        if config.centroid_only and "centroid" not in kinds:
            raise UsageError("--centroid_only needs a centroid model. Add one with -m.")
        self.detector = self._detector(kinds) if kinds else None
        self.embedder = Embedder(self._stage(embedding)) if embedding else None
        self.stamps = stamps(self._files())  # of what was loaded, whatever becomes of the files
        read = (*OVERRIDES, *self.detector.reads) if self.detector else ()
        for name in config.changed():
            if name not in read:
                log.warning("%s has no effect on these models.", config.label(name))

    def _detector(self, kinds: dict[str, ModelFolder]) -> Detector:
        first, config = kinds.get("centroid"), self.config
        last = next((f for f in kinds.values() if f is not first), first)
        last = first if config.centroid_only else last
        assert last is not None
        if last.kind in _ALONE:
            return _ALONE[last.kind](self._stage(last), config)
        if first is None:
            return _ON_CROPS[last.kind](self._stage(last), config, None)
        height, width = first.max_height or last.max_height, first.max_width or last.max_width
        finder = self._stage(dataclasses.replace(first, max_height=height, max_width=width))
        return _ON_CROPS[last.kind](self._stage(last), config, Centroids(finder, config))

    def _stage(self, folder: ModelFolder) -> Stage:
        return Stage(folder, self.config, self.device)

    @property
    def needs_centroids(self) -> bool:
        """Whether it crops around a person's poses, for want of a centroid model."""
        return isinstance(self.detector, TopDown) and self.detector.finder is None

    @property
    def makes_masks(self) -> bool:
        return isinstance(self.detector, BottomUpMasks | TopDownMasks)

    @property
    def stages(self) -> list[Stage]:
        """In the order in which they run."""
        parts = (getattr(self.detector, "finder", None), self.detector, self.embedder)
        return [part.stage for part in parts if part]

    def _files(self) -> list[Path]:
        """All that the results depend on."""
        own = [path for s in self.stages for path in (s.folder.config, s.folder.weights)]
        others = (self.config.backbone_ckpt_path, self.config.head_ckpt_path)
        return own + [path for path in others if path]

    def anchored(self, poses: Detections, nodes: Sequence[str]) -> Detections:
        """Labelled `poses`, each as the one point that the first model crops around."""
        head, wanted = self.stages[0].folder.head, self.config.anchor_part
        if wanted and self.needs_centroids and len(poses):
            if wanted not in nodes:
                raise UsageError(
                    f"--anchor_part {wanted} is none of the nodes: {', '.join(nodes)}."
                )
            head = Section(head | {"anchor_part": wanted})
        centres = anchors(poses.points, nodes, head) if len(poses) else np.zeros((0, 2))
        return poses.replace(points=centres[:, None], point_scores=np.nan)

    @torch.inference_mode()
    def __call__(self, numbers: Ints, pictures: Pixels, labelled: Detections | None) -> Found:
        """What is on the frames `numbers`. `pictures` is (batch, height, width, channels)."""
        frames = torch.from_numpy(pictures).to(self.device).permute(0, 3, 1, 2)
        given = None if labelled is None else Found.of_labels(labelled, numbers)
        found = self.detector(frames, given) if self.detector else given
        assert found is not None
        if self.embedder and len(found.samples):
            shown = found
            if self.detector and not self.makes_masks:
                nodes, head = self.detector.skeleton.node_names, self.embedder.folder.head
                shown = found._replace(points=anchors(found.points, nodes, head)[:, None])
            found = found._replace(vectors=self.embedder(frames, shown))
        return found._replace(frames=numbers, samples=numbers[found.samples.astype(np.int64)])
