"""Running the examples of a page of Markdown, in order and as a reader would."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

# The README's commands that install the project, or play through a real loudspeaker. .ci/run and
# the tests on the virtual sound card do the same.
_LEFT_OUT = re.compile(r"^(python3 -m venv |streamcodec (send|receive) photo.jpg +#).*\n", re.M)


def pages_with_examples(paths):
    return sorted(path for path in paths if _examples(path))


def run_examples(page):
    """A block whose first line names a file is saved under that name, and the others are run."""
    Path("photo.jpg").write_bytes(np.random.default_rng(0).bytes(5000))
    programs = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    }
    for kind, code in _examples(page):
        if named := re.match(r"# (\w+\.(py|yaml))\n", code):
            Path(named[1]).write_text(code, encoding="utf-8")
        else:
            assert kind != "yaml"
            runner = [sys.executable, "-c"] if kind == "python" else ["bash", "-ec"]
            assert subprocess.run([*runner, code], env=programs, timeout=200).returncode == 0, code
    if Path("copy.jpg").exists():
        assert Path("copy.jpg").read_bytes() == Path("photo.jpg").read_bytes()


def _examples(page):
    # A `console` block needs a sound card, a cluster or minutes, and a test of its own covers it.
    text = _LEFT_OUT.sub("", page.read_text(encoding="utf-8"))
    return re.findall(r"```(python|yaml|sh)\n(.*?)```", text, re.DOTALL)
