import os
import sys
import zipfile

import pytest
import torch

from earmark.errors import InputError
from earmark.inference.checkpoint import read_weights


def test_weights_equal_torchs_own(tmp_path):
    base = torch.arange(24.0).view(2, 3, 4)
    weights = {"view": base[1, :, 1:].T, "half": base.half(), "long": base.long()}
    weights |= torch.nn.Conv2d(2, 3, 3).to(memory_format=torch.channels_last).state_dict()
    torch.save({"epoch": 3, "state_dict": weights}, tmp_path / "best.ckpt")
    read = read_weights(tmp_path / "best.ckpt")
    torch.testing.assert_close(read, {name: tensor.float() for name, tensor in weights.items()})


def test_nothing_that_the_pickle_names_is_imported_or_called(tmp_path, monkeypatch):
    (tmp_path / "lab_config.py").write_text("class Settings(dict):\n    pass\n")
    monkeypatch.syspath_prepend(tmp_path)
    settings = __import__("lab_config").Settings(rate=0.1)
    settings.name = "run"

    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    extras = {"config": settings, "hook": MakesFolder(), "set": {1, 2}, "text": b"bytes"}
    torch.save({"state_dict": {"w": torch.ones(2)}, **extras}, tmp_path / "best.ckpt")
    del sys.modules["lab_config"]
    assert read_weights(tmp_path / "best.ckpt")["w"].tolist() == [1, 1]
    assert "lab_config" not in sys.modules
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("damage", ["data.pkl", "data/0"])
def test_a_damaged_checkpoint_is_refused(tmp_path, damage):
    torch.save({"state_dict": {"w": torch.ones(64)}}, tmp_path / "whole.ckpt")
    with (
        zipfile.ZipFile(tmp_path / "whole.ckpt") as whole,
        zipfile.ZipFile(tmp_path / "best.ckpt", "w") as cut,
    ):
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[: 32 if name.endswith(damage) else None])
    with pytest.raises(InputError, match="is damaged"):
        read_weights(tmp_path / "best.ckpt")
