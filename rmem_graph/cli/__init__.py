"""The `rmem` command."""

import os
import sys

from rmem_graph.places import anchor_paths


def main() -> None:
    # A matrix times one vector gains little from threads, and OpenBLAS's would spin on every core of a shared server.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    anchor_paths()
    # Before click, which takes longer to import than a hook may take in all.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from rmem_graph.agents.hook import run

        run(sys.argv[2:])
        return
    from rmem_graph.cli.app import run_command

    run_command()
