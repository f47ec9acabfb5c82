import weakref

from xaudit.evaluation.checks.shared_work import once_per_target
from xaudit.evaluation.settings import Evaluation


class Target:
    pass


def counting():
    calls = []

    @once_per_target
    def number_of_call(target, settings, seed):
        calls.append(seed)
        return len(calls)

    return number_of_call


def test_work_is_done_again_only_for_another_target_seed_or_settings():
    number_of_call = counting()
    target = Target()
    settings = Evaluation()
    assert number_of_call(target, settings, 0) == 1
    assert number_of_call(target, settings, 0) == 1
    assert number_of_call(Target(), settings, 0) == 2
    assert number_of_call(target, settings, 1) == 3
    assert number_of_call(target, Evaluation(pool=True), 1) == 4


def test_a_target_is_not_kept_alive():
    number_of_call = counting()
    target = Target()
    number_of_call(target, Evaluation(), 0)
    reference = weakref.ref(target)
    del target
    assert reference() is None
