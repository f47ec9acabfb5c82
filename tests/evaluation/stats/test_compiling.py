import numba
import pytest
from disks import no_room

from xaudit.evaluation.stats.compiling import kernel


def double(number):
    return 2 * number


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


def is_loaded_from_the_cache():
    compiled = kernel()(double)
    assert compiled(21) == 42
    return bool(compiled.stats.cache_hits)


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_damaged_code_is_compiled_and_kept_again(folder, files):
    assert not is_loaded_from_the_cache()
    (file,) = folder.rglob(files)
    file.write_bytes(file.read_bytes()[:40])
    assert [is_loaded_from_the_cache() for _ in range(2)] == [False, True]


def test_code_runs_though_there_is_no_room_to_keep_it():
    with no_room():
        assert not is_loaded_from_the_cache()
    assert not is_loaded_from_the_cache()
