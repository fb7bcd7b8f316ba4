"""LightGCN (He et al. 2020) on torch-geometric."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np
import scipy.sparse
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import normalize, softplus

from pere.core.batching import entries, sparse_tensor
from pere.core.settings import Count, NonNegative, Positive, Probability, Size
from pere.embeddings.base import EmbeddingModel, Embeddings

_LEAST_BATCH = 32768
_BATCHES_PER_EPOCH = 25
_BPR_NEGATIVES = 64


class _Schedule(NamedTuple):
    learning_rate: float
    annealing: float
    memory: float  # Adam's second beta
    steps_per_check: int


_SCHEDULES = {"softmax": _Schedule(0.1, 1, 0.999, 25), "bpr": _Schedule(0.3, 0.998, 0.99, 100)}


@dataclass
class LightGCN(EmbeddingModel):
    layers: Count = 3
    loss: Literal["softmax", "bpr"] = "softmax"
    batch_size: Count | None = None  # None grows with the data, since every step propagates the whole graph
    learning_rate: Positive | None = None  # None suits the loss
    annealing: Probability | None = None  # multiplies the learning rate at each step; None suits the loss
    decay: NonNegative = 1e-4  # bpr only
    negatives: Size = 512  # softmax only
    temperature: Positive = 0.1  # softmax only

    def stages(self, likes: csr_array, device: torch.device) -> Iterator[tuple[float, float, Embeddings]]:
        from pere.embeddings.graph_network import GraphNetwork

        user_count = likes.shape[0]
        edges = _per_user(likes) * _inverse_root(likes.sum(0))
        graph = sparse_tensor(scipy.sparse.block_array([[None, edges], [edges.T, None]]), device)
        network = GraphNetwork(graph, self.dim, self.layers).to(device)
        torch.nn.init.normal_(network.embedding.weight, std=0.1)
        users, items, _ = entries(likes, device)

        usual = _SCHEDULES[self.loss]
        optimizer = torch.optim.Adam(
            network.parameters(), self.learning_rate or usual.learning_rate, (0.9, usual.memory), fused=True
        )
        annealing = usual.annealing if self.annealing is None else self.annealing
        schedule = torch.optim.lr_scheduler.ExponentialLR(optimizer, annealing)
        size = self.batch_size or max(_LEAST_BATCH, len(users) // _BATCHES_PER_EPOCH + 1)
        batches, loss_of = (
            (_shuffled(users, size), self._softmax_loss)
            if self.loss == "softmax"
            else (_drawn_by_user(users, min(size, len(users))), self._bpr_loss)
        )
        seen = 0
        while True:
            total = torch.zeros((), device=device)
            for batch in islice(batches, usual.steps_per_check):
                loss = loss_of(network, users[batch], items[batch] + user_count, user_count)
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
                schedule.step()
                total += loss.detach()
                seen += len(batch)
            yield seen / len(users), total.item() / usual.steps_per_check, self._snapshot(network, likes)

    def _softmax_loss(self, network: Any, users: Tensor, items: Tensor, first: int) -> Tensor:
        """Cosine softmax of each like against negatives that the batch shares.

        Ranking still uses the dot product, under which popular items keep their longer vectors.
        """
        unit = normalize(network.nodes())
        negatives = torch.randint(first, len(unit), (self.negatives,), device=unit.device)
        distinct, position = users.unique(return_inverse=True)
        queries = unit.index_select(0, distinct) / self.temperature
        against = (queries @ unit.index_select(0, negatives).T).logsumexp(1)
        liked = (queries.index_select(0, position) * unit.index_select(0, items)).sum(1)
        return softplus(against.index_select(0, position) - liked).mean()

    def _bpr_loss(self, network: Any, users: Tensor, items: Tensor, first: int) -> Tensor:
        """The paper's objective. Each like brings one negative, and is ranked against those of its group.

        Late in training few negatives have any gradient, so one for each like would be mostly noise.
        """
        weight = network.embedding.weight
        involved = torch.cat([users, items, torch.randint_like(items, first, len(weight))])
        # index_select, unlike indexing, has a backward pass that repeats exactly on several threads.
        vectors = network.nodes().index_select(0, involved)
        user, liked, other = vectors.view(3, -1, _BPR_NEGATIVES, self.dim).unbind()
        ranking = softplus(user @ other.mT - (user * liked).sum(2, keepdim=True)).mean()
        uses = involved.bincount(minlength=len(weight)) / len(users)
        return ranking + self.decay / 2 * uses @ weight.square().sum(1)

    @torch.no_grad()
    def _snapshot(self, network: Any, likes: csr_array) -> Embeddings:
        user_count = likes.shape[0]
        nodes = network.nodes()
        inner = network.sum_of_layers(network.embedding.weight, self.layers - 1)
        users, items = nodes[:user_count].cpu().numpy(), nodes[user_count:].cpu().numpy()

        # Every layer of a user but the first is a sum over their items. A new user has no first layer, so
        # a regression on the training users stands in for it and restores the scale.
        messages = inner[user_count:].detach().cpu().numpy() * _inverse_root(likes.sum(0))[:, None]
        gathered = (_per_user(likes) @ messages).astype(np.float64)
        gram = np.nan_to_num(gathered.T @ gathered, posinf=0, neginf=0)  # `fit` reports a run that diverged
        mapping = np.linalg.lstsq(gram, gathered.T @ users, rcond=1e-8)[0]
        contributions = messages @ mapping.astype(np.float32)
        return Embeddings(users, items, lambda new_likes: _per_user(new_likes) @ contributions)


def _shuffled(users: Tensor, size: int) -> Iterator[Tensor]:
    """Batches of places in `users`, which lists the user of each like. An epoch takes each like once."""
    while True:
        yield from torch.randperm(len(users), device=users.device).tensor_split(math.ceil(len(users) / size))


def _drawn_by_user(users: Tensor, size: int) -> Iterator[Tensor]:
    """Batches of whole groups, in which every user is as likely to appear. `users` is sorted."""
    counts = users.unique_consecutive(return_counts=True)[1]
    starts, size = counts.cumsum(0) - counts, math.ceil(size / _BPR_NEGATIVES) * _BPR_NEGATIVES
    while True:
        drawn = torch.randint(len(counts), (size,), device=users.device)
        yield starts[drawn] + torch.randint_like(drawn, 1 << 62) % counts[drawn]


def _inverse_root(degrees: np.ndarray) -> np.ndarray:
    return np.where(degrees > 0, np.maximum(degrees, 1) ** -0.5, 0).astype(np.float32)


def _per_user(likes: csr_array) -> csr_array:
    return csr_array(likes * _inverse_root(likes.sum(1))[:, None])
