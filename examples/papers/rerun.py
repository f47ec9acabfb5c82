"""Audit the five papers: python examples/papers/rerun.py DATA_FOLDER OUT_FOLDER [PAPER...]"""

import sys
from pathlib import Path

import xaudit


def rerun(paper: Path, data_folder: Path, out_folder: Path) -> None:
    """Run each spec in a paper's folder, and judge its claims by the published protocol's run."""
    claims = paper / "claims.toml"
    specs = sorted(set(paper.glob("*.toml")) - {claims})
    for spec in specs:
        out = out_folder / f"{paper.name}-{spec.stem}"
        result = xaudit.run(spec, out=out, data_folder=data_folder, overwrite=True)
        print(f"{paper.name}, {spec.stem}: {result.summary().headline}", flush=True)

    published = out_folder / f"{paper.name}-published"
    out = out_folder / f"{paper.name}-claims"
    print(xaudit.claims(claims, run=published, out=out, overwrite=True))


def main() -> None:
    data_folder, out_folder, *wanted = sys.argv[1:]
    for claims in sorted(Path(__file__).parent.glob("*/claims.toml")):
        paper = claims.parent
        if not wanted or paper.name in wanted:
            rerun(paper, Path(data_folder), Path(out_folder))


if __name__ == "__main__":
    main()
