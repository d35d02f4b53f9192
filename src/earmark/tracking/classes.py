"""An identity model's verdicts, as vectors. Such a model puts each pose on its class's track."""

import re
from typing import Any

import numpy as np

from earmark.detections import NO_TRACK, Detections

_MOST_CLASSES = 256


def has_classes(provenance: dict[str, Any]) -> bool:
    """Whether a file's tracks are an identity model's, which no tracker has replaced since."""
    maker = f"{provenance.get('model_type')} {provenance.get('predictor')}"
    is_retracked = any(provenance.get(key) for key in ("tracking_config", "tracking"))
    return re.search("multi_?class", maker, re.IGNORECASE) is not None and not is_retracked


def with_class_vectors(d: Detections) -> Detections:
    """Each prediction's probability of each class. The others share what its own leaves."""
    rows = np.flatnonzero(~d.is_user & (d.tracks != NO_TRACK))
    used, classes = np.unique(d.tracks[rows], return_inverse=True)
    if d.has_vector.any() or not 2 <= len(used) <= _MOST_CLASSES:
        return d
    scores = np.nan_to_num(d.track_scores[rows], nan=1.0).clip(1 / len(used), 1)
    vectors = np.full((len(d), len(used)), np.nan, np.float32)
    vectors[rows] = ((1 - scores) / (len(used) - 1))[:, None]
    vectors[rows, classes] = scores
    return d.replace(vectors=vectors)
