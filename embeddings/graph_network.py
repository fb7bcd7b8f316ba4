"""torch-geometric's LightGCN, made quick on one fixed, symmetric, normalised graph. Slow to import."""

from typing import Any

import torch
from torch import Tensor
from torch_geometric.nn import LGConv
from torch_geometric.nn.models import LightGCN

from pere.core.batching import sparse_product


class GraphNetwork(LightGCN):
    def __init__(self, graph: Tensor, dim: int, layers: int) -> None:
        """`graph` is a sparse CSR matrix over all nodes."""
        super().__init__(len(graph), dim, layers, normalize=False)
        self.graph = graph
        self.convs = torch.nn.ModuleList(_QuickConv(normalize=False) for _ in range(layers))

    def nodes(self) -> Tensor:
        """The mean of all layers."""
        return _MeanOfLayers.apply(self.embedding.weight, self)

    def sum_of_layers(self, first: Tensor, steps: int) -> Tensor:
        """`first` and the `steps` layers after it, added up by Horner's rule."""
        total = first
        for convolution in self.convs[:steps]:
            total = convolution(total, self.graph).add_(first)
        return total


class _QuickConv(LGConv):
    def message_and_aggregate(self, adj_t: Tensor, x: Tensor) -> Tensor:
        return sparse_product(adj_t, x)


class _MeanOfLayers(torch.autograd.Function):
    """The layers are linear and the graph is symmetric, so they are their own gradient."""

    @staticmethod
    def forward(context: Any, weight: Tensor, network: GraphNetwork) -> Tensor:
        context.network = network
        return network.sum_of_layers(weight, network.num_layers).div_(network.num_layers + 1)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return _MeanOfLayers.forward(context, gradients[0], context.network), None
