"""Points, boxes, poses and masks, all reduced to a centre and a few other complex numbers."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from earmark.arrays import Floats, Records, Singles, records
from earmark.detections import Detections
from earmark.geometry.masks import Masks, on_image
from earmark.geometry.poses import is_visible, visible_nodes
from earmark.jit import kernel
from earmark.tracking.offline.motion import squared

Plane: TypeAlias = NDArray[np.complex128]  # x + iy

_SAMPLE = 5000  # poses that the usual shape is taken from
_SIZE_RANGE = 4.0  # sizes are held within this factor of the median, as half a pose has none
_LEAST_LEVERAGE = 0.01  # stands in for that of a single node, which has no direction
_LEAST_MISFIT = 0.01  # even of two nodes, which always fit

# A least-squares fit of the usual shape. If each node errs with a variance of 1, the axis does so
# with 1 / `leverage` and the centre with `reach`. `misfit` is the nodes' mean square, in axes.
_FIT = np.dtype(
    [("centre", "c16"), ("axis", "c16"), ("leverage", "f8"), ("reach", "f8"), ("misfit", "f8")]
)


class Measure(NamedTuple):
    at: Plane
    blur: Floats  # the variance that it has from missing nodes


class Bodies(NamedTuple):
    centres: Plane
    blur: Floats  # the variance that a centre has from missing nodes
    outlines: list[Measure]  # heading and length, or width and height, and a mask's long axis
    sizes: Floats  # in pixels
    contortion: Floats  # how far the pose is from the usual shape: 0 for a median one
    postures: Singles | None  # (rows, features): the nodes as the animal sees them, and its size


def as_plane(points: Floats) -> Plane:
    """For an array whose last axis is x and y."""
    return np.ascontiguousarray(points).view(np.complex128)[..., 0]


def bodies_of(detections: Detections, body_size: float) -> Bodies:
    """Every row must have a visible node. `body_size` becomes the median size."""
    d, none = detections, np.zeros(len(detections))
    if d.n_nodes == 1:
        return Bodies(as_plane(d.points[:, 0]), none, [], none + body_size, none, None)

    fits, postures = records(len(d), _FIT), np.zeros((len(d), 2 * d.n_nodes + 1), np.float32)
    _align(d.points, _usual_shape(d.points), fits, postures)
    lengths, has_posture = abs(fits.axis), d.n_nodes > 2
    length = np.median(lengths[lengths > 0]) if lengths.any() else 1.0
    sizes = np.where(lengths > 0, lengths / length, 1).clip(1 / _SIZE_RANGE, _SIZE_RANGE)
    postures[:, -1] = np.log(sizes) * np.sqrt(d.n_nodes)  # since size moves every node

    # Which nodes are missing changes slowly, so the error that it brings does not show as jitter.
    usual = max(np.median(fits.misfit[d.n_visible >= np.median(d.n_visible)]), _LEAST_MISFIT)
    spread = usual * length**2
    axes = Measure(fits.axis, spread * (1 / fits.leverage - 1 / d.n_nodes).clip(0))
    centres, outlines, blur = fits.centre, [axes], spread * (fits.reach - 1 / d.n_nodes).clip(0)
    if d.masks is not None:
        centroids, long_axes = _mask_moments(d.masks)
        centres = np.where(np.isfinite(centroids), centroids, centres)
        outlines.append(Measure(long_axes, none))
    contortion = np.log((1 + fits.misfit / usual) / 2) * has_posture
    return Bodies(
        centres, blur, outlines, sizes * body_size, contortion, postures if has_posture else None
    )


def _usual_shape(points: Floats) -> Plane:
    """The full Procrustes mean (Kent, 1994), about its centre and with a mean square of 1."""
    points = points[:: len(points) // _SAMPLE + 1]
    seen = visible_nodes(points)
    nodes = np.where(seen, as_plane(points), 0)
    nodes = (nodes - (nodes.sum(1) / seen.sum(1))[:, None]) * seen
    nodes /= np.maximum(np.linalg.norm(nodes, axis=1, keepdims=True), 1e-9)
    together = np.maximum(seen.T.astype(float) @ seen, 1)
    shape = np.linalg.eigh(nodes.T @ nodes.conj() / together)[1][:, -1]
    return (shape - shape.mean()) / max(shape.std(), 1e-9)


@kernel
def _align(points: Floats, shape: Plane, fits: Records, postures: Singles) -> None:
    """Fit node = centre + axis · shape to each pose, so that a missing node moves neither."""
    for row in range(len(points)):
        pose, fit = points[row], fits[row]
        count, spread, middle, usual, product = 0.0, 0.0, 0j, 0j, 0j
        for node in range(len(shape)):
            if is_visible(pose[node, 0], pose[node, 1]):
                at = complex(pose[node, 0], pose[node, 1])
                count, middle, usual = count + 1, middle + at, usual + shape[node]
                spread += squared(shape[node])
                product += at * shape[node].conjugate()
        middle, usual = middle * (1 / count), usual * (1 / count)
        spread -= count * squared(usual)
        fit.leverage = max(spread, _LEAST_LEVERAGE)
        fit.reach = 1 / count + squared(usual) / fit.leverage
        if spread > _LEAST_LEVERAGE:
            fit.axis = (product - count * middle * usual.conjugate()) * (1 / spread)
        fit.centre = middle - fit.axis * usual
        for node in range(len(shape)):
            if squared(fit.axis) > 1e-12 and is_visible(pose[node, 0], pose[node, 1]):
                at = complex(pose[node, 0], pose[node, 1]) - fit.centre
                off = at * fit.axis.conjugate() * (1 / squared(fit.axis)) - shape[node]
                postures[row, 2 * node], postures[row, 2 * node + 1] = off.real, off.imag
                fit.misfit += squared(off) / count


def _mask_moments(masks: Masks) -> tuple[Plane, Plane]:
    """Centroids, and long axes at twice their angle, since a mask has no head and no tail."""
    offsets, strips, areas, centroids = on_image(masks)
    owner = np.repeat(np.arange(len(areas)), np.diff(offsets))
    y, first, stop = strips[: offsets[-1]].T.astype(float)
    width, dx, dy = (
        stop - first,
        (first + stop - 1) / 2 - centroids[owner, 0],
        y - centroids[owner, 1],
    )
    xx, yy, xy = (
        np.bincount(owner, width * moment, len(areas)) / np.maximum(areas, 1)
        for moment in (dx * dx + width * width / 12, dy * dy, dx * dy)
    )
    return as_plane(centroids), as_plane(
        np.column_stack([xx - yy, 2 * xy]) / np.sqrt(xx + yy + 1)[:, None]
    )
