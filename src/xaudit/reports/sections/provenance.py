"""Where a run came from, and its settings."""

from collections.abc import Iterator, Mapping

from xaudit.reports.document import Block, Table
from xaudit.reports.evidence import Evidence
from xaudit.reports.sections.data import FEATURES_NAMED

_NOT_SET: tuple[object, ...] = (None, [], {})


def provenance(evidence: Evidence) -> Iterator[Block]:
    manifest = evidence.record.manifest
    origin = [
        ["Created", manifest.created],
        ["Seed", str(manifest.seed)],
        ["Software", _pairs(manifest.versions)],
        ["Hardware", _pairs(manifest.hardware)],
    ]
    for role, digest in manifest.inputs.items():
        origin.append([f"SHA-256 of {role}", digest])
    for name, cohort in evidence.record.results.cohorts.items():
        origin.append([f"Digest of cohort {name}", cohort.digest])
    yield Table("Where this run came from.", header=["Item", "Value"], rows=origin)

    settings = {
        name: _as_text(table) for name, table in manifest.spec.items() if isinstance(table, Mapping)
    }
    yield Table(
        "Its settings, defaults included.",
        header=["Table", "Settings"],
        rows=[[name, text] for name, text in settings.items() if text],
    )


def _pairs(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name} {value}" for name, value in values.items())


def _as_text(setting: object) -> str:
    if isinstance(setting, list):
        return ", ".join(_as_text(item) for item in setting[:FEATURES_NAMED])
    if not isinstance(setting, Mapping):
        return str(setting)
    parts = []
    for key, value in setting.items():
        if value in _NOT_SET:
            continue
        if isinstance(value, Mapping):
            parts.append(f"{key}: ({_as_text(value)})")
        else:
            parts.append(f"{key}: {_as_text(value)}")
    return "; ".join(parts)
