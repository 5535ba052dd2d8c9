"""The `rmem` command."""

import os
import sys


def main() -> None:
    # A matrix times one vector gains little from threads, and OpenBLAS's would spin on every core of a shared server.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if (
        sys.argv[1:2] == ["hook"] and "--help" not in sys.argv
    ):  # before click, which takes longer to import than a hook may
        from rmem_graph.agents.hook import run

        run(sys.argv[2:])
        return
    from rmem_graph.cli.app import run_command

    run_command()
