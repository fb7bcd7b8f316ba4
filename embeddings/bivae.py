"""BiVAE (Truong, Salah and Lauw 2021) on cornac's network.

cornac's own training loop cannot pause for validation without resetting its optimisers, and it densifies
every batch. This one feeds the same network sparse rows and optimises the same Poisson objective.
"""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import logsigmoid

from pere.core.batching import entries, sparse_product, sparse_tensor
from pere.core.settings import Count, NonNegative, Positive, Size
from pere.embeddings.base import EmbeddingModel, Embeddings

_STEPS_PER_CHECK = 300


@dataclass
class BiVAE(EmbeddingModel):
    patience: Count = 8
    hidden: Size = 100
    batch_size: Count = 128
    learning_rate: Positive = 0.001
    kl_weight: NonNegative = 1

    def stages(self, likes: csr_array, device: torch.device) -> Iterator[tuple[float, float, Embeddings]]:
        from cornac.models.bivaecf.bivae import BiVAE as Network

        user_count, item_count = likes.shape
        network = Network(
            k=self.dim,
            user_encoder_structure=[item_count, self.hidden],
            item_encoder_structure=[user_count, self.hidden],
            act_fn="tanh",
            likelihood="pois",
            cap_priors={},
            feature_dim={},
            batch_size=self.batch_size,
        ).to(device)
        for encoder in (network.user_encoder, network.item_encoder):
            encoder.fc0 = SparseLinear(encoder.fc0)
        # One optimiser serves both sides, since a step leaves parameters without a gradient alone.
        optimizer = torch.optim.Adam(network.parameters(), self.learning_rate, fused=True)
        by_item = csr_array(likes.T)
        sides = (
            (by_item, network.encode_item, network.beta, network.theta),
            (likes, network.encode_user, network.theta, network.beta),
        )
        losses = []
        for epoch in count(1):
            for matrix, encode, own, other in sides:
                for batch in torch.randperm(matrix.shape[0]).split(self.batch_size):
                    rows = matrix[batch.numpy()]
                    mean, spread = encode(sparse_tensor(rows, device))
                    sample = network.reparameterize(mean, spread)
                    loss = poisson_loss(rows, sample, other, mean, spread, self.kl_weight)
                    optimizer.zero_grad()
                    loss.backward()
                    optimizer.step()
                    own[batch] = sample.detach()
                    losses.append(loss.detach())
            if len(losses) >= _STEPS_PER_CHECK:
                frozen = copy.deepcopy(network)
                fold_in = partial(_means, frozen.encode_user, device)
                snapshot = Embeddings(fold_in(likes), _means(frozen.encode_item, device, by_item), fold_in)
                yield epoch, torch.stack(losses).mean().item(), snapshot
                losses.clear()


class SparseLinear(torch.nn.Module):
    """The same layer for CSR rows, with its weights laid out so that no step has to transpose them."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.table, self.bias = torch.nn.Parameter(layer.weight.detach().T.contiguous()), layer.bias

    def forward(self, rows: Tensor) -> Tensor:
        return sparse_product(rows, self.table) + self.bias


def poisson_loss(
    likes: csr_array, sample: Tensor, other: Tensor, mean: Tensor, spread: Tensor, kl_weight: float
) -> Tensor:
    """Minus the evidence lower bound per row, taking logarithms only where there is a like."""
    rows, columns, _ = entries(likes, sample.device)
    liked = (sample.index_select(0, rows) * other.index_select(0, columns)).sum(1)
    likelihood = logsigmoid(liked).sum() - (sample @ other.T).sigmoid_().sum()
    divergence = 0.5 * (mean.square() + spread.square() - 1 - 2 * spread.log()).sum()
    return (kl_weight * divergence - likelihood) / len(sample)


@torch.no_grad()
def _means(encode: Any, device: torch.device, likes: csr_array) -> np.ndarray:
    return encode(sparse_tensor(likes, device))[0].cpu().numpy()
