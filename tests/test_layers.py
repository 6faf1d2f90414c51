"""Imports run one way, as docs/contributing.md lays out."""

import ast
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]
# Each may import those on the lines below it.
LAYERS = """
    __main__
    cli
    lab
    blocks gnuradio testing
    views
    link
    phy
    io channels
    codec
    codes
    runtime dsp theory
    kernels
    support
"""
DEPTH = {part: depth for depth, line in enumerate(LAYERS.splitlines()) for part in line.split()}


def imports():
    """Pairs of a part and another that it imports."""
    for path in [*ROOT.glob("streamcodec/**/*.py"), *ROOT.glob("blocks/*.py")]:
        parts = [
            part for part in path.relative_to(ROOT).with_suffix("").parts if part != "streamcodec"
        ]
        package = ".".join(["streamcodec", *parts[:-1]])
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and parts != ["__init__"]:
                module = resolve_name("." * node.level + (node.module or ""), package)
                for alias in node.names:
                    top, used, *_ = f"{module}.{alias.name}".split(".")
                    if top == "streamcodec" and used != parts[0]:
                        yield parts[0], used


def test_imports_run_one_way():
    assert {(user, used) for user, used in imports() if DEPTH[used] <= DEPTH[user]} == set()


def test_the_runtime_knows_nothing_of_codes():
    known = {used for user, used in imports() if user == "runtime"}
    assert known == {"support"}


def test_only_the_public_modules_lie_outside_the_rooms():
    loose = {path.stem for path in ROOT.glob("streamcodec/*.py")}
    assert loose == {"__init__", "__main__", "codec", "testing"}
