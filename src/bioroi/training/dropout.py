"""Monte Carlo dropout that costs one matrix product."""

import torch
from torch import Tensor, nn

SAMPLES = 15


def channel_masks(channels: int, rate: float) -> Tensor:
    """`SAMPLES` fixed dropout masks, scaled to a mean of one.

    Each channel is dropped from the same number of masks, so their mean is the network without dropout.
    """
    generator = torch.Generator().manual_seed(0)
    dropped = round(SAMPLES * rate)
    order = torch.rand(SAMPLES, channels, generator=generator).argsort(dim=0)
    return (order >= dropped).float() * SAMPLES / (SAMPLES - dropped)


def sampled(weight: Tensor, bias: Tensor, masks: Tensor) -> nn.Conv2d:
    """One 1x1 convolution that gives each output under every mask. Channel `o * SAMPLES + s` is output o, sample s."""
    layer = nn.Conv2d(weight.shape[1], len(weight) * len(masks), 1)
    layer.weight.data = (weight.detach()[:, None] * masks[None, :, :, None, None]).flatten(0, 1)
    layer.bias = nn.Parameter(bias.detach().repeat_interleave(len(masks)))
    return layer
