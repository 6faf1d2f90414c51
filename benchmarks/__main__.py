"""python -m benchmarks [NAME ...]: print the tables that docs/performance.md quotes."""

import argparse
from importlib import import_module

NAMES = [
    "error_rates",
    "decoder",
    "flowgraph",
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
arguments = parser.parse_args()
for name in arguments.names or NAMES:
    if name not in NAMES:
        parser.error(f"choose from {', '.join(NAMES)}")
    module = import_module(f"benchmarks.{name}")
    print(f"\n## {name}\n{module.__doc__}\n")
    module.main(arguments.only)
