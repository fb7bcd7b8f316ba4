"""What every embedding model provides, and the training loop that they share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from scipy.sparse import csr_array
from tqdm.auto import tqdm

from pere.core.errors import SettingError
from pere.core.randomness import seeded
from pere.core.settings import Count, Settings, Size, Whole


@dataclass(frozen=True)
class Embeddings:
    """A user's score for an item is the dot product of their vectors."""

    users: np.ndarray  # [U, d] the training users
    items: np.ndarray  # [N, d]
    fold_in: Callable[[csr_array], np.ndarray]  # new users' likes [U, N] -> their vectors [U, d]


Validate = Callable[[Embeddings], float]  # higher is better
Report = Callable[[dict[str, float]], None]


@dataclass
class EmbeddingModel(Settings, ABC):
    dim: Size = 64
    checks: Count = 100  # training stops after this many validation checks at the latest
    patience: Count = 4  # or after this many without a better score
    seed: Whole = 0

    @abstractmethod
    def stages(self, likes: csr_array, device: torch.device) -> Iterator[tuple[float, float, Embeddings]]:
        """Train without end, pausing for each check with the epochs done, the loss and a snapshot."""

    def fit(
        self, likes: csr_array, validate: Validate, device: torch.device, report: Report | None = None
    ) -> Embeddings:
        """The snapshot that validates best. `likes` [U, N] holds ones."""
        best: Embeddings | None = None
        best_score, stale = -np.inf, 0
        progress = tqdm(desc=type(self).__name__, total=self.checks, unit="check", disable=None)
        with seeded(self.seed, device), progress:
            for epoch, loss, snapshot in islice(self.stages(likes, device), self.checks):
                if not (np.isfinite(loss) and np.isfinite(snapshot.items).all()):
                    break
                score = validate(snapshot)
                stale += 1
                if score > best_score:
                    best, best_score, stale = snapshot, score, 0
                progress.set_postfix(epoch=f"{epoch:.0f}", loss=loss, validation=score, refresh=False)
                progress.update()
                if report:
                    report({"epoch": epoch, "loss": loss, "validation": score})
                if stale >= self.patience:
                    break
        if best is None:
            raise SettingError("Training diverged. Lower embeddings.learning_rate.")
        return best
