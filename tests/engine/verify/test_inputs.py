from dataclasses import replace

import xaudit
from xaudit.engine.manifest import describe
from xaudit.engine.spec import read_spec
from xaudit.engine.verify.inputs import is_spec_of

SPEC = '[data]\ntable = "t.csv"\nlabel = "y"\n[models.m]\nrecipe = "logistic"\n'


def test_a_run_from_before_a_key_was_added_still_knows_its_spec(tmp_path):
    path = tmp_path / "audit.toml"
    path.write_text(SPEC)
    earlier = describe(read_spec(path))
    del earlier["data"]["keep"]
    run = xaudit.score([0, 1], [0.2, 0.8], resamples=200)
    run = replace(run, manifest=run.manifest.model_copy(update={"spec": earlier}))
    assert is_spec_of(run, path)
    path.write_text(SPEC.replace('"y"', '"dx"'))
    assert not is_spec_of(run, path)
