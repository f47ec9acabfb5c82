"""Run every benchmark, or those named, one at a time."""

import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent
NOT_BENCHMARKS = {"__main__", "architectures", "timing", "mutants", "mutations"}


def main(names: list[str]) -> None:
    if not names:
        names = sorted({path.stem for path in FOLDER.glob("*.py")} - NOT_BENCHMARKS)
    failed = []
    for name in names:
        exit_status = subprocess.call([sys.executable, FOLDER / f"{name}.py"])
        if exit_status != 0:
            failed.append(name)
    if failed:
        sys.exit(f"Did not finish: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
