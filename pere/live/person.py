"""Lists for anyone whose taste is known, from an interview or from their history."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from pere.core.answers import SKIP
from pere.core.errors import SettingError
from pere.core.settings import Probability, Whole, checked
from pere.data.interactions import Item
from pere.dpp.lists import Mixing, varied_list
from pere.live.inventory import ItemIds
from pere.live.limits import LONGEST_VARIED_LIST

if TYPE_CHECKING:
    from pere.live.recommender import Recommender

RECENT_OPINIONS = 10  # this many of the latest likes and dislikes show short-term interests
_REASONS = 3


@dataclass(frozen=True, slots=True)
class Recommendation(Item):
    score: float = 0  # comparable only within one list
    because: tuple[Item, ...] = ()  # the likes that most led to it, if asked for


class Person(ABC):
    model: "Recommender"

    @abstractmethod
    def transcript(self) -> tuple[Tensor, Tensor]:
        """The items [T] and their answer codes [T], the oldest first."""

    @abstractmethod
    def scores(self) -> Tensor:
        """[N], higher is better."""

    @abstractmethod
    def influence(self, items: Tensor) -> Tensor:
        """[L, k] how much each like, in the transcript's order, speaks for each of `items`."""

    def recent_scores(self) -> Tensor:
        """[N] from the latest likes and dislikes alone."""
        items, answers = self.transcript()
        latest = (answers != SKIP).nonzero()[-RECENT_OPINIONS:, 0]
        return self.model.scores_from(items[latest], answers[latest])

    @torch.inference_mode()
    def recommend(
        self,
        k: int = 10,
        *,
        exclude: ItemIds | None = None,
        only: ItemIds | None = None,
        explain: bool = False,
        diversity: float | None = None,
        shown: ItemIds = (),
        popular: float = 0,
        trending: float = 0,
        recent: float = 0,
        **mixing: Any,
    ) -> list[Recommendation]:
        """The best `k` items, or all that are left. None was liked or disliked.

        `diversity`, from 0 to 1, trades scores for variety. A varied list also differs from the items `shown`
        before, which never return. `popular`, `trending` and `recent` are the shares of the list to give to
        those rankings. `blend`, `sample` and `seed` are as in `Recommender.recommend_group`.
        """
        k = checked("k", k, Whole)
        for name, share in (("popular", popular), ("trending", trending), ("recent", recent)):
            checked(name, share, Probability)
        if (own := 1 - popular - trending - recent) < -1e-9:
            raise SettingError("popular, trending and recent must add up to at most 1")
        style = mixing_of(diversity, mixing)
        inventory, (items, answers) = self.model.inventory, self.transcript()
        barred, seen = inventory.barred(exclude, only), inventory.find(shown)
        barred[items[answers != SKIP]] = barred[seen] = True
        k, scores = min(k, len(barred) - int(barred.sum())), self.scores()
        if k == 0:
            return []
        sources = (
            (own, self.scores),
            (popular, self.model.popular_scores),
            (trending, self.model.trending_scores),
            (recent, self.recent_scores),
        )
        rankings, weights = zip(
            *((ranking(), share) for share, ranking in sources if share > 1e-9), strict=True
        )
        if len(rankings) == 1 and not diversity and not style.sample:
            chosen = rankings[0].masked_fill(barred, -torch.inf).topk(k).indices
        else:
            chosen = mixed_list(self.model, rankings, weights, barred, seen, k, style)
        return described(self.model, chosen, scores, self._reasons(chosen) if explain else None)

    def _reasons(self, chosen: Tensor) -> list[list[int]]:
        items, answers = self.transcript()
        liked = items[answers > 0]
        if len(liked) == 0:
            return [[] for _ in chosen]
        strengths, places = self.influence(chosen).T.topk(min(_REASONS, len(liked)))
        return [liked[row[strength > 0]].tolist() for strength, row in zip(strengths, places, strict=True)]


def mixing_of(diversity: float | None, others: dict[str, Any]) -> Mixing:
    if unknown := others.keys() - {"blend", "sample", "seed"}:
        raise SettingError(f"{', '.join(sorted(unknown))} is not a setting of a list")
    given: dict[str, Any] = others | {"diversity": diversity}
    return Mixing(**{name: value for name, value in given.items() if value is not None})


def mixed_list(
    model: "Recommender",
    rankings: Sequence[Tensor],
    weights: Sequence[float],
    barred: Tensor,
    shown: Tensor,
    k: int,
    mixing: Mixing,
) -> Tensor:
    if k > LONGEST_VARIED_LIST:
        raise SettingError(f"A varied or group list has at most {LONGEST_VARIED_LIST} items, not {k}")
    scores, shares = torch.stack(list(rankings)), torch.tensor(weights, dtype=torch.float64)
    return varied_list(model.features, scores, shares, (~barred).nonzero()[:, 0], shown, k, mixing)


def described(
    model: "Recommender", chosen: Tensor, scores: Tensor, reasons: list[list[int]] | None = None
) -> list[Recommendation]:
    items = model.items
    return [
        Recommendation(
            item.id, item.title, item.genres, item.image, score, tuple(items[like] for like in likes)
        )
        for item, score, likes in zip(
            (items[position] for position in chosen.tolist()),
            scores[chosen].tolist(),
            reasons or [[]] * len(chosen),
            strict=True,
        )
    ]
