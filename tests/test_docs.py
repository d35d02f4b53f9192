import re
import runpy
from pathlib import Path

import pytest
from support import load, save

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_options_page_is_current(capsys):
    runpy.run_path(str(ROOT / "recipes/options_page.py"), run_name="__main__")
    assert capsys.readouterr().out == (ROOT / "docs/options.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_python_examples_run(pair, capsys):
    save(load("in.slp"), "predictions.slp")
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S):
        exec(example, {})
        promised = re.findall(r"print\(.*\)  # (.*)", example)
        assert promised
        assert capsys.readouterr().out.splitlines() == promised
