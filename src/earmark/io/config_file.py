"""`--config` files: options as YAML."""

from pathlib import Path
from typing import Any

import yaml

from earmark.errors import UsageError
from earmark.io.safe import check_readable

_NULL = "tag:yaml.org,2002:null"


def read_config(path: Path) -> list[tuple[str, Any]]:
    """Each `option: value` as typed. Values stay text, so that they mean what a flag's would."""
    check_readable(path)
    try:
        with path.open("rb") as stream:
            root = yaml.compose(stream, yaml.SafeLoader)
        if root is None:
            return []
        if isinstance(root, yaml.MappingNode):
            return _plain(root)
    except (yaml.YAMLError, RecursionError) as error:
        raise UsageError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    raise UsageError(f"{path} must have one 'option: value' a line, such as 'min_hits: 3'.")


def _plain(node: yaml.Node, depth: int = 0) -> Any:
    if isinstance(node, yaml.ScalarNode):
        return None if node.tag == _NULL else node.value
    if depth > 1:
        raise yaml.YAMLError(f"line {node.start_mark.line + 1} is nested too deeply")
    if isinstance(node, yaml.MappingNode):
        return [(_plain(key, depth + 1), _plain(value, depth + 1)) for key, value in node.value]
    return [_plain(item, depth + 1) for item in node.value]
