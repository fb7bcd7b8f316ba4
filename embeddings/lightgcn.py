"""LightGCN (He et al. 2020) on torch-geometric."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any, Literal

import numpy as np
import scipy.sparse
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import normalize, softplus

from pere.core.batching import entries, sparse_tensor
from pere.core.settings import Count, NonNegative, Positive, Probability, Size
from pere.embeddings.base import EmbeddingModel, Embeddings

_STEPS_PER_CHECK = 25
_LEAST_BATCH = 32768
_LEARNING_RATES = {"softmax": 0.1, "bpr": 0.03}


@dataclass
class LightGCN(EmbeddingModel):
    layers: Count = 3
    loss: Literal["softmax", "bpr"] = "softmax"
    batch_size: Count | None = None  # None is an epoch a check, since every step propagates the whole graph
    learning_rate: Positive | None = None  # None suits the loss
    decay: NonNegative = 1e-4  # bpr only
    negatives: Size = 512  # softmax only
    temperature: Positive = 0.1  # softmax only
    negative_power: Probability = 0  # softmax only: negatives are drawn by their likes to this power
    annealing: Probability = 1  # multiplies the learning rate at each step

    def stages(self, likes: csr_array, device: torch.device) -> Iterator[tuple[float, float, Embeddings]]:
        from pere.embeddings.graph_network import GraphNetwork

        user_count, item_count = likes.shape
        edges = _per_user(likes) * _inverse_root(likes.sum(0))
        graph = sparse_tensor(scipy.sparse.block_array([[None, edges], [edges.T, None]]), device)
        network = GraphNetwork(graph, self.dim, self.layers).to(device)
        torch.nn.init.normal_(network.embedding.weight, std=0.1)
        users, items, _ = entries(likes, device)
        learning_rate = self.learning_rate or _LEARNING_RATES[self.loss]
        optimizer = torch.optim.Adam(network.parameters(), learning_rate, fused=True)
        schedule = torch.optim.lr_scheduler.ExponentialLR(optimizer, self.annealing)
        chances = items.bincount(minlength=item_count).float() ** self.negative_power
        loss_of = (
            partial(self._softmax_loss, chances)
            if self.loss == "softmax"
            else partial(self._bpr_loss, network)
        )

        batch_size = self.batch_size or max(_LEAST_BATCH, len(users) // _STEPS_PER_CHECK + 1)
        batches = (
            batch
            for _ in count()
            for batch in torch.randperm(len(users), device=device).tensor_split(-(-len(users) // batch_size))
        )
        seen = 0
        while True:
            total = torch.zeros((), device=device)
            for _ in range(_STEPS_PER_CHECK):
                batch = next(batches)
                loss = loss_of(network.nodes(), users[batch], items[batch] + user_count, user_count)
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
                schedule.step()
                total += loss.detach()
                seen += len(batch)
            yield seen / len(users), total.item() / _STEPS_PER_CHECK, self._snapshot(network, likes)

    def _softmax_loss(
        self, chances: Tensor, nodes: Tensor, users: Tensor, items: Tensor, first: int
    ) -> Tensor:
        """Cosine softmax of each like against negatives that the batch shares.

        Ranking still uses the dot product, under which popular items keep their longer vectors.
        """
        unit = normalize(nodes)
        if self.negative_power:
            negatives = first + chances.multinomial(self.negatives, replacement=True)
        else:
            negatives = torch.randint(first, len(nodes), (self.negatives,), device=nodes.device)
        distinct, position = users.unique(return_inverse=True)
        queries = unit.index_select(0, distinct) / self.temperature
        against = (queries @ unit.index_select(0, negatives).T).logsumexp(1)
        liked = (queries.index_select(0, position) * unit.index_select(0, items)).sum(1)
        return softplus(against.index_select(0, position) - liked).mean()

    def _bpr_loss(self, network: Any, nodes: Tensor, users: Tensor, items: Tensor, first: int) -> Tensor:
        from torch_geometric.nn.models.lightgcn import BPRLoss

        negatives = torch.randint_like(items, first, len(nodes))
        involved = torch.cat([users, items, negatives])
        # index_select, unlike indexing, has a backward pass that repeats exactly on several threads.
        user, liked, other = nodes.index_select(0, involved).chunk(3)
        # torch-geometric's penalty is twice the original paper's.
        return BPRLoss(self.decay / 2)(
            (user * liked).sum(1), (user * other).sum(1), network.embedding.weight.index_select(0, involved)
        )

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


def _inverse_root(degrees: np.ndarray) -> np.ndarray:
    return np.where(degrees > 0, np.maximum(degrees, 1) ** -0.5, 0).astype(np.float32)


def _per_user(likes: csr_array) -> csr_array:
    return csr_array(likes * _inverse_root(likes.sum(1))[:, None])
