"""Every example in the docs runs, page by page and in order."""

import re
from pathlib import Path

import pytest
from examples import pages_with_examples, run_examples

from streamcodec.runtime.registry import installed_blocks
from streamcodec.views import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.slow
@pytest.mark.parametrize("page", pages_with_examples(PAGES), ids=lambda page: page.name)
def test_examples_run(page):
    run_examples(page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / link).exists()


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
