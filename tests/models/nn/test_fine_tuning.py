import pytest
import torch
from model_helpers import SIZE, TINY

from xaudit.fixtures.mri import mri_cohort
from xaudit.models.frameworks import DggXNet
from xaudit.models.nn.backbones import Backbone
from xaudit.models.nn.fine_tuning import cut_below_last_stage


def test_fine_tuning_moves_only_the_last_stage_and_the_head():
    table = mri_cohort(40)
    model = DggXNet((TINY,), SIZE, epochs=2, fine_tuning_epochs=1)
    model.fit(table[["image"]], table.diagnosis)
    names = [name for name, _ in model.network().module.named_parameters()]
    tuned = len(model.tuned_)
    in_the_head = 4
    assert in_the_head < tuned < len(names)
    assert set(model.tuned_) == set(names[-tuned:])


@pytest.mark.parametrize("name", ["vgg16", "densenet121", "resnet18"])
def test_what_lies_below_the_last_stage_can_be_computed_once(name):
    example = torch.rand(1, 3, *SIZE)
    bottom, _ = cut_below_last_stage(Backbone(f"{name}@untrained", SIZE).module(), example)
    assert bottom(example).shape[2:] == (4, 4)
