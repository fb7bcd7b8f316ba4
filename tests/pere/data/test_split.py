import numpy as np
import pytest
from scipy.sparse import csr_array

from pere.core.errors import DataError
from pere.data.dataset import Dataset
from pere.data.interactions import Interactions, Item
from pere.data.split import TEST, TRAINING, split_users


def everyone_likes_two_items(users):
    items = [Item("a", "a"), Item("b", "b")]
    return Interactions(list(map(str, range(users))), items, csr_array(np.ones((users, 2), np.int8)))


@pytest.mark.parametrize(
    ("users", "holdout", "sizes"),
    [(1000, 0.2, [720, 80, 200]), (40000, 0.2, [33000, 2000, 5000]), (1000, 0, [900, 100, 0])],
)
def test_group_sizes(users, holdout, sizes):
    assert (
        np.bincount(split_users(everyone_likes_two_items(users), holdout, 0).groups, minlength=3).tolist()
        == sizes
    )


def test_too_few_users_are_refused():
    with pytest.raises(DataError, match="Too little"):
        split_users(everyone_likes_two_items(3), 0.2, 0)


def test_items_are_sorted_by_their_count_among_training_users(planted):
    split = split_users(planted, 0.2, 0)
    assert (split.counts == (split.data.answers[split.groups == TRAINING].toarray() != 0).sum(0)).all()
    assert (np.diff(split.counts) <= 0).all()
    assert (split_users(planted, 0.2, 1).groups != split.groups).any()


def test_an_item_that_only_test_users_know_is_left_out(planted):
    tested = split_users(planted, 0.2, 0).groups == TEST
    answers = csr_array(np.column_stack([planted.answers.toarray(), tested]).astype(np.int8))
    data = Interactions(planted.user_ids, [*planted.items, Item("secret", "secret")], answers)
    assert "secret" not in [item.id for item in split_users(data, 0.2, 0).data.items]


def test_light_users_are_dropped_and_test_users_keep_no_item_in(planted):
    seen = planted.answers.toarray() != 0
    assert len(planted.without_light_users(30).user_ids) == (seen.sum(1) >= 30).sum() < len(seen)
    split = split_users(planted, 0.2, 0, min_item_ratings=110)
    assert (
        len(split.data.items) == (seen[split.groups != TEST].sum(0) >= 110).sum() < (seen.sum(0) >= 110).sum()
    )


def test_the_demo_has_titles_a_long_tail_and_taste():
    data = Dataset().load()
    assert len({item.title for item in data.items}) == len(data.items) > 1000
    counts = np.sort(data.answers.count_nonzero(axis=0))
    assert counts[-len(counts) // 5 :].sum() > 0.5 * counts.sum()
    likes = (data.answers.toarray() == 1)[:, data.answers.count_nonzero(axis=0) > 300]
    genres = np.array([item.genres[0] for item in data.items])[data.answers.count_nonzero(axis=0) > 300]
    together = np.corrcoef(likes.T)
    same = (genres[:, None] == genres) & ~np.eye(len(genres), dtype=bool)
    assert together[same].mean() > 0.05 + together[genres[:, None] != genres].mean()
    assert (Dataset().load().answers != data.answers).nnz == 0
