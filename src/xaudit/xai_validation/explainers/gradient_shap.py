"""GradientSHAP, or expected gradients (Erion et al. 2021), by Captum."""

from math import ceil

import numpy as np

from xaudit.xai_validation.attribution import Attribution, Batch, explainer

_DRAWS = 32


@explainer(
    "gradient-shap",
    f"GradientSHAP from {_DRAWS} draws",
    reads="network",
    libraries=["torch", "captum"],
)
def gradient_shap(batch: Batch) -> Attribution:
    """The paths start from the background cases."""
    import torch
    from captum.attr import GradientShap

    from xaudit.models.nn.seeding import seeded
    from xaudit.xai_validation.nn.input_gradients import as_values, variants_at_once, varied_cases

    # Captum runs all the draws of a call together, so they are split into rounds.
    draws_a_round = min(variants_at_once(batch), _DRAWS)
    round_count = ceil(_DRAWS / draws_a_round)
    values = []
    with batch.network().with_gradients(batch.cases), seeded(batch.explainer_seed):
        for case in varied_cases(batch):
            method = GradientShap(case.score)
            rounds = [
                method.attribute(case.input, case.backgrounds, n_samples=draws_a_round)
                for _ in range(round_count)
            ]
            values.append(as_values(torch.stack(rounds).mean(dim=0)))
    return Attribution(np.array(values))
