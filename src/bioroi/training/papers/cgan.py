"""The conditional GAN of Isola et al. 2017: a U-Net generator, and a discriminator of 70-pixel patches."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional as F

from bioroi.training.papers.base import PaperSegmenter

L1_WEIGHT = 100


def down(inputs: int, outputs: int, *, stride: int = 2, norm: bool = True) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, 4, stride, 1, bias=not norm)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs) if norm else nn.Identity(), nn.LeakyReLU(0.2))


def up(inputs: int, outputs: int, dropout: float) -> nn.Sequential:
    conv = nn.ConvTranspose2d(inputs, outputs, 4, 2, 1, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.Dropout(dropout), nn.ReLU())


class Generator(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        widths = [width * factor for factor in (1, 2, 4, 8, 8, 8, 8, 8)]
        self.downs = nn.ModuleList(down(a, b, norm=0 < i < 7) for i, (a, b) in enumerate(pairwise([1, *widths])))
        rising = enumerate(pairwise(reversed(widths)))
        self.ups = nn.ModuleList(up(a * (2 if i else 1), b, 0.5 * (i < 3)) for i, (a, b) in rising)
        self.last = nn.ConvTranspose2d(2 * width, 1, 4, 2, 1)

    def forward(self, x: Tensor) -> Tensor:
        """Before the tanh."""
        skips = []
        for layer in self.downs:
            skips.append(x := layer(x))
        for layer, skip in zip(self.ups, reversed(skips[:-1]), strict=True):
            x = torch.cat([layer(x), skip], dim=1)
        output: Tensor = self.last(x)
        return output


class CGan(PaperSegmenter):
    multiple = 256

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.generator = Generator(width)
        self.discriminator = nn.Sequential(
            down(2, width, norm=False),
            down(width, 2 * width),
            down(2 * width, 4 * width),
            down(4 * width, 8 * width, stride=1),
            nn.Conv2d(8 * width, 1, 4, 1, 1),
        )

    def logits(self, image: Tensor) -> Tensor:
        # The softmax of (-x, x) is (1 + tanh x) / 2.
        x = self.generator(image)
        return torch.cat([-x, x], dim=1)

    def losses(self, image: Tensor, mask: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
        """The generator's and the discriminator's. Neither has a gradient in the other's weights."""
        real, fake = 2 * mask - 1, self.generator(image).tanh()
        frozen = {name: value.detach() for name, value in self.discriminator.named_parameters()}
        fooled = functional_call(self.discriminator, frozen, torch.cat([image, fake], dim=1))
        on_real, on_fake = (self.discriminator(torch.cat([image, x], dim=1)) for x in (real, fake.detach()))
        generator = F.softplus(-fooled).mean() + L1_WEIGHT * ((fake - real).abs() * weight).mean()
        return generator, (F.softplus(-on_real).mean() + F.softplus(on_fake).mean()) / 2

    def loss(self, image: Tensor, mask: Tensor, weight: Tensor) -> Tensor:
        return torch.stack(self.losses(image, mask, weight)).sum()
