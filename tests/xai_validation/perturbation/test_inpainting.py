import torch

from xaudit.xai_validation.perturbation.inpainting import fill


def test_a_hole_takes_on_its_surroundings_and_nothing_of_what_it_hides():
    pixels = torch.full((1, 1, 16, 16), 0.2)
    pixels[..., 8:] = 0.8
    keep = torch.ones_like(pixels)
    keep[..., 2:4, 2:4] = 0
    keep[..., 12:14, 12:14] = 0
    with_lesions = torch.where(keep == 1, pixels, 100)
    torch.testing.assert_close(fill(with_lesions, keep), pixels)
