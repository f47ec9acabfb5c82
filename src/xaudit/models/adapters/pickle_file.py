"""Any Python object, pickled by pickle or joblib."""

from pathlib import Path
from typing import Any

import joblib


def read(path: Path) -> Any:
    return joblib.load(path)
