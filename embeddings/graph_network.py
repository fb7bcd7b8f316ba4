"""torch-geometric's LightGCN, made quick on one fixed, symmetric, normalised graph. Slow to import."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag
from torch_geometric.nn import LGConv
from torch_geometric.nn.models import LightGCN


class GraphNetwork(LightGCN):
    def __init__(self, graph: Tensor, dim: int, layers: int) -> None:
        """`graph` is a sparse CSR matrix over all nodes."""
        super().__init__(len(graph), dim, layers, normalize=False)
        self.graph = graph
        self.convs = torch.nn.ModuleList(_BagConv(normalize=False) for _ in range(layers))

    def nodes(self) -> Tensor:
        """The mean of all layers."""
        return _MeanOfLayers.apply(self.embedding.weight, self)

    def sum_of_layers(self, first: Tensor, steps: int) -> Tensor:
        """`first` and the `steps` layers after it, added up by Horner's rule."""
        total = first
        for convolution in self.convs[:steps]:
            total = convolution(total, self.graph).add_(first)
        return total


class _BagConv(LGConv):
    def message_and_aggregate(self, adj_t: Tensor, x: Tensor) -> Tensor:
        """The product adj_t x. On a CPU, embedding_bag is three times as fast as the sparse one."""
        columns, starts = adj_t.col_indices(), adj_t.crow_indices()[:-1]
        return embedding_bag(columns, x, starts, mode="sum", per_sample_weights=adj_t.values())


class _MeanOfLayers(torch.autograd.Function):
    """The layers are linear and the graph is symmetric, so they are their own gradient."""

    @staticmethod
    def forward(context: Any, weight: Tensor, network: GraphNetwork) -> Tensor:
        context.network = network
        return network.sum_of_layers(weight, network.num_layers).div_(network.num_layers + 1)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return _MeanOfLayers.forward(context, gradients[0].contiguous(), context.network), None
