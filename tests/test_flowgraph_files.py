import json
from importlib.metadata import version
from pathlib import Path

import pytest

from streamcodec import InputError, load_flowgraph

GOOD = """\
params: {count: 10, factor: 1e-1}
blocks:
  source: {type: null_source, samples: $count}
  louder:
    type: gain
    factor: $factor
  sink: null_sink
connect:
  - source >> louder >> sink
"""


def load(text, name="graph.yaml", **params):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_flowgraph(name, **params)


@pytest.mark.parametrize(
    "text",
    [
        GOOD,
        GOOD.replace("\n", "\r\n\r\n"),
        GOOD.encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        GOOD.replace("type: gain", "Type: Gain")
        .replace("blocks", "BLOCKS")
        .replace("samples", "Samples"),
        GOOD.replace(" >> ", ">>").replace("count: 10", "count: 1e1"),
        GOOD.replace("connect:", "  tail: louder >> sink\nconnect:").replace(
            "- source >> louder >> sink", "- source >> tail"
        ),
    ],
)
def test_forms_of_one_file(text):
    assert load(text).run()["sink"].items == 10


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("type: gain", "type: gian", 5, "Did you mean 'gain'"),
        ("factor: $factor", "factr: 2", 6, "Did you mean 'factor'"),
        ("factor: $factor", "factor: loud", 6, "valid number, not 'loud'"),
        ("factor: $factor", "factor: 0,5", 6, "valid number, not '0,5'"),
        ("factor: $factor", "factor: true", 6, "should be a number"),
        ("$factor", "$facter", 6, "Did you mean 'factor'"),
        ("$factor", "${__import__('os').getpid()}", 6, "valid number"),
        ("$factor", "!!python/name:os.getpid ''", 6, "tags"),
        ("    type: gain\n", "", 4, "needs one type"),
        ("    type", "\ttype", 5, "tab"),
        (">> louder", ">> loudr", 9, "Did you mean 'louder'"),
        (">> louder", ">> louder.signl", 9, "Did you mean 'signal'"),
        (" >> louder >>", " -> louder ->", 9, "a >> b"),
        (" >> louder", "", 4, "input 'signal' of 'louder' is open"),
        ("type: gain\n    factor: $factor", "type: rs_encoder", 8, "gives Signal"),
        ("source >> louder >> sink", "louder >> louder", 9, "cycle"),
        ("  sink:", "  source:", 7, "duplicate key"),
        ("connect:", "conect:", 8, "Did you mean 'connect'"),
        ("null_source, samples: $count", "bit_source,\n    profile: {sectons: 9}", 4, "'sections'"),
    ],
)
def test_mistakes_name_the_file_the_line_and_a_remedy(old, new, line, message):
    with pytest.raises(InputError, match=rf"^graph\.yaml:{line}: .*{message}"):
        load(GOOD.replace(old, new))


def laughs():
    lines = [f"  a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    return "\n".join(["params:", "  a0: &a0 1", *lines])


@pytest.mark.parametrize(
    "text",
    ["", "[1]", b"\x80\xff", "[" * 5000, "#" * 300_000, laughs(), "a: &a [*a]"],
    ids=range(7),
)
def test_hostile_files_are_refused(text):
    with pytest.raises(InputError, match=r"^graph\.yaml"):
        load(text)


PYTHON = """\
from streamcodec import blocks

def flowgraph(count=3):
    return blocks.NullSource(samples=count) >> blocks.NullSink(name="sink")
"""


def test_python_files_take_parameters(cli):
    load(PYTHON, "graph.py")
    assert json.loads(cli("run", "graph.py", "--set", "count=8", "--json").stdout) == {
        "sink": {"items": 8}
    }
    with pytest.raises(InputError, match=r"graph\.py:4: .*Did you mean 'samples'"):
        load(PYTHON.replace("samples", "sample"), "graph.py")


def test_run_takes_a_spelled_out_code(cli):
    code = "profile={sections: 256, parity: 8, rate: 0.5, gap_db: 5}"
    result = json.loads(
        cli("run", "awgn", "--set", code, "--set", "frames=5", "--set", "ebn0=7", "--json").stdout
    )
    assert [result["ber"][key] for key in ("frames", "frame_errors", "bits")] == [5, 0, 5 * 243 * 8]


def test_exit_status(cli):
    assert "Did you mean 'ebn0'" in cli("run", "awgn", "--set", "ebno=3", status=2).errors
    assert "Did you mean 'awgn'" in cli("run", "awng", status=2).errors
    assert "3 lost" in cli("run", "awgn", "--set", "ebn0=0", "--set", "frames=3").stdout.decode()


def test_listings(cli):
    assert cli("--version").stdout.split() == [b"streamcodec", version("streamcodec").encode()]
    assert b"block-1.5" in cli("profiles").stdout
    assert b"soft_decoder" in cli("blocks").stdout
    assert b"ebn0_db" in cli("blocks", "awgn").stdout
