"""A built wheel works from outside the checkout."""

import os
import site
import subprocess
import sys
import venv
from pathlib import Path

TOP = Path(__file__).parent.parent


def test_the_wheel_asks_packs_installs_and_explores(example, tmp_path):
    def run(*command):
        path = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run(command, cwd=example, capture_output=True, text=True, env=os.environ | path)
        assert done.returncode == 0, done.stderr
        return done.stdout

    environment = tmp_path / "environment"
    programs = environment / "bin"
    venv.create(environment)
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, TOP)
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        programs / "python",
        "install",
        "--no-deps",
        "--no-index",
        *tmp_path.glob("*.whl"),
    )
    # Borrow the dependencies. A path in a .pth file does not bring along that folder's own link to the checkout.
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(site.getsitepackages()[0])

    assert (
        run(
            programs / "python", "-c", "import rmem_graph, indexers; print(rmem_graph.__file__, indexers.__file__)"
        ).count(str(environment))
        == 2
    )
    assert "faint" in run(programs / "rmem", "ask", "faint calls")
    assert "query_pack.md" in run(programs / "rmem", "pack")
    run(programs / "rmem", "install", "--agent", "claude")
    assert {path.name for path in example.glob(".claude/skills/rmem-*")} == {
        path.name for path in TOP.glob("skills/rmem-*")
    }
    run(programs / "rmem", "explore", "--export", tmp_path / "page.html")
    assert "claim:C2" in (tmp_path / "page.html").read_text("utf-8")
