"""Muon for convolution kernels and Adam for the rest, which needs about half of Adam's steps on small networks."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn


def orthogonalised(update: Tensor) -> Tensor:
    """Nearly the closest orthogonal matrix, by Newton-Schulz steps."""
    wide = update.shape[0] <= update.shape[1]
    x = update if wide else update.T
    x = x / (x.norm() + 1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x if wide else x.T


class Muon(torch.optim.Optimizer):
    """PyTorch's own takes only matrices and works in bfloat16, which most CPUs emulate slowly."""

    def __init__(self, groups: list[dict[str, Any]], weight_decay: float) -> None:
        super().__init__(groups, {"lr": 1e-3, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 0.07)
                update = orthogonalised(weight.grad.lerp(momentum, 0.93).flatten(1))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                # This scale gives the update the size of Adam's, so that one rate serves both.
                weight.sub_(update.view(weight.shape), alpha=group["lr"] * 0.2 * max(update.shape) ** 0.5)


def muon_and_adam(parts: Iterable[tuple[nn.Module, float]], weight_decay: float) -> list[torch.optim.Optimizer]:
    """Optimisers for modules that each have their own rate."""
    kernels, others = [], []
    for module, rate in parts:
        weights = [weight for weight in module.parameters() if weight.requires_grad]
        is_kernel = [weight.ndim == 4 and weight.shape[0] >= 16 and weight.shape[1] >= 8 for weight in weights]
        kernels.append({"params": [w for w, kernel in zip(weights, is_kernel, strict=True) if kernel], "lr": rate})
        others.append({"params": [w for w, kernel in zip(weights, is_kernel, strict=True) if not kernel], "lr": rate})
    return [Muon(kernels, weight_decay), torch.optim.Adam(others, betas=(0.9, 0.98), fused=True)]
