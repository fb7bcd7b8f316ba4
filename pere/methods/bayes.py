"""A belief learned from existing users, which every like, dislike and skip updates."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import torch
from torch import Tensor
from torch.nn.functional import embedding

from pere.belief.classes import log_chances
from pere.belief.factors import infer
from pere.belief.learning import learn, safe_rates
from pere.belief.questions import information, pick_together
from pere.core.answers import DISLIKE, LIKE, SKIP
from pere.core.batching import pieces
from pere.core.settings import Count, Size
from pere.engine import begin, interview
from pere.eval.judge import Judge
from pere.fitting import ndcg_at_ten
from pere.methods.base import Method, State, Tensors, best_unasked, in_rounds
from pere.methods.training_users import TrainingUsers

_SHORTLIST = 32
_UNSEEN_DISLIKE = -0.1  # where training has no dislike, one counts as a skip and this much of a like
_NOISES, _BLENDS = (1.0, 0.5, 2.0, 4.0), (0.5, 0.25, 0.75)


@dataclass
class Bayes(Method):
    """Weighs taste classes to choose questions, and ranks by them together with a Gaussian factor model."""

    round_size: Count = 5
    classes: Size = 1024
    factors: Size = 192

    def fit(self, training: TrainingUsers) -> Tensors:
        learned = learn(training, self.catalogue.vectors, len(self.pool), self.classes, self.factors)
        learned["hiding"] = torch.tensor(training.hidden_share > 0)
        return learned | {"mix": self._calibrate(learned, training)}

    def rounds(self) -> list[int]:
        return in_rounds(self.budget, self.round_size)

    def prior(self, users: int) -> Tensors:
        return {"evidence": self.learned["prior"].log().repeat(users, 1)}

    def update(self, state: State) -> Tensors:
        """Uses the whole transcript, so the answers may be about any items and come in any grouping."""
        answers = state.answers.long()
        if not self._knows_dislikes:
            answers = answers.clamp_min(SKIP)
        askable = state.items < len(self.pool)
        rows = 3 * state.items * askable + answers - DISLIKE
        evidence = torch.nn.functional.embedding_bag(
            rows, self._log_chances.flatten(0, 1), mode="sum", per_sample_weights=askable.float()
        )
        users, places = (~askable).nonzero(as_tuple=True)
        if len(users):
            chances = log_chances(self._estimated_rates(state.items[users, places]))
            rows = torch.arange(len(users), device=self.device)
            evidence.index_add_(0, users, chances[rows, answers[users, places] - DISLIKE])
        return {"evidence": evidence + self.learned["prior"].log()}

    def choose(self, state: State, count: int) -> Tensor:
        return self._plan(state, count)[0]

    def expected_gain(self, state: State) -> Tensor:
        """[B] how much of the initial doubt about the user's list one more round should remove."""
        doubt = self.learned["prior"] @ self.learned["lists"].square().sum(1)
        count = min(self.round_size, self._unasked(state))
        return (
            self._plan(state, count)[1] / doubt.clamp_min(1e-12)
            if count
            else torch.zeros_like(state.users).float()
        )

    def scores(self, state: State) -> Tensor:
        noise, blend = self.learned["mix"].tolist()
        outputs = self.learned["outputs"]
        vectors = blend * _weights(state) @ self.learned["class_vectors"]
        without_own = torch.empty_like(state.items, dtype=torch.float32)
        answered = state.items.shape[1]
        for piece in pieces(len(vectors), 2 * answered * (2 * answered + outputs.shape[1]), self.device):
            items, answers = state.items[piece], state.answers[piece]
            liked, disliked = (answers == LIKE).float(), (answers == DISLIKE).float()
            observed = [liked, disliked] if self._knows_dislikes else [liked + _UNSEEN_DISLIKE * disliked]
            inputs = self.learned["inputs"][items].transpose(1, 2)
            posterior = infer(inputs, torch.stack(observed, 1), outputs[items], noise)
            vectors[piece] += (1 - blend) * posterior.vector
            without_own[piece] = (1 - blend) * posterior.without_own * (answers == SKIP)
        scores = vectors @ outputs.T
        # Where likes are hidden, an unasked candidate would be skipped too, so no skip is held against one.
        return scores.scatter_add_(1, state.items, without_own) if self.learned["hiding"] else scores

    def _plan(self, state: State, count: int) -> tuple[Tensor, Tensor]:
        """The next questions [B, count], and the variance of the list [B] that they should remove."""
        rates, users = self.learned["rates"], len(state.users)
        if state.items.shape[1] == 0 and users > 1:
            shared, variance = self._plan(state[:1], count)
            return shared.expand(users, -1), variance.expand(users)
        # All users share the first round, so it can afford a longer shortlist.
        length = min(
            self._unasked(state), max(2 * count, _SHORTLIST if state.items.shape[1] else 8 * _SHORTLIST)
        )
        weights = _weights(state)
        told = information(weights, rates, self._entropies)
        shortlist = best_unasked(told, state, length)
        favour = told.gather(1, shortlist).clamp_min(1e-12)
        questions, removed = [], []
        for piece in pieces(users, length * rates[0].numel(), self.device):
            listed = embedding(shortlist[piece], rates.flatten(1)).unflatten(2, (2, -1))
            places, variance = pick_together(
                weights[piece], listed, self.learned["lists"], favour[piece], count
            )
            questions.append(shortlist[piece].gather(1, places))
            removed.append(variance)
        return torch.cat(questions), torch.cat(removed)

    def _unasked(self, state: State) -> int:
        return len(self.pool) - int((state.items < len(self.pool)).sum(1).max())

    def _estimated_rates(self, items: Tensor) -> Tensor:
        """[n, 2, K] class rates from the factor model, for items outside the table of askable ones."""
        inputs = self.learned["inputs"][items]
        rates = torch.maximum(inputs @ self.learned["class_factors"].T, 0.1 * inputs[..., -1:])
        return safe_rates(torch.nn.functional.pad(rates, (0, 0, 0, 2 - inputs.shape[1])))

    def _calibrate(self, learned: Tensors, training: TrainingUsers) -> Tensor:
        """The factor model's noise and the classes' share of the score that rank validation users best."""
        mixes = [torch.tensor(mix) for mix in product(_NOISES, _BLENDS)]
        if training.validation is None:
            return mixes[0]
        keys, panel = training.validation
        judge = Judge(panel, self.device)
        trial = self.bound(self.catalogue, min(50, len(self.pool)), learned, round_size=5)
        states = list(
            interview(trial, begin(trial, torch.as_tensor(keys, device=self.device), 0), judge.answer)
        )
        checkpoints = [states[min(number, len(states) - 1)] for number in (1, 4, 9)]

        def quality(mix: Tensor) -> float:
            trial.learned = learned | {"mix": mix}
            return sum(ndcg_at_ten(trial, state, judge) for state in checkpoints)

        return max(mixes, key=quality)

    @property
    def _knows_dislikes(self) -> bool:
        return self.learned["inputs"].shape[1] == 2

    @cached_property
    def _log_chances(self) -> Tensor:
        return log_chances(self.learned["rates"])

    @cached_property
    def _entropies(self) -> Tensor:
        return -(self._log_chances.exp() * self._log_chances).sum(1)


def _weights(state: State) -> Tensor:
    """[B, K] the chance of each class. The floor keeps out denormal numbers, which are very slow."""
    evidence = state.belief["evidence"]
    return (evidence - evidence.amax(1, keepdim=True)).clamp_min_(-30).softmax(1)
