"""What the papers' segmenters share."""

from torch import Tensor, nn
from torch.nn import functional as F


class PaperSegmenter(nn.Module):
    multiple = 16
    """The image's sides must be multiples of this."""

    def logits(self, image: Tensor) -> Tensor:
        """Background and print, at the image's size."""
        raise NotImplementedError

    def loss(self, image: Tensor, mask: Tensor, weight: Tensor) -> Tensor:
        return cross_entropy(self.logits(image), mask, weight)

    def forward(self, image: Tensor) -> Tensor:
        """The probability of print, which is what is exported."""
        return self.logits(image).softmax(dim=1)[:, 1:]


def cross_entropy(logits: Tensor, mask: Tensor, weight: Tensor) -> Tensor:
    """Over two classes, which is binary cross-entropy of the difference of their logits."""
    return F.binary_cross_entropy_with_logits(logits[:, 1:] - logits[:, :1], mask, weight)
