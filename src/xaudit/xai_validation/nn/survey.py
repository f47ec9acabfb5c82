"""One pass through a network: what each site gives, what it feeds, and what reaches the output."""

from collections.abc import Iterator, Sequence
from functools import cache

import torch
from torch import Tensor
from torch.autograd.graph import Node, get_gradient_edge

from xaudit.data.images.scan import IMAGE
from xaudit.models.nn.network import Network
from xaudit.xai_validation.nn.autograd_graph import count_filters, steps_in_place, steps_to
from xaudit.xai_validation.nn.grid import Grid
from xaudit.xai_validation.nn.probing import Probe
from xaudit.xai_validation.nn.saturation import unsaturated
from xaudit.xai_validation.nn.taps import Site, Wanted, gradients_at, run_tapped

_NEGLIGIBLE = 0.01


class Survey:
    """The sites of a network on one case.

    Args:
        network: The network.
        example: Its arguments for one case.
        wanted: The sites to look at.
        operators: Whether the sites are operators, or else layers.
    """

    def __init__(
        self, network: Network, example: Sequence[Tensor], wanted: Wanted, *, operators: bool
    ) -> None:
        tensors = list(example)
        position = network.inputs.index(IMAGE)
        tensors[position] = tensors[position].detach().requires_grad_()
        self._image = get_gradient_edge(tensors[position]).node
        scores, self.taps = run_tapped(network, tensors, wanted, operators=operators)
        self.operators = operators
        self.probe = Probe(network, example, self.taps, operators=operators)

        # One class may draw nothing from a layer, and probabilities have a constant sum.
        classes = scores.shape[1]
        mixture = torch.randn(classes, generator=torch.Generator().manual_seed(0))
        self._score = unsaturated(scores, logits=network.logits)[0] @ mixture.to(scores)
        self._gradient = cache(self._find_gradient)
        self._steps = cache(self._find_steps)

        for site in self.taps:
            if self.probe.could_be_grid(site) and self.filters(site) > 0:
                self.probe.suit_noise_to(site)
                break

    def last_first(self) -> list[Site]:
        """The sites from which the output is computed."""
        steps = steps_to(self._score.grad_fn)
        return [site for site in reversed(self.taps) if self._node(site) in steps]

    def grid(self, site: Site) -> Grid | None:
        """The layout of a site's output, or None if it does not follow position."""
        tested = self.probe.grid(site)
        if tested is not None and not tested.has_few_cells:
            return tested
        return self._inherited_grid(site) or tested

    def _inherited_grid(self, site: Site) -> Grid | None:
        """That of an earlier grid, if no step between them moves a cell.

        Cells that each see most of the image respond alike, and yet keep their places.
        """
        if not self.probe.could_be_grid(site):
            return None
        shape = self.shape(site)
        in_place = steps_in_place(self._node(site), len(shape))
        for source in self.sources(site):
            if self._node(source) in in_place and len(self.shape(source)) == len(shape):
                grid = self.probe.grid(source)
                if grid is not None and not grid.has_few_cells:
                    return grid.shrunk_to(shape)
        return None

    def has_gradient(self, site: Site) -> bool:
        """Whether the output depends on any part of it."""
        return bool(self._gradient(site).any())

    def has_gradient_at_cells(self, site: Site) -> bool:
        """Whether the output depends on the cells of its grid, and not just on a class token."""
        grid = self.grid(site)
        return grid is not None and bool(grid.arrange(self._gradient(site)).any())

    def is_negligible(self, site: Site, beside: Site) -> bool:
        """Whether a site hardly moves the score, both on this case and for any activations."""
        return bool((self._weights(site) <= _NEGLIGIBLE * self._weights(beside)).all())

    def _weights(self, site: Site) -> Tensor:
        gradient = self._gradient(site)
        return torch.stack(
            [(gradient * self.taps[site].activations).abs().sum(), gradient.abs().sum()]
        )

    def feeds(self, earlier: Site, later: Site) -> bool:
        """Whether one site's output is computed from the other's."""
        return earlier != later and self._node(earlier) in self._steps(later)

    def in_line(self, first: Site, second: Site) -> bool:
        """Whether they lie on one path, and not on branches side by side."""
        return first == second or self.feeds(first, second) or self.feeds(second, first)

    def sources(self, site: Site) -> Iterator[Site]:
        """The sites that feed it, from the last to the first."""
        return (earlier for earlier in reversed(self.taps) if self.feeds(earlier, site))

    def filters(self, site: Site) -> int:
        """How many kernels and matrices have been applied on the way to it."""
        return count_filters(self._steps(site))

    def holds_pixels(self, site: Site) -> bool:
        """Whether it is only the image, perhaps scaled or resized, and holds no features."""
        return self._image in self._steps(site) and self.filters(site) == 0

    def fork(self, site: Site) -> Site | None:
        """The latest grid that feeds the site, if its cells also reach the output another way."""
        fork = next(self._sources_around(site), None)
        grid = None if fork is None else self.grid(fork)
        if fork is None or grid is None:
            return None
        return fork if self._passes_around(site, fork, grid) else None

    def is_added_to_stream(self, site: Site) -> bool:
        """Whether earlier outputs of its shape also go around it, as in a residual block."""
        grid = self.grid(site)
        return grid is not None and any(
            self.shape(source) == grid.shape and self._passes_around(site, source, grid)
            for source in self._sources_around(site)
        )

    def _sources_around(self, site: Site) -> Iterator[Site]:
        around = steps_to(self._score.grad_fn, avoiding=self._node(site))
        return (source for source in self.sources(site) if self._node(source) in around)

    def _passes_around(self, site: Site, source: Site, grid: Grid) -> bool:
        """Whether the cells of a source, which has this grid, keep a gradient without the site."""
        with self._node(site).register_prehook(_blocked):
            gradient = self._find_gradient(source)
        return bool(grid.arrange(gradient).any())

    def shape(self, site: Site) -> tuple[int, ...]:
        return tuple(self.taps[site].activations.shape)

    def _node(self, site: Site) -> Node:
        return self.taps[site].edge.node

    def _find_gradient(self, site: Site) -> Tensor:
        (gradient,) = gradients_at(self._score, [self.taps[site]])
        return gradient

    def _find_steps(self, site: Site) -> set[Node]:
        return steps_to(self._node(site))


def _blocked(gradients: Sequence[Tensor | None]) -> tuple[Tensor | None, ...]:
    return tuple(None if each is None else torch.zeros_like(each) for each in gradients)
