"""Disturb one part of an image at a time, and see which activations change."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from math import ceil

import torch
from torch import Tensor

from xaudit.data.images.scan import IMAGE
from xaudit.models.nn.network import Network
from xaudit.xai_validation.nn.grid import Grid, fit_grid
from xaudit.xai_validation.nn.taps import Site, Taps, run_tapped

_SLABS = 4  # across each axis of the image
# The noise, in ranges of the image. The loud one is for layers whose threshold the other misses.
_QUIET = 1.0
_LOUD = 50.0
_FAINT = 0.02  # for networks that scale each image by its own range or spread
_EVERYWHERE = 0.9  # of an output, if it changes with a quarter of the image
_ACTIVATIONS_AT_ONCE = 4_000_000  # one round of disturbances serves as many layers as this allows
_LEAST_CROP = 0.05  # of a side, at its start
_LEAST_CROP_AT_END = 0.25  # strides that do not divide a side also leave some of its end unseen

Extent = tuple[slice, ...]  # the pixels along each axis of the image


class Probe:
    """Finds how the outputs of a network's sites lie over the image.

    Args:
        network: The network.
        example: Its arguments for one case.
        taps: The outputs of the sites for that case.
        operators: Whether the sites are operators, or else layers.
    """

    def __init__(
        self, network: Network, example: Sequence[Tensor], taps: Taps, *, operators: bool
    ) -> None:
        self._network = network
        self._example = [tensor.detach() for tensor in example]
        self._taps = taps
        self._operators = operators
        self._is_faint = False
        self._changes: dict[Site, list[Tensor]] = {}
        self._grids: dict[Site, Grid | None] = {}

        self._position = network.inputs.index(IMAGE)
        image = self._example[self._position]
        self._size = tuple(image.shape[2:])
        draws = torch.randn(image.shape, generator=torch.Generator().manual_seed(0))
        brightness_range = float(image.max() - image.min()) or 1.0
        self._noise = draws.to(image) * brightness_range

    def suit_noise_to(self, first_features: Site) -> None:
        """Keep the noise faint, and within the image's range, if the network rescales each image.

        Loud noise would change that scale, and so every cell, which can pass for a mirrored grid.
        """
        quarter = slice(0, ceil(self._size[0] / _SLABS))
        change = self._change([first_features], 0, quarter, _QUIET)[first_features]
        self._is_faint = bool(change.count_nonzero() > _EVERYWHERE * change.numel())

    def grid(self, site: Site) -> Grid | None:
        """The layout of a site's output, or None if it does not follow position."""
        if site not in self._grids:
            self._grids[site] = self._find_grid(site)
        return self._grids[site]

    def _find_grid(self, site: Site) -> Grid | None:
        if not self.could_be_grid(site):
            return None
        if site not in self._changes:
            self._changes = self._slab_changes(self._with_earlier(site), _QUIET)
        changes = self._changes[site]
        grid = fit_grid(changes, self._size)
        is_mostly_silent = changes[0].sum(0).count_nonzero() < changes[0][0].numel() / 4
        if grid is None and is_mostly_silent:
            return fit_grid(self._slab_changes([site], _LOUD)[site], self._size)
        return grid

    def could_be_grid(self, site: Site) -> bool:
        """Whether the output has two axes that are longer than 1, and not too many."""
        shape = self._taps[site].activations.shape
        long_axes = [axis for axis, side in enumerate(shape) if side > 1]
        after_cases = [axis for axis in long_axes if axis > 0]
        return len(long_axes) >= 2 and len(after_cases) <= len(self._size) + 1

    def _with_earlier(self, site: Site) -> list[Site]:
        """The site, and those that are likely to be asked about next."""
        sites = list(self._taps)
        group = []
        activations = 0
        for earlier in reversed(sites[: sites.index(site) + 1]):
            if activations > _ACTIVATIONS_AT_ONCE:
                break
            if self.could_be_grid(earlier):
                group.append(earlier)
                activations += self._taps[earlier].activations.numel()
        return group

    def _slab_changes(self, sites: Sequence[Site], loudness: float) -> dict[Site, list[Tensor]]:
        """For each site and each axis of the image, slabs × the site's shape."""
        by_site: dict[Site, list[Tensor]] = {site: [] for site in sites}
        for axis, side in enumerate(self._size):
            slabs = min(_SLABS, side)
            edges = [side * slab // slabs for slab in range(slabs + 1)]
            by_slab = [
                self._change(sites, axis, slice(start, stop), loudness)
                for start, stop in pairwise(edges)
            ]
            for site in sites:
                by_site[site].append(torch.stack([change[site] for change in by_slab]))
        return by_site

    def _change(
        self, sites: Sequence[Site], axis: int, pixels: slice, loudness: float
    ) -> dict[Site, Tensor]:
        """The squared change at each site, when there is noise on these pixels of one axis."""
        image = self._example[self._position].clone()
        slab = (slice(None),) * (2 + axis) + (pixels,)
        if self._is_faint:
            image[slab] = (image[slab] + _FAINT * self._noise[slab]).clamp(image.min(), image.max())
        else:
            image[slab] += loudness * self._noise[slab]
        tensors = list(self._example)
        tensors[self._position] = image

        names = {site.name for site in sites}
        with torch.set_grad_enabled(self._operators):  # so that the same operators run
            _, taps = run_tapped(
                self._network, tensors, names.__contains__, operators=self._operators
            )
        changes = {}
        for site in sites:
            before = self._taps[site].activations
            # The network may have taken another path, on which the site is missing or another.
            if site in taps and taps[site].activations.shape == before.shape:
                change = (taps[site].activations - before).square()
            else:
                change = torch.zeros_like(before)
            changes[site] = change.nan_to_num(0, 0, 0).float().cpu()
        return changes

    def extent(self, site: Site) -> Extent:
        """The part of the image that an early site covers.

        A network that crops leaves a margin unseen. So does one that masks the margin, but then
        some cells never respond.
        """
        whole = tuple(slice(0, side) for side in self._size)
        extent = tuple(self._seen_pixels(site, axis) for axis in range(len(self._size)))
        if extent == whole:
            return whole
        grid = self.grid(site)
        change = self._change([site], 0, whole[0], _LOUD)[site]
        if grid is None or not grid.arrange(change).sum(1).all():
            return whole
        return extent

    def _seen_pixels(self, site: Site, axis: int) -> slice:
        side = self._size[axis]

        def sees(pixels: slice) -> bool:
            return bool(self._change([site], axis, pixels, _LOUD)[site].any())

        def sees_first(count: int) -> bool:
            return sees(slice(0, count))

        def sees_last(count: int) -> bool:
            return sees(slice(side - count, side))

        if sees_first(ceil(side * _LEAST_CROP)) and sees_last(ceil(side * _LEAST_CROP_AT_END)):
            return slice(0, side)
        counts = range(1, side + 1)
        unseen_at_start = bisect_left(counts, True, key=sees_first)
        unseen_at_end = bisect_left(counts, True, key=sees_last)
        return slice(unseen_at_start, side - unseen_at_end)
