from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from pere.core.batching import only, sparse_tensor
from pere.core.errors import SettingError
from pere.embeddings.bivae import BiVAE, SparseLinear, poisson_loss
from pere.embeddings.lightgcn import LightGCN, _drawn_by_user
from tests.support import CPU, GROUPS

MODELS = {
    "softmax": LightGCN(dim=8, checks=3, negatives=32),
    "annealed": LightGCN(dim=8, checks=3, negatives=32, annealing=0.99),
    "bpr": LightGCN(dim=8, checks=3, loss="bpr", learning_rate=0.03),
    "bivae": BiVAE(dim=8, checks=1, hidden=20, learning_rate=0.01),
}


@pytest.fixture(scope="module")
def likes(planted):
    return only(planted.answers, 1)


@pytest.mark.parametrize("name", MODELS)
def test_new_users_fold_in_on_the_training_scale_and_get_their_own_group(likes, name):
    later = iter(range(9))
    embeddings = MODELS[name].fit(likes[:500], lambda _: next(later), CPU)
    new = embeddings.fold_in(likes[500:])
    top = (-new @ embeddings.items.T).argsort(1)[:, :10]
    assert (top % GROUPS == np.arange(500, 600)[:, None] % GROUPS).mean() > 0.95
    lengths = [np.linalg.norm(vectors, axis=1).mean() for vectors in (new, embeddings.users)]
    assert lengths[0] == pytest.approx(lengths[1], rel=0.15)


@pytest.mark.parametrize("name", MODELS)
def test_training_repeats_exactly_and_leaves_torchs_generator_alone(likes, name):
    before = torch.get_rng_state()
    first, second = (MODELS[name].fit(likes, lambda _: 0, CPU) for _ in range(2))
    assert (first.items == second.items).all()
    assert torch.equal(torch.get_rng_state(), before)


def test_training_stops_early_and_keeps_the_best_snapshot(likes):
    scores, seen = iter([0.1, 0.3, 0.2, 0.25, 0.9]), []

    def validate(snapshot):
        seen.append(snapshot.items.copy())
        return next(scores)

    best = LightGCN(dim=4, negatives=8, patience=2).fit(likes, validate, CPU)
    assert len(seen) == 4
    assert (best.items == seen[1]).all()


def test_divergence_names_the_setting(likes):
    with pytest.raises(SettingError, match="learning_rate"):
        LightGCN(dim=4, loss="bpr", learning_rate=1e30).fit(likes, lambda _: 0, CPU)


def test_propagation_and_its_gradient_match_torch_geometrics_edge_index_route(likes):
    from torch_geometric.nn.models import LightGCN as Network

    from pere.embeddings.graph_network import GraphNetwork

    adjacency = np.block([[np.zeros((600, 600)), likes.toarray()], [likes.toarray().T, np.zeros((120, 120))]])
    scale = adjacency.sum(1).clip(1) ** -0.5
    graph = sparse_tensor(csr_array(scale[:, None] * adjacency * scale), CPU)
    stock, ours = Network(720, 4, 3), GraphNetwork(graph, 4, 3)
    weight = ours.embedding.weight = stock.embedding.weight
    outputs = (
        stock.get_embedding(torch.tensor(np.array(adjacency.nonzero()))),
        ours.nodes(),
    )
    gradients = [torch.autograd.grad(output.sin().sum(), weight)[0] for output in outputs]
    assert torch.allclose(*outputs, atol=1e-6)
    assert torch.allclose(*gradients, atol=1e-5)


def test_the_grouped_bpr_loss_averages_to_torch_geometrics_over_all_negatives():
    from torch_geometric.nn.models.lightgcn import BPRLoss

    torch.manual_seed(0)
    weight, nodes = torch.randn(2, 12, 4)
    network = SimpleNamespace(embedding=SimpleNamespace(weight=weight), nodes=lambda: nodes)
    users, items = torch.randint(5, (64,)), torch.randint(5, 12, (64,))
    user, liked = users.repeat(7), items.repeat(7)
    other = torch.arange(5, 12).repeat_interleave(64)
    scores = [(nodes[user] * nodes[side]).sum(1) for side in (liked, other)]
    # torch-geometric's penalty is twice the original paper's.
    expected = BPRLoss(0.1 / 2)(*scores, weight[torch.cat([user, liked, other])])
    found = LightGCN(dim=4, decay=0.1)._bpr_loss(network, users.repeat(2000), items.repeat(2000), 5)
    assert found.item() == pytest.approx(expected.item(), rel=0.005)


def test_bpr_draws_users_evenly_and_then_their_likes():
    torch.manual_seed(0)
    batch = next(_drawn_by_user(torch.tensor([0, 2, 2, 2, 2, 3, 3]), 120_000))
    assert (batch.bincount() / 10_000).tolist() == pytest.approx([4, 1, 1, 1, 1, 2, 2], rel=0.04)


def test_the_sparse_loss_is_cornacs(likes):
    from cornac.models.bivaecf.bivae import BiVAE as Network

    network = Network(4, [120, 6], [600, 6], "tanh", "pois", {}, {}, 16)
    rows, items = likes[:16], torch.randn(120, 4)
    dense = torch.tensor(rows.toarray())
    sample, decoded, mean, spread = network(dense, beta=items)
    expected = network.loss(dense, decoded, mean, 0, spread, 0.7)
    assert poisson_loss(rows, sample, items, mean, spread, 0.7).item() == pytest.approx(
        expected.item(), rel=1e-5
    )


def test_the_sparse_layer_and_its_gradient_are_the_dense_ones():
    dense, layer = torch.rand(9, 20).round() * torch.arange(9)[:, None], torch.nn.Linear(20, 5)
    sparse = SparseLinear(layer)
    outputs = layer(dense), sparse(sparse_tensor(csr_array(dense.numpy()), CPU))
    sum(output.sin().sum() for output in outputs).backward()
    assert torch.allclose(*outputs, atol=1e-5)
    assert torch.allclose(layer.weight.grad, sparse.table.grad.T, atol=1e-4)
