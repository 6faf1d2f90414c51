"""python -m benchmarks [NAME ...]: print the tables that docs/performance.md quotes."""

import argparse
from importlib import import_module
from pathlib import Path

NAMES = [
    "baseline",
    "error_rates",
    "decoder",
    "flowgraph",
    "signals",
    "steering",
    "reed_solomon",
    "interfaces",
    "command_line",
    "thesis",
    "modem",
    "modem_faults",
    "sweeps",
    "error_floor",
    "peers",
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
parser.add_argument("--only", default="", help="only the rows whose name starts with this")
parser.add_argument("--runs", type=int, help="how many runs a row of `baseline` or `modem` takes")
parser.add_argument(
    "--rooms", type=Path, metavar="FOLDER", help="measured impulse responses, as WAV files"
)
options = parser.parse_args()
if options.rooms and not any(options.rooms.glob("*.wav")):
    parser.error(f"{options.rooms} has no .wav file")
for name in options.names or NAMES:
    if name not in NAMES:
        parser.error(f"choose from {', '.join(NAMES)}")
    module = import_module(f"benchmarks.{name}")
    print(f"\n## {name}\n{module.__doc__}\n")
    module.main(options)
