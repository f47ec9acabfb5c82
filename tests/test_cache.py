import pytest
from projects import write_project

import xaudit
from xaudit import InputError, cache


@pytest.fixture
def spec(tmp_path, monkeypatch):
    monkeypatch.setenv("XAUDIT_CACHE", str(tmp_path / "cache"))
    return write_project(tmp_path)


def test_a_cache_that_others_can_write_is_refused(spec):
    cache.location().mkdir(parents=True)
    cache.location().chmod(0o777)
    with pytest.raises(InputError, match="open to other users"):
        xaudit.run(spec)


def test_a_library_that_is_not_installed_has_no_version(monkeypatch):
    monkeypatch.setattr(cache, "_LIBRARIES", "numpy no-such-library")
    assert list(cache.library_versions.__wrapped__()) == ["numpy"]
