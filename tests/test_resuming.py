"""A sweep resumes an unchanged problem, and measures a changed one again."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import streamcodec
from streamcodec.lab import Sweep, digests
from streamcodec.lab.plan import plan_curve
from streamcodec.runtime.files import python_flowgraph

GRAPH = """\
imports: [mine.py]
blocks: {bits: bit_source, send: pam_modulator, own: own, decide: pam_demodulator, ber: ber_sink}
connect: [bits >> send >> own >> decide >> ber, bits >> ber.reference]
"""
BLOCK = """\
import dataclasses, enum, functools, os, threading, typing
from pathlib import Path
import numba, numpy as np
from streamcodec import Block, Flowgraph, Samples, blocks, setting
{top}
class Own(Block):
    {member}
    def process(self, signal: Samples) -> Samples:
        return dataclasses.replace(signal, values=signal.values + {offset})
"""
SCRIPT = """
source, ber = blocks.BitSource(), blocks.BerSink()
link = blocks.PamModulator() >> Own() >> blocks.PamDemodulator()
graph = Flowgraph(source >> link >> ber, source >> ber.reference)
"""
# Each has the number § somewhere: code above the block, a member of it, and what it adds.
HIDING_PLACES = {
    "list": ("TAPS = [0, §]", "", "TAPS[1]"),
    "dict of sets": ("T = {'a': {'x', 'y', 'z', '§'}}", "", "float(min(T['a']))"),
    "array": ("T = np.full(5000, 0.0)\nT[2500] = §", "", "T.sum()"),
    "cached": ("@functools.cache\ndef f(): return §", "", "f()"),
    "static": ("", "@staticmethod\n    def f(): return §", "self.f()"),
    "class method": ("", "@classmethod\n    def f(cls): return §", "self.f()"),
    "cached property": ("", "@functools.cached_property\n    def f(self): return §", "self.f"),
    "class data": ("", "T: typing.ClassVar[list] = [§]", "self.T[0]"),
    "setting": ("", "x: float = setting(§, about='x')", "self.x"),
    "set up": ("", "def __post_init__(self): self.x = §", "self.x"),
    "closure": ("def make(x): return lambda: x\nf = make(§)", "", "f()"),
    "keyword default": ("def f(*, x=§): return x", "", "f()"),
    "partial": ("f = functools.partial(max, 0, §)", "", "f()"),
    "numba": ("X = §\n@numba.njit\ndef f(): return X", "", "f()"),
    "ufunc": ("@numba.vectorize\ndef f(x): return x + §", "", "f(0)"),
    "callable": ("class F:\n  def __call__(self): return §\nf = F()", "", "f()"),
    "dataclass": ("@dataclasses.dataclass\nclass D:\n  x: float = §", "", "D().x"),
    "enum": ("class E(enum.Enum):\n  X = §", "", "E.X.value"),
    "named tuple": ("class N(typing.NamedTuple):\n  x: float = §", "", "N().x"),
    "beside a lock": ("T = [threading.Lock(), §]", "", "T[1]"),
}


def block_text(top="", member="", offset="0"):
    return BLOCK.format(top=top, member=member, offset=offset)


def write_graph(*parts):
    Path("graph.yaml").write_text(GRAPH)
    Path("mine.py").write_text(block_text(*parts))


def key(subject="graph.yaml"):
    identity = plan_curve(subject, "", [], {}).problems[0].identity
    assert not identity.doubt
    return identity.key


def script_key(text):
    scope = {"__name__": "__main__"}
    exec(text + SCRIPT, scope)
    return key(scope["graph"])


def measure():
    with Sweep(max_frames=2, out="a.csv", workers=1) as sweep:
        return sweep.curve("graph.yaml")[0]


@pytest.mark.parametrize("parts", HIDING_PLACES.values(), ids=HIDING_PLACES)
def test_a_scripts_key_follows_all_that_its_block_uses(parts):
    first, second = (block_text(*parts).replace("§", number) for number in "12")
    assert script_key(first) == script_key("\n\nUNUSED = 1\n" + first) != script_key(second)


@pytest.mark.parametrize(
    "parts",
    [
        ("X = np.loadtxt('data/x.dat')", "", "X"),
        ("import near", "", "near.X"),
        ("from near import read", "", "read()"),
        ("", "", "np.loadtxt('data/x.dat')"),
        ("HERE = Path(__file__).parent", "", "np.loadtxt(HERE / 'data' / 'x.dat')"),
        ("", "path: Path = Path('data/x.dat')", "np.loadtxt(self.path)"),
        ("", "", "np.loadtxt('data/%s.dat' % chr(120))"),
        ("", "", "np.loadtxt('data/{}.dat'.format(chr(120)))"),
        ("", "path: str = 'data/x.dat'", "np.loadtxt(self.path)"),
        (
            "",
            "paths: dict = setting({'a': ['data']}, about='')",
            "np.loadtxt(self.paths['a'][0] + '/x.dat')",
        ),
        ("", "folder: Path = Path('.')", "np.loadtxt(next(self.folder.glob('*/*.dat')))"),
    ],
)
def test_changed_data_is_measured_again(parts):
    write_graph(*parts)
    Path("near.py").write_text(
        "import numpy as np\nX = np.loadtxt('data/' + str('x.dat'))\ndef read(): return X"
    )
    Path("data").mkdir()
    Path("data/x.dat").write_text("0")
    assert [(p.resumed, p.total.tally.frame_errors) for p in (measure(), measure())] == [
        (False, 0),
        (True, 0),
    ]
    Path("data/x.dat").write_text("5")
    changed = measure()
    assert (changed.resumed, changed.total.tally.frame_errors) == (False, 2)


def test_the_key_follows_late_imports_the_environment_and_libraries(monkeypatch):
    library = Path("site-packages/gadget").absolute()
    library.mkdir(parents=True)
    Path("elsewhere").mkdir()
    monkeypatch.syspath_prepend(library.parent)
    monkeypatch.syspath_prepend(Path("elsewhere").absolute())
    write_graph("def f():\n  import far, gadget\n  return os.getenv('OFFSET')", "", "f()")
    keys = []
    for far, gadget, offset in (1, 1, 1), (22, 1, 1), (22, 2, 1), (22, 2, 2), (1, 1, 1):
        Path("elsewhere/far.py").write_text(f"X = {far}")
        (library / "__init__.py").write_text(f"X = {gadget}")
        monkeypatch.setenv("OFFSET", str(offset))
        digests.package_digest.cache_clear()
        keys.append(key())
        del sys.modules["far"], sys.modules["gadget"]
    assert len(set(keys)) == 4
    assert keys[0] == keys[-1]
    before = key("block-1")
    versions = digests.library_version
    monkeypatch.setattr(digests, "library_version", lambda n: "0" if n == "numba" else versions(n))
    assert key("block-1") != before


def test_the_key_follows_our_own_source(monkeypatch):
    shutil.copytree(streamcodec.__path__[0], "copy", ignore=shutil.ignore_patterns("__pycache__"))
    keys = [key("block-1")]
    monkeypatch.setattr(streamcodec, "__path__", [*map(os.path.abspath, ["copy"])])
    for edit in "", "# edited":
        with open("copy/codes/sparc/layered.py", "a") as file:
            file.write(edit)
        digests.package_digest.cache_clear()
        keys.append(key("block-1"))
    digests.package_digest.cache_clear()
    assert keys[0] == keys[1] != keys[2]


def test_what_cannot_be_seen_into_is_never_resumed(caplog):
    write_graph("NUMBERS = (0 for _ in iter(int, 1))", "", "next(NUMBERS)")
    assert not measure().resumed
    assert not measure().resumed
    assert "measured afresh" in caplog.text


def test_line_ends_bytecode_folders_and_outputs_leave_the_key_alone(monkeypatch):
    write_graph(
        "import near\nT = np.arange(3)\n@functools.cache\ndef f(): return T[0]",
        "",
        "f() + near.f()",
    )
    Path("near.py").write_text("def f():\n    return 0\n")
    Path("graph.yaml").write_text(
        GRAPH.replace("ber_sink}", "ber_sink, raw: {type: raw_sink, path: x.f32}}").replace(
            "[bits", "[own >> raw, bits"
        )
    )
    before = key()
    np.zeros(3).tofile("x.f32")
    Path("moved").mkdir()
    for path in [*Path().glob("*.py"), Path("graph.yaml")]:
        Path("moved", path).write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert key() == key("moved/graph.yaml") == before

    def other_compiler(source, *arguments):
        """As another version of Python would, it makes other bytecode of the same text."""
        tree = ast.parse(source)
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef):
                node.body[:0] = ast.parse("assert 0 or id").body
        return compile(tree, *arguments)

    monkeypatch.setattr(python_flowgraph, "compile", other_compiler, raising=False)
    assert key() == before


@pytest.mark.slow
def test_another_process_finds_the_same_keys():
    tops = "\n".join(
        f"{top}\nKEPT += [*globals().values()][-1:]" for top, *_ in HIDING_PLACES.values()
    )
    write_graph("KEPT = []\n" + tops.replace("§", "1"), "", "len(KEPT)")
    program = (
        "from streamcodec.lab.plan import plan_curve\nfrom mine import *\n"
        + SCRIPT
        + "print([plan_curve(s, '', [], {}).problems[0].key for s in ('graph.yaml', graph)])"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second
