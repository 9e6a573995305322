"""The exit status after Ctrl-C."""

import subprocess
import sys

INTERRUPTED = """
import runpy
import quadrat.commands.app

quadrat.commands.app.app = lambda **_: exec("raise KeyboardInterrupt")
runpy.run_module("quadrat", run_name="__main__")
"""


def test_ctrl_c_in_generated_code_gives_the_usual_status(tmp_path):
    """Dataclasses and SQLAlchemy run generated code as they are imported, so Ctrl-C can land there."""
    (tmp_path / "interrupted.py").write_text(INTERRUPTED)
    done = subprocess.run([sys.executable, "-m", "interrupted"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")
