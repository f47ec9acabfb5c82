"""Which outputs Grad-CAM reads, and how each lies over the image."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import pandas as pd
from torch import Tensor

from xaudit.errors import ModelError
from xaudit.evaluation.intervals import Undefined
from xaudit.models.nn.layers import is_compiled, is_operator, unreadable_layer
from xaudit.models.nn.network import Network
from xaudit.xai_validation.nn.grid import Grid
from xaudit.xai_validation.nn.probing import Extent
from xaudit.xai_validation.nn.survey import Survey
from xaudit.xai_validation.nn.taps import Site

_CASES_TRIED = 3  # on one case, the network's head may happen to pass no gradient


@dataclass(frozen=True)
class Reading:
    """One output that Grad-CAM reads.

    Attributes:
        site: The layer, and which of its calls.
        grid: The layout of its output.
        extent: The part of the image that it covers, which is all of it unless the network crops.
    """

    site: Site
    grid: Grid
    extent: Extent


def readings_of(network: Network, layers: Sequence[str], cases: pd.DataFrame) -> list[Reading]:
    """What Grad-CAM reads of a network, which must be able to give gradients.

    Args:
        network: The network.
        layers: The layers that are named. With none, its last grid of features is found.
        cases: Rows on which to try it.

    Raises:
        Undefined: If a layer does not follow position in the image, or has no gradient.
    """
    # The network keeps them, so that noisy scans and scrambled weights get the same.
    known = network.readings
    if tuple(layers) not in known:
        known[tuple(layers)] = _first_readings(network, layers, cases[:_CASES_TRIED])
    return known[tuple(layers)]


def _first_readings(network: Network, layers: Sequence[str], cases: pd.DataFrame) -> list[Reading]:
    """Those of the first case that gives any."""
    refusals = []
    for row in range(len(cases)):
        example = network.tensors(cases[row : row + 1])
        try:
            if layers:
                return _named_readings(network, example, layers)
            return _default_readings(network, example)
        except Undefined as refusal:
            refusals.append(refusal)
    raise refusals[0]


def _named_readings(
    network: Network, example: Sequence[Tensor], layers: Sequence[str]
) -> list[Reading]:
    for layer in layers:
        if problem := unreadable_layer(network.fast, layer):
            raise ModelError(problem.rstrip("."))
    kinds = {is_operator(layer) for layer in layers}
    if len(kinds) > 1:
        raise ModelError("`layer` must name either layers or operators, and not some of each")
    survey = Survey(network, example, _any_name, operators=kinds.pop())
    return [_reading(survey, site) for layer in layers for site in _calls_to_read(survey, layer)]


def _calls_to_read(survey: Survey, layer: str) -> list[Site]:
    """Of calls in a row the last, and of calls side by side, as for a mirror image, each."""
    if all(site.name != layer for site in survey.taps):
        raise Undefined(f"the layer '{layer}' is never called, or gives no tensor")
    calls = [site for site in survey.last_first() if site.name == layer]
    if not any(survey.has_gradient(site) for site in calls):
        raise Undefined(f"no gradient reaches the output from the layer '{layer}'")
    spatial = [site for site in calls if survey.grid(site)]
    if not spatial:
        shape = " × ".join(str(side) for side in survey.shape(calls[0]))
        raise Undefined(
            f"the output of the layer '{layer}', {shape}, is no grid that follows position in "
            "the image; name an earlier layer, or none"
        )
    usable = [site for site in spatial if survey.has_gradient_at_cells(site)]
    if not usable:
        raise Undefined(
            f"only the class token of the layer '{layer}' reaches the output; name a layer "
            "before the last attention, or none"
        )
    return [site for site in usable if not any(survey.feeds(site, later) for later in usable)]


def _default_readings(network: Network, example: Sequence[Tensor]) -> list[Reading]:
    """From among the layers or, where the features are not the output of any, the operators."""
    for operators in (True,) if is_compiled(network.fast) else (False, True):
        survey = Survey(network, example, _any_name, operators=operators)
        if sites := _last_grids(survey):
            return [_reading(survey, site) for site in sites]
    raise Undefined(
        "no layer both follows position in the image and has a gradient; use `occlusion`"
    )


def _any_name(name: str) -> bool:
    return True


def _last_grids(survey: Survey) -> list[Site]:
    """The last grid of features, and that of each branch beside it which matters.

    There are none among the layers if the last is only a term of a sum that no layer gives.
    """
    chosen: list[Site] = []
    negligible: list[Site] = []
    stream = None  # the tokens of a transformer whose head reads only the class token
    for site in survey.last_first():
        is_settled = any(survey.in_line(site, each) for each in chosen)
        if is_settled or any(survey.feeds(site, each) for each in negligible):
            continue
        if not _is_grid_of_features(survey, site):
            continue

        if not survey.has_gradient_at_cells(site):
            stream = stream or site
            continue
        if chosen and survey.is_negligible(site, beside=chosen[0]):
            negligible.append(site)
            continue
        if stream and _is_projection_of(survey, site, stream):
            continue
        if not stream and not survey.operators and survey.is_added_to_stream(site):
            return []

        site = _before_forks(survey, _before_pooling(survey, site))
        chosen = [each for each in chosen if not survey.in_line(site, each)]
        chosen.append(site)
    return chosen


def _is_grid_of_features(survey: Survey, site: Site) -> bool:
    grid = survey.grid(site)
    if grid is None or grid.resolved_axes < 2:
        return False
    return survey.has_gradient(site) and not survey.holds_pixels(site)


def _is_projection_of(survey: Survey, site: Site, stream: Site) -> bool:
    """Whether it is made from such tokens, as keys and values are, and has another size."""
    size = prod(survey.shape(stream))
    if prod(survey.shape(site)) == size:
        return False
    return any(prod(survey.shape(source)) == size for source in survey.sources(site))


def _before_pooling(survey: Survey, site: Site) -> Site:
    """Pooling after the last kernel adds no features, and only makes the map coarser."""
    filters = survey.filters(site)
    last = site
    for source in survey.sources(site):
        if survey.filters(source) < filters or survey.holds_pixels(source):
            break
        if survey.has_gradient_at_cells(source) and _cells(survey, source) != _cells(survey, last):
            last = source
    return last


def _before_forks(survey: Survey, site: Site) -> Site:
    """A gate, or attention's keys, hold only part of what their grid passes on."""
    while fork := survey.fork(site):
        if _cells(survey, fork) != _cells(survey, site) or survey.holds_pixels(fork):
            break
        site = fork
    return site


def _cells(survey: Survey, site: Site) -> tuple[int, ...] | None:
    grid = survey.grid(site)
    return None if grid is None else grid.cells


def _reading(survey: Survey, site: Site) -> Reading:
    grid = survey.grid(site)
    assert grid is not None
    # The cells of the first features see few pixels each, which tells a crop from a mask.
    earliest_first = [*reversed(list(survey.sources(site))), site]
    first = next((each for each in earliest_first if not survey.holds_pixels(each)), site)
    return Reading(site, grid, survey.probe.extent(first))
