"""Run every benchmark, or those named, one at a time."""

import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent
NOT_BENCHMARKS = {"__main__", "timing", "mutants", "mutations"}

names = sys.argv[1:] or sorted({path.stem for path in FOLDER.glob("*.py")} - NOT_BENCHMARKS)
failed = [name for name in names if subprocess.call([sys.executable, FOLDER / f"{name}.py"]) != 0]
if failed:
    sys.exit(f"Did not finish: {', '.join(failed)}")
