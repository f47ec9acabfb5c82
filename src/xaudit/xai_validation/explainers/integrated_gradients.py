"""Integrated Gradients (Sundararajan et al. 2017), by Captum."""

import numpy as np

from xaudit.xai_validation.attribution import Attribution, Batch, explainer

_STEPS = 32
_LEAST_CHANGE = 1e-6  # of the score, so that an error can be a share of it


@explainer(
    "integrated-gradients",
    f"Integrated Gradients in {_STEPS} steps",
    reads="network",
    libraries=["torch", "captum"],
)
def integrated_gradients(batch: Batch) -> Attribution:
    """The path starts from a black image, or from the mean background row."""
    import torch
    from captum.attr import IntegratedGradients

    from xaudit.xai_validation.nn.input_gradients import as_values, variants_at_once, varied_cases

    network = batch.network()
    values = []
    errors = []
    with network.with_gradients(batch.cases):
        for case in varied_cases(batch):
            if batch.model.view is None:
                start = case.backgrounds.mean(dim=0, keepdim=True)
            elif batch.model.view.from_black_to_white:
                start = network.normalised(torch.zeros_like(case.input))
            else:  # black is whatever is darkest in each channel
                sides = list(range(2, case.input.ndim))
                start = case.input.amin(sides, keepdim=True).expand_as(case.input).clone()
            attributions = IntegratedGradients(case.score).attribute(
                case.input, start, n_steps=_STEPS, internal_batch_size=variants_at_once(batch)
            )
            values.append(as_values(attributions))
            # An exact integral would make the attributions sum to the change in the score.
            change = (case.score(case.input) - case.score(start)).item()
            missed = abs(attributions.sum().item() - change)
            errors.append(missed / max(abs(change), _LEAST_CHANGE))
    return Attribution(np.array(values), completeness_errors=np.array(errors))
