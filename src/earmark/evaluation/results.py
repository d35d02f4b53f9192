"""The two blocks as Python objects, and a table that compares several."""

import copy
import math
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

_COLUMNS = {
    "IDSW": "id_switches",
    "IDF1": "idf1",
    "IDF1m": "idf1_matched",
    "purity": "mean_track_purity",
    "cov": "mean_gt_coverage",
    "MT": "mostly_tracked",
    "ML": "mostly_lost",
    "Frag": "fragmentations",
    "matched": "n_matched",
}
_LEGEND = (
    "Lower is better for IDSW (switches), ML (mostly lost) and Frag (fragmentations), and higher "
    "for the rest. IDF1m is IDF1 over matched detections, cov is coverage and MT mostly tracked."
)


class _Block(SimpleNamespace):
    """Its attributes are the block's JSON keys."""

    def as_dict(self) -> dict[str, Any]:
        return copy.deepcopy(vars(self))


class IdentityMetrics(_Block):
    """sleap-nn's own identity metrics: the report's top-level keys, up to `notes`."""

    def summary(self) -> str:
        return _line(self, _COLUMNS)


class MOTMetrics(_Block):
    """TrackEval's CLEAR, IDF1 and HOTA: the keys of the report's `mot` block."""

    def summary(self) -> str:
        names = ("IDSW", "IDF1", "HOTA", "MOTA", "MOTP", "MT", "PT", "ML", "Frag")
        return _line(self, {name: name.lower() for name in names})


def compare_identity_metrics(arms: Mapping[str, IdentityMetrics]) -> str:
    """A Markdown table with a row for each named result, and a legend."""
    rows = [["arm", *_COLUMNS], ["---"] * (len(_COLUMNS) + 1)]
    for name, metrics in arms.items():
        cells = (_shown(getattr(metrics, key)) for key in _COLUMNS.values())
        rows.append([str(name).replace("|", "\\|"), *cells])
    return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), "", _LEGEND])


def _line(block: _Block, columns: dict[str, str]) -> str:
    return "  ".join(f"{name}={_shown(getattr(block, key))}" for name, key in columns.items())


def _shown(value: float) -> str:
    if isinstance(value, int):
        return str(value)
    return "n/a" if math.isnan(value) else f"{value:.4f}"
