"""Convolutions that commute with quarter turns, at no cost when they run.

Turning the image turns each feature map and permutes the channels. A layer respects that when its weights equal their
own average over the four turns, so training uses that average and export stores it in a plain convolution.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def channel_turn(fixed: int = 0, pairs: int = 0, quads: int = 0) -> Tensor:
    """The permutation of channels under a quarter turn: `fixed` stay, and the rest cycle in twos and fours."""
    order: list[int] = []
    for length in [1] * fixed + [2] * pairs + [4] * quads:
        order += [len(order) + (i + 1) % length for i in range(length)]
    return torch.tensor(order)


class TurnConv(nn.Module):
    """Convolution and batch normalisation, from channels that turn as `source` to channels that turn as `target`."""

    def __init__(
        self,
        source: Tensor,
        target: Tensor,
        kernel: int,
        stride: int = 1,
        *,
        depthwise: bool = False,
        norm: bool = True,
        signs: Tensor | None = None,
    ) -> None:
        super().__init__()
        padding, groups = kernel // 2 if stride == 1 else 0, len(source) if depthwise else 1
        self.conv = nn.Conv2d(len(source), len(target), kernel, stride, padding, groups=groups)
        self.norm = nn.BatchNorm2d(len(target), momentum=0.02) if norm else None
        # `signs` lets a filter come back negated after a half turn, which an absolute value then hides.
        self.signed = signs is not None
        index = torch.arange(self.conv.weight.numel()).view(self.conv.weight.shape) + 1
        channels, weight_orbit, channel_orbit = torch.arange(len(target)), [], []
        for _ in range(4):
            weight_orbit.append(index)
            channel_orbit.append(channels)
            index, channels = index.rot90(1, (2, 3))[target], channels[target]
            index = index if depthwise else index[:, source]
            index = index if signs is None else index * signs.view(-1, 1, 1, 1)
        self.weight_orbit = nn.Buffer(torch.stack(weight_orbit).abs() - 1, persistent=False)
        self.weight_signs = nn.Buffer(torch.stack(weight_orbit).sign().float(), persistent=False)
        self.channel_orbit = nn.Buffer(torch.stack(channel_orbit), persistent=False)

    def tied(self, per_channel: Tensor) -> Tensor:
        return per_channel[self.channel_orbit].mean(dim=0)

    def weights(self) -> tuple[Tensor, Tensor]:
        assert self.conv.bias is not None
        weight = (self.conv.weight.flatten()[self.weight_orbit] * self.weight_signs).mean(dim=0)
        return weight, self.tied(self.conv.bias) * (not self.signed)

    def forward(self, x: Tensor) -> Tensor:
        weight, bias = self.weights()
        conv, norm = self.conv, self.norm
        x = F.conv2d(x, weight, None if norm else bias, conv.stride, conv.padding, groups=conv.groups)
        if norm is None:
            return x
        scale, shift = self.tied(norm.weight), self.tied(norm.bias)
        return F.batch_norm(x, norm.running_mean, norm.running_var, scale, shift, norm.training, 0.02, norm.eps)

    @torch.no_grad()
    def folded(self) -> nn.Conv2d:
        """The same layer as one plain convolution."""
        weight, bias = self.weights()
        if norm := self.norm:
            assert norm.running_mean is not None and norm.running_var is not None
            gain = self.tied(norm.weight) / (self.tied(norm.running_var) + norm.eps).sqrt()
            weight, bias = weight * gain.view(-1, 1, 1, 1), self.tied(norm.bias) - self.tied(norm.running_mean) * gain
        self.conv.weight, self.conv.bias = nn.Parameter(weight), nn.Parameter(bias)
        return self.conv
