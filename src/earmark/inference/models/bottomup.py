"""Bottom-up models: find every node on the frame, then work out which belong together."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from earmark.arrays import Ints, groups
from earmark.errors import InputError
from earmark.inference.config import InferenceConfig
from earmark.inference.found import Found, best_rows
from earmark.inference.models.base import PEAK_OPTIONS, Detector, arrays
from earmark.inference.pairing import best_pairs
from earmark.inference.peaks import Peaks
from earmark.inference.stage import Stage


class BottomUp(Detector):
    """Joins nodes by part affinity fields (Cao et al., 2017)."""

    layer = "BottomUpLayer"
    reads = (
        *(*PEAK_OPTIONS, "max_instances", "max_edge_length_ratio", "dist_penalty_weight"),
        *("n_points", "min_line_scores", "min_instance_peaks"),
    )

    def __init__(self, stage: Stage, config: InferenceConfig) -> None:
        super().__init__(stage, config)
        folder = stage.folder
        nodes = folder.head.get("part_names") or self.skeleton.node_names
        named = folder.heads["pafs"].get("edges") or self.skeleton.edge_names
        if not named or not {end for edge in named for end in edge} <= set(nodes):
            raise InputError(f"{folder.config} has no edges, or edges between unknown nodes.")
        self.edges = spanning_tree([(nodes.index(a), nodes.index(b)) for a, b in named])
        least = config.min_instance_peaks
        self.least = int(least * len(nodes) if least <= 1 else least)

    def __call__(self, frames: Tensor, labelled: Found | None) -> Found:
        images, factor = self.stage.fitted(frames)
        outputs = self.stage(images)
        peaks = self.stage.local_peaks(outputs, self.config.peak_threshold)
        by_node = _by_node(peaks, len(frames), len(self.skeleton))
        ends = [(k, nodes[a], nodes[b]) for nodes in by_node for k, a, b in self.edges]
        candidates = [
            [np.full(len(a) * len(b), k), a.repeat(len(b)), np.tile(b, len(a))] for k, a, b in ends
        ]
        places = torch.from_numpy(np.concatenate(candidates, axis=1)).to(images.device)
        (lines,) = arrays(self._line_scores(outputs["pafs"], peaks, *places))
        blocks = iter(np.split(lines, np.cumsum([len(a) * len(b) for _, a, b in ends])))

        poses = []
        for sample, nodes in enumerate(by_node):
            matrices = [
                next(blocks).reshape(len(nodes[a]), len(nodes[b])) for _, a, b in self.edges
            ]
            poses += [(sample, *pose) for pose in self._assembled(nodes, matrices)]
        return _poses(self, peaks, factor, poses).best(self.config.max_instances)

    def _line_scores(
        self, fields: Tensor, peaks: Peaks, edges: Tensor, sources: Tensor, targets: Tensor
    ) -> Tensor:
        """How well the field runs along each candidate, less a penalty for a long one."""
        c, stride = self.config, self.stage.network.strides["pafs"]
        start, step = peaks.points[sources], peaks.points[targets] - peaks.points[sources]
        shares = torch.linspace(0, 1, c.n_points, device=fields.device)[:, None]
        x, y = _cells(start[:, None] + step[:, None] * shares, stride, fields)
        pairs = torch.unflatten(fields, 1, (-1, 2))
        along = pairs[peaks.samples[sources, None], edges[:, None], :, y, x]
        lengths = step.norm(dim=1)
        agreement = (along * (step / lengths[:, None])[:, None]).sum(dim=2).mean(dim=1)
        longest = c.max_edge_length_ratio * max(fields.shape[1:]) * stride
        penalty = c.dist_penalty_weight * (longest / lengths - 1).clamp(max=0)
        return (agreement + penalty).nan_to_num()  # peaks in one place have no direction

    def _assembled(self, nodes: list[Ints], matrices: list[Any]) -> list[tuple[float, list[int]]]:
        """One frame's poses: each one's total line score, and its peak for each node or -1."""
        members: list[list[int]] = []
        totals: list[float] = []
        owners: dict[int, int] = {}
        for (_, a, b), scores in zip(self.edges, matrices, strict=True):
            for row, column in zip(*best_pairs(scores), strict=True):
                if scores[row, column] >= self.config.min_line_scores:
                    source, target = nodes[a][row], nodes[b][column]
                    pose = owners[target] = owners.setdefault(source, len(members))
                    if pose == len(members):
                        members.append([-1] * len(nodes))
                        totals.append(0.0)
                    members[pose][a], members[pose][b] = source, target
                    totals[pose] += scores[row, column]
        poses = zip(totals, members, strict=True)
        return [(total, own) for total, own in poses if len(own) - own.count(-1) >= self.least]


class BottomUpIdentity(Detector):
    """Joins the nodes that look like the same individual."""

    layer, reads = "BottomUpMultiClassLayer", (*PEAK_OPTIONS, "max_instances")

    def __call__(self, frames: Tensor, labelled: Found | None) -> Found:
        images, factor = self.stage.fitted(frames)
        outputs = self.stage(images)
        peaks, maps = (
            self.stage.local_peaks(outputs, self.config.peak_threshold),
            outputs["class_maps"],
        )
        x, y = _cells(peaks.points, self.stage.network.strides["class_maps"], maps)
        likelihoods, heights = arrays(maps[peaks.samples, :, y, x], peaks.scores)

        poses, classes, class_scores = [], [], []
        for sample, nodes in enumerate(_by_node(peaks, len(frames), len(self.skeleton))):
            members = np.full((maps.shape[1], len(nodes)), -1)
            for node, rows in enumerate(nodes):
                which, chosen = best_pairs(likelihoods[rows])
                rows = rows[which]
                is_likeliest = likelihoods[rows, chosen] == likelihoods[rows].max(axis=1)
                members[chosen[is_likeliest], node] = rows[is_likeliest]
            for index, own in enumerate(members):
                if len(rows := own[own >= 0]):
                    poses.append((sample, heights[rows].mean(), own))
                    classes.append(index)
                    class_scores.append(likelihoods[rows, index].mean())
        found = _poses(self, peaks, factor, poses)
        found = found._replace(classes=np.array(classes), class_scores=np.array(class_scores))
        most = self.config.max_instances
        return (
            found
            if most is None
            else found.take(np.sort(best_rows(found.samples, found.scores, most)))
        )


def spanning_tree(edges: Sequence[tuple[int, int]]) -> list[tuple[int, int, int]]:
    """The edges that join poses, breadth first from the root: each one's index and its ends."""
    targets = {target for _, target in edges}
    reached = [next((source for source, _ in edges if source not in targets), edges[0][0])]
    tree = []
    for node in reached:
        for index, (source, target) in enumerate(edges):
            if source == node and target not in reached:
                reached.append(target)
                tree.append((index, source, target))
    return tree


def _by_node(peaks: Peaks, n_samples: int, n_nodes: int) -> list[list[Ints]]:
    """For each sample and each node, its peaks."""
    (keys,) = arrays(peaks.samples * n_nodes + peaks.channels)
    rows = groups(keys, n_samples * n_nodes)
    return [rows[start : start + n_nodes] for start in range(0, len(rows), n_nodes)]


def _cells(points: Tensor, stride: int, maps: Tensor) -> tuple[Tensor, Tensor]:
    """The column and row of `maps` that are nearest to each point."""
    x, y = (points / stride).round().long().unbind(dim=-1)
    return x.clamp(0, maps.shape[3] - 1), y.clamp(0, maps.shape[2] - 1)


def _poses(model: Detector, peaks: Peaks, factor: float, poses: list[Any]) -> Found:
    """Each of `poses` is a sample, a score, and a peak or -1 for each node."""
    samples, scores, members = ([pose[field] for pose in poses] for field in range(3))
    points, heights = arrays(model.stage.unscaled(peaks.points) / factor, peaks.scores)
    table = np.pad(np.column_stack([points, heights]), ((0, 1), (0, 0)), constant_values=np.nan)
    chosen = table[np.array(members, np.int64).reshape(-1, len(model.skeleton))]
    return Found(
        samples=np.array(samples, np.int64),
        scores=np.array(scores),
        points=chosen[..., :2],
        point_scores=chosen[..., 2],
    )
