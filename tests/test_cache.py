import pytest
from disks import no_room
from helpers import cli, risks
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


ENTRIES = {"small": b"an embedding " * 10, "large": b"a fitted fold " * 10_000}


def overwrite(path, old, new):
    path.write_bytes(path.read_bytes().replace(old, new))


def garble_database(folder):
    (folder / "cache.db").write_bytes(b"x" * 5000)


def garble_pages(folder):
    content = (folder / "cache.db").read_bytes()
    (folder / "cache.db").write_bytes(content[:8192].ljust(len(content), b"\xff"))


def cut_short(folder):
    for file in (folder / "cache.db", *folder.rglob("*.val")):
        file.write_bytes(file.read_bytes()[:5000])


def change_values(folder):
    overwrite(folder / "cache.db", b"embedding", b"embezzled")
    overwrite(next(folder.rglob("*.val")), b"fold", b"fool")


def lose_files(folder):
    (folder / "cache.db").unlink()


DAMAGES = [garble_database, garble_pages, cut_short, change_values, lose_files]


@pytest.fixture(params=DAMAGES)
def damaged(request, spec):
    """The folder of a cache that another process left, and that was damaged since."""
    earlier = cache.Store(cache.location())
    earlier.keep(ENTRIES)
    earlier._database.close()
    request.param(cache.location())
    return cache.location()


def test_a_damaged_entry_is_missing_and_can_be_kept_again(damaged):
    store = cache.store()
    assert [store.get(name) for name in ENTRIES] == [None, None]
    store.keep(ENTRIES)
    assert {name: store.get(name) for name in ENTRIES} == ENTRIES


def test_a_damaged_cache_can_be_cleared_and_other_files_stay(damaged):
    (damaged / "notes.txt").write_text("mine")
    done = cli("cache", "--clear")
    assert done.exit_code == 0 and " 0 entries" in done.output
    assert [path.name for path in damaged.rglob("*") if path.is_file()] == ["notes.txt"]


def test_a_run_on_a_damaged_cache_gives_the_same_findings(spec, caplog):
    cache.location().mkdir(mode=0o700, parents=True)
    garble_database(cache.location())
    light = {
        "data": {"table": risks(100), "label": "y", "features": ["risk"]},
        "models": {"m": {"recipe": "logistic", "explainers": []}},
        "protocol": {"folds": 2},
        "evaluation": {"resamples": 200},
    }
    assert xaudit.run(light).findings == xaudit.run(light, cache=False).findings
    assert "was damaged" in caplog.text and cache.store().size()[0] > 0


def test_without_room_the_work_goes_on_and_what_was_kept_stays(spec):
    store = cache.store()
    store.keep({"earlier": b"kept"})
    with no_room():
        for content in ENTRIES.values():
            assert cache.remembered(lambda content=content: content, content) == content
    assert store.get("earlier") == b"kept" and store.size()[0] == 1
    with no_room():
        done = cli("cache", "--clear")
    assert done.exit_code == 0 and store.get("earlier") is None


def test_a_cache_that_cannot_be_made_is_done_without(spec, monkeypatch, caplog):
    monkeypatch.setenv("XAUDIT_CACHE", str(spec))
    assert cache.remembered(lambda: 7, "seven") == 7
    assert caplog.text.count("The work goes on without it") == 1
