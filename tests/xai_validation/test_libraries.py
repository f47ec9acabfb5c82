"""What works while libraries are hidden. Each test needs an interpreter of its own."""

import subprocess
import sys
from textwrap import dedent

_HIDE = """
import sys
from importlib.machinery import PathFinder

class Installed(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name in sys.argv[1:] else super().find_spec(name, path, target)

sys.meta_path[sys.meta_path.index(PathFinder)] = Installed
"""
BESIDE_TORCH = ["captum", "timm", "torchvision", "safetensors", "huggingface_hub", "quantus"]


def run_without(libraries, script):
    command = [sys.executable, "-c", _HIDE + dedent(script), *libraries]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_torch_alone_gives_grad_cam_and_occlusion_with_every_check_of_heatmaps():
    script = """
        import pytest
        import xaudit
        from xaudit.fixtures.mri import mri_cohort
        from xaudit.fixtures.networks import shortcut_network

        def audit(*explainers):
            return xaudit.audit(
                shortcut_network(), mri_cohort(6, shortcut=True), "diagnosis", images="image",
                regions="region", explainers=explainers, evaluation={"resamples": 200},
                explanations={"scans": 4, "costly": 4, "steps": 2}, cache=False,
            )

        result = audit("grad-cam", "occlusion")
        assert not result.crashed
        for explainer in ("grad-cam", "occlusion"):
            for metric in ("faithfulness", "iou", "stability", "randomisation"):
                assert result.finding(metric, explainer=explainer).status == "ok"
        with pytest.raises(xaudit.InputError, match="'integrated-gradients' needs captum"):
            audit("integrated-gradients")
    """
    run_without(BESIDE_TORCH, script)


def test_loading_the_checks_and_explainers_and_explaining_a_table_need_nothing_heavy():
    script = """
        import xaudit
        import xaudit.xai_validation.explainers.registry
        from xaudit.discovery import declared_in
        from xaudit.evaluation.check import Check

        declared_in("xaudit.xai_validation.checks", Check)
        assert not {"sklearn", "scipy.stats"} & set(sys.modules)

        from xaudit.fixtures.dementia import dementia_cohort

        def flat(model, inputs, targets):
            return inputs * 0

        table = dementia_cohort(40)[["diagnosis", "age", "memory_score"]]
        result = xaudit.audit(
            "random-forest", table, "diagnosis", params={"n_estimators": 3}, protocol={"folds": 2},
            explainers=["shap", "lime", "tree-importance", "attention", "ebm-terms", flat],
            evaluation={"resamples": 200}, explanations={"background_rows": 2}, cache=False,
        )
        assert not result.crashed
        for explainer in ("shap", "lime", "tree-importance", "flat"):
            assert result.finding("mdmc", explainer=explainer).status == "ok"
        assert xaudit.shap_values(lambda rows: rows[:, 0], [1, 1], [0, 0]).values.max() == 1
    """
    run_without(["torch", "umap", *BESIDE_TORCH], script)
