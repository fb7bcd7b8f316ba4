"""What an evaluation records, as tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from pere.core.answers import DISLIKE, LIKE, SKIP
from pere.core.errors import DataError
from pere.eval.judge import Judge
from pere.eval.significance import half_width

ANSWER_COUNTS = {"likes": LIKE, "dislikes": DISLIKE, "skips": SKIP}
_ANSWER_NAMES = ["dislike", "skip", "like"]  # in the order of their codes


@dataclass(frozen=True)
class Results:
    rounds: pd.DataFrame  # a row for each user, repeat and round
    transcripts: pd.DataFrame  # a row for each question asked
    coverage: float  # the share of the catalogue that is in somebody's final top 10
    left_out: int  # test users who had no target
    seconds: float

    @cached_property
    def users(self) -> pd.DataFrame:
        """A row for each user: the last round, averaged over repeats."""
        return self._per_user(self.rounds["round"].max()).reset_index()

    def summary(self) -> dict[str, Any]:
        rounds = [self._round_summary(number) for number in range(self.rounds["round"].max() + 1)]
        last = rounds[-1]
        return {
            "users": len(self.users),
            "interviews": int((self.rounds["round"] == 0).sum()),
            "left_out": self.left_out,
            "questions": last["questions"],
            "seconds": self.seconds,
            "metrics": last["metrics"],
            "intervals": last["intervals"],
            "no_questions": rounds[0]["metrics"],
            "answers": last["answers"],
            "coverage": self.coverage,
            "rounds": rounds,
        }

    def _per_user(self, number: int) -> pd.DataFrame:
        rows = self.rounds[self.rounds["round"] == number].drop(columns=["repeat", "round"])
        return rows.groupby("user", observed=True).mean().astype(float)

    def _round_summary(self, number: int) -> dict[str, Any]:
        users = self._per_user(number)
        metrics = [name for name in users if "@" in name]

        def means(names: Sequence[str]) -> dict[str, float | None]:
            return {name: _finite(users[name].mean()) for name in names if name in users}

        return {
            "questions": int(users["questions"].max()),
            "metrics": means(metrics),
            "intervals": {name: _finite(half_width(users[name].to_numpy())) for name in metrics},
            "answers": means(list(ANSWER_COUNTS)),
            **means(["radius", "distance"]),
        }


@dataclass
class _Batch:
    users: np.ndarray
    repeat: int
    rounds: list[dict[str, np.ndarray]] = field(default_factory=list)
    items: np.ndarray = field(default_factory=lambda: np.empty(0))
    answers: np.ndarray = field(default_factory=lambda: np.empty(0))
    top: np.ndarray = field(default_factory=lambda: np.empty(0))

    def scored(self) -> "_Batch":
        """Without the users who were asked about all their targets, so every round has the same users."""
        kept = ~np.isnan(self.rounds[-1]["ndcg@10"])
        rounds = [{name: values[kept] for name, values in columns.items()} for columns in self.rounds]
        return _Batch(
            self.users[kept], self.repeat, rounds, self.items[kept], self.answers[kept], self.top[kept]
        )


class Recorder:
    """Collects batches of interviews round by round."""

    def __init__(self, cutoffs: Sequence[int], authors: bool) -> None:
        self.cutoffs, self._authors = cutoffs, authors
        self._batches: list[_Batch] = []

    def begin(self, users: Tensor, repeat: int, points: Tensor, judge: Judge) -> None:
        self._batches.append(_Batch(users.cpu().numpy(), repeat))
        self._points, self._judge = points, judge

    def add_round(self, items: Tensor, answers: Tensor, belief: dict[str, Tensor], lists: Tensor) -> None:
        """A belief's `radius` and `centre` are recorded where the method has them."""
        columns = {name: (answers == code).sum(1).int() for name, code in ANSWER_COUNTS.items()}
        columns = {"questions": sum(columns.values(), torch.tensor(0).int()), **columns}
        if "radius" in belief:
            columns["radius"] = belief["radius"]
        if "centre" in belief:
            columns["distance"] = (belief["centre"] - self._points).norm(dim=1)
        metrics = self._judge.metrics(lists, items, self.cutoffs, self._authors)
        columns |= {name: values.float() for name, values in metrics.items()}
        batch = self._batches[-1]
        batch.rounds.append({name: values.cpu().numpy() for name, values in columns.items()})
        batch.items, batch.answers = items.int().cpu().numpy(), answers.cpu().numpy()
        batch.top = lists[:, :10].int().cpu().numpy()

    def results(self, user_ids: list[str], item_ids: list[str], invited: int, seconds: float) -> Results:
        batches = [scored for batch in self._batches if len((scored := batch.scored()).users)]
        if not batches:
            raise DataError(
                "No test user is left with a target. Check users.hide, questions and dataset.like_from."
            )
        interviewed = np.unique(np.concatenate([batch.users for batch in batches]))
        # Only the interviewed users' ids enter the tables.
        users = pd.CategoricalDtype([user_ids[user] for user in interviewed])

        def named(keys: np.ndarray) -> pd.Categorical:
            return pd.Categorical.from_codes(np.searchsorted(interviewed, keys), dtype=users)

        items = pd.CategoricalDtype(item_ids)
        rounds, transcripts = [], []
        for batch in batches:
            for number, columns in enumerate(batch.rounds):
                rounds.append(
                    pd.DataFrame(
                        {"user": named(batch.users), "repeat": batch.repeat, "round": number, **columns}
                    )
                )
            asked_by_round = [columns["questions"][0] for columns in batch.rounds]
            round_of = np.searchsorted(asked_by_round, np.arange(batch.items.shape[1]), side="right")
            transcript = {
                "user": named(batch.users).repeat(batch.items.shape[1]),
                "repeat": np.int32(batch.repeat),
                "round": np.tile(round_of.astype(np.int16), len(batch.users)),
                "item": pd.Categorical.from_codes(batch.items.ravel(), dtype=items),
                "answer": pd.Categorical.from_codes(batch.answers.ravel() - DISLIKE, _ANSWER_NAMES),
            }
            transcripts.append(pd.DataFrame(transcript))
        recommended = np.unique(np.concatenate([batch.top.ravel() for batch in batches]))
        return Results(
            pd.concat(rounds, ignore_index=True),
            pd.concat(transcripts, ignore_index=True),
            coverage=int((recommended >= 0).sum()) / len(item_ids),
            left_out=invited - len(interviewed),
            seconds=seconds,
        )


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
