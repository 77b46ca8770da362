"""Each peer's own Python environment, made on first use from its file in peers/."""

import subprocess
import sys
from pathlib import Path

from speed.race import OURS

HERE = Path(__file__).resolve().parent
FOLDER = HERE.parents[1] / ".peers"


def python_of(environment: str) -> Path:
    if environment == OURS:
        return Path(sys.executable)
    wanted, folder = HERE / "peers" / f"{environment}.txt", FOLDER / environment
    python, installed = folder / "bin" / "python", folder / "installed.txt"
    if not installed.exists() or installed.read_text() != wanted.read_text():
        print(f"Installing {environment}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", wanted], check=True)
        installed.write_text(wanted.read_text())
    return python
