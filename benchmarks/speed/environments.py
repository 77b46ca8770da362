"""Each peer's own Python environment, made on first use from its file in peers/."""

import os
import subprocess
import sys
from pathlib import Path

from speed.race import OURS

HERE = Path(__file__).resolve().parent
ROOT, TOOLS = HERE.parents[1], Path(sys.executable).parent


def python_of(environment: str) -> Path:
    if environment == OURS:
        return Path(sys.executable)
    wanted, folder = HERE / "peers" / f"{environment}.txt", ROOT / ".peers" / environment
    python, installed = folder / "bin" / "python", folder / "installed.txt"
    if not installed.exists() or installed.read_text() != wanted.read_text():
        print(f"Installing {environment}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        # Box2D's build looks for SWIG on the path, and uv for its settings in pyproject.toml.
        variables = os.environ | {"PATH": f"{TOOLS}{os.pathsep}{os.environ['PATH']}"}
        install = [TOOLS / "uv", "pip", "install", "--quiet", "-r", wanted]
        subprocess.run([*install, "--python", python], cwd=ROOT, env=variables, check=True)
        installed.write_text(wanted.read_text())
    return python
