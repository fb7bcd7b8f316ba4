"""Someone who was in the data that the model was trained on."""

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from pere.core.answers import LIKE
from pere.core.errors import SettingError
from pere.live.person import Person
from pere.model import Audience

if TYPE_CHECKING:
    from pere.live.recommender import Recommender


class KnownUser(Person):
    """Scored by the embeddings, from their whole history."""

    def __init__(self, model: "Recommender", audience: Audience, user: int) -> None:
        self.model = model
        histories, self._has_times = audience.histories, audience.times is not None
        entries = np.arange(histories.indptr[user], histories.indptr[user + 1])
        if audience.times is not None:
            entries = entries[audience.times[entries].argsort(stable=True)]
        self._items = torch.as_tensor(histories.indices[entries]).long()
        self._answers = torch.as_tensor(histories.data[entries])
        self._point = torch.as_tensor(audience.points[user])

    def transcript(self) -> tuple[Tensor, Tensor]:
        return self._items, self._answers

    def scores(self) -> Tensor:
        if not (self._answers == LIKE).any():  # the embeddings know nothing but likes
            return self.recent_scores() if self._has_times else self.model.popular_scores()
        return self.model.embedding_scores(self._point)

    def influence(self, items: Tensor) -> Tensor:
        return self.model.features[self._items[self._answers == LIKE]] @ self.model.features[items].T

    def recent_scores(self) -> Tensor:
        if not self._has_times:
            raise SettingError("recent needs a model that was trained on data with a time column")
        return super().recent_scores()
