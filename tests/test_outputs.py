"""No output destroys a file that the user wants."""

import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from streamcodec import Flowgraph, InputError, Signal, blocks, load_flowgraph
from streamcodec.io.byteio import open_input, write_whole
from streamcodec.runtime import BlockError

GOLDEN = Path(__file__).parent / "golden"
DATA = np.random.default_rng(0).bytes(400)
COPY = """
imports: [mine.py]
params: {to: out}
blocks:
  source: {type: raw_source, path: in}
  sink: {type: raw_sink, path: $to}
connect: [source >> sink]
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")


@pytest.fixture(autouse=True)
def files(in_scratch_folder):
    for name, text in {"copy.yaml": COPY, "mine.py": "import near", "near.py": "# mine"}.items():
        Path(name).write_text(text)
    Path("in").write_bytes(DATA)
    Path("log").write_bytes(b"old")


def copy_command(to, **streams):
    command = [sys.executable, "-m", "streamcodec", "run", "copy.yaml", "--json", "--watch"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run([*command, "--set", f"to={to}"], check=True, timeout=200, **pipes)


@on_linux
@pytest.mark.parametrize(
    "name", ["/dev/fd/{}", "/proc/self/fd/{}", "/proc/thread-self/fd/{}", "folder/{}", "link"]
)
def test_a_descriptor_is_used_where_it_stands(name):
    with open("log", "r+b", buffering=0) as log:
        os.symlink("/dev/fd", "folder")
        os.symlink(f"folder/{log.fileno()}", "link")
        path = Path(name.format(log.fileno()))
        log.seek(1)
        with open_input(path) as file:
            assert file.read() == b"ld"
        write_whole(path, b"new")
        log.write(b"end")
    assert Path("log").read_bytes() == b"oldnewend"


@on_linux
def test_another_process_keeps_its_log():
    with open("log", "ab") as log:
        process = subprocess.Popen("cat", stdin=subprocess.PIPE, stdout=log)
    write_whole(Path(f"/proc/{process.pid}/fd/1"), b"new")
    process.communicate(b"end")
    assert Path("log").read_bytes() == b"oldnewend"


@on_linux
@pytest.mark.parametrize(
    ("to", "stream"), [("/dev/stdout", "stdout"), ("/dev/stderr", "stderr"), ("log", "stdout")]
)
def test_a_redirected_stream_is_appended_to_and_the_report_takes_the_other(to, stream):
    with open("log", "ab") as log:
        done = copy_command(to, **{stream: log})
    assert Path("log").read_bytes() == b"old" + DATA
    assert json.loads((done.stdout or done.stderr).splitlines()[-1]) == {"sink": {"bytes": 400}}


@on_linux
def test_the_report_never_joins_the_data_in_a_pipe():
    assert copy_command("/dev/fd/1", stderr=subprocess.STDOUT).stdout == DATA


@on_linux
def test_two_sinks_cannot_share_a_pipe():
    source, ends = blocks.RawSource(path="in"), os.pipe()
    names = f"/dev/fd/{ends[1]}", f"/proc/self/fd/{ends[1]}"
    with pytest.raises(BlockError, match="another output"):
        Flowgraph(*(source >> blocks.RawSink(path=name) for name in names)).run()
    for end in ends:
        os.close(end)


@pytest.mark.parametrize("name", ["copy.yaml", "mine.py", "near.py"])
@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_a_flowgraph_keeps_its_own_files(name, link):
    before = Path(name).read_bytes()
    if link:
        link(name, "alias")
    with pytest.raises(BlockError, match="would overwrite a file of the flowgraph"):
        load_flowgraph("copy.yaml", to="alias" if link else name).run()
    assert Path(name).read_bytes() == before


def test_a_script_keeps_its_own_files(monkeypatch):
    monkeypatch.setitem(sys.modules, "script", type(sys)("script"))
    sys.modules["script"].__file__ = "near.py"
    with pytest.raises(BlockError, match="would overwrite a file of the running program"):
        Flowgraph(blocks.RawSource(path="in") >> blocks.RawSink(path="near.py")).run()


@pytest.mark.parametrize(
    ("flowgraph", "source"), [("encode", "in"), ("decode", GOLDEN / "v1.sigmf-data")]
)
def test_a_profile_is_kept(cli, flowgraph, source):
    shutil.copy(GOLDEN / "v1.toml", "p.toml")
    with pytest.raises(BlockError, match="would overwrite the profile"):
        load_flowgraph(flowgraph, input=source, output="./p.toml", profile="p.toml").run()
    done = cli(flowgraph, source, "p.toml", "--profile", "p.toml", status=2)
    assert "would overwrite the profile" in done.errors
    assert Path("p.toml").read_bytes() == (GOLDEN / "v1.toml").read_bytes()


@pytest.mark.parametrize("params", [{"input": "loop"}, {"output": "loop"}, {"output": "loop/a"}])
def test_a_loop_of_links_is_named(params):
    os.symlink("loop", "loop")
    with pytest.raises(BlockError, match=r"loop(/a)?: Too many levels") as caught:
        load_flowgraph("encode", **{"input": "in", "output": "out"} | params).run()
    assert caught.value.exit_status == 2
    os.symlink("loop.toml", "loop.toml")
    with pytest.raises(InputError, match=r"loop\.toml: Too many levels"):
        blocks.Framer(profile="loop.toml")


@pytest.fixture
def held_open(monkeypatch):
    """As on Windows, while another program has the target open."""

    def refuse(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(Path, "replace", refuse)


def test_a_received_file_that_cannot_take_its_name_is_kept(held_open):
    Path("log.new").write_text("older")
    microphone = {"type": "sound_file_source", "path": GOLDEN / "v1.flac"}
    with pytest.raises(BlockError, match=r"open in another program.*log\.new-2$"):
        load_flowgraph("receive", output="log", microphone=microphone).run()
    assert [Path(name).read_bytes() for name in ("log", "log.new")] == [b"old", b"older"]
    assert Path("log.new-2").read_bytes() == b"streamcodec, format 1\n" * 9


def test_a_recording_that_cannot_take_its_name_keeps_its_metadata(held_open):
    with blocks.SigmfSink(path="a.sigmf-meta") as sink:
        sink.process(Signal(values=np.ones(2, np.float32)))
        with pytest.raises(Exception, match=r"a\.sigmf-data\.new, and .*a\.sigmf-meta\.new"):
            sink.flush()
    assert np.fromfile("a.sigmf-data.new", "<f4").tolist() == [1, 1]
    assert "core:sha512" in json.loads(Path("a.sigmf-meta.new").read_text())["global"]
