"""The release that today's code is measured against, built from its commit."""

import os
import subprocess
import sys
import tempfile
import venv
from importlib.metadata import version
from pathlib import Path

VERSION = "0.1.0"
COMMIT = "d96cc912061c0c31fb8c58fba8b0791164ada2f2"
CHECKOUT = Path(__file__).parents[1]
# A ratio should show our change, not theirs.
SAME_LIBRARIES = "numba", "llvmlite", "numpy", "scipy", "pydantic", "rich", "typer"


def python():
    """An interpreter that has the release. The first call builds it, in the user's cache folder."""
    pins = [f"{name}=={version(name)}" for name in SAME_LIBRARIES]
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    folder = cache / "streamcodec" / f"release-{VERSION}"
    interpreter, record = folder / "bin" / "python", folder / "built-with.txt"
    wanted = "\n".join([sys.version, *pins])
    if not record.exists() or record.read_text() != wanted:
        print(f"Building release {VERSION} in {folder}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as scratch:
            source = Path(scratch, "release.zip")
            if subprocess.run(["git", "archive", "-o", source, COMMIT], cwd=CHECKOUT).returncode:
                sys.exit(f"The baseline needs a git clone whose history has commit {COMMIT[:7]}.")
            venv.create(folder, clear=True, symlinks=True, with_pip=True)
            install = [interpreter, "-m", "pip", "install", "-q", f"{source}[all]", *pins]
            subprocess.run(install, check=True)
        record.write_text(wanted)
    return interpreter
