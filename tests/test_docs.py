"""Every example in the docs runs, page by page and in order."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from streamcodec.runtime import reference
from streamcodec.runtime.registry import installed_blocks

ROOT = Path(__file__).parents[1]
PAGES = sorted(ROOT.glob("docs/*.md"))


# A block whose first line names a file is saved under that name. A `console` block needs a sound
# card, a cluster or minutes, and a test of its own covers it.
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page):
    text = page.read_text()
    for link in re.findall(r"\]\(([^)#]+)", text):
        assert (page.parent / link).exists()
    Path("photo.jpg").write_bytes(os.urandom(5000))
    programs = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    }
    for kind, code in re.findall(r"```(python|yaml|sh)\n(.*?)```", text, re.DOTALL):
        if named := re.match(r"# (\w+\.(py|yaml))\n", code):
            Path(named[1]).write_text(code)
        else:
            command = [sys.executable, "-c", code] if kind == "python" else ["bash", "-ec", code]
            assert kind != "yaml"
            assert subprocess.run(command, env=programs, timeout=200).returncode == 0


def test_the_block_reference_is_current():
    assert (ROOT / "docs/blocks.md").read_text() == reference.markdown(installed_blocks()) + "\n"


def test_blocks_are_found_through_the_entry_point_group(cli):
    Path("extra-1.dist-info").mkdir()
    Path("extra-1.dist-info/METADATA").write_text("Name: extra\nVersion: 1\n")
    Path("extra-1.dist-info/entry_points.txt").write_text(
        "[streamcodec.blocks]\na = extra\nb = absent\n"
    )
    Path("extra.py").write_text(
        "from streamcodec.blocks import Gain\nclass Louder(Gain):\n    'Twice.'\n"
    )
    done = cli("blocks")
    assert re.search(rb"louder +Twice", done.stdout)
    assert "Skipping the blocks of absent" in done.errors
