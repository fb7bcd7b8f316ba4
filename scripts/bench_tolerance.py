"""The tolerant centres against the plain one as more answers are flipped, for simulated ML-1M users."""

from dataclasses import replace

from pere.eval.simulated import Simulated
from pere.methods.base import Method
from pere.methods.pere import Pere
from pere.study import Study
from scripts.common import print_row, study

TOLERANCE = 0.15
EXACT_USERS = 30


def measure(subject: Study, method: Method, budget: int) -> str:
    summary = subject.evaluate(subject.fit(method, budget)).summary()
    milliseconds = 1000 * summary["seconds"] / summary["users"]
    return f"{summary['metrics']['ndcg@10']:.3f} | {summary['rounds'][-1]['radius']:.4f} | {milliseconds:.0f}"


def main() -> None:
    plain = Pere(box=0.25, lean=0)
    relaxed = replace(plain, tolerance=TOLERANCE)
    print(
        "Whole interviews of all test users: flip, then NDCG@10, radius and ms a user for plain and relaxed"
    )
    for flip in (0, 0.1, 0.2, 0.3):
        subject = study("ml-1m", Simulated(flip=flip))
        print_row(flip, *(measure(subject, method, 100) for method in (plain, relaxed)))
    print(
        f"A burn-in of 50 and one round of 50 for {EXACT_USERS} users: the same for plain, relaxed and exact"
    )
    for flip in (0, 0.1, 0.2, 0.3):
        subject = study("ml-1m", Simulated(flip=flip, count=EXACT_USERS))
        methods = (plain, relaxed, replace(relaxed, tolerant_solver="exact", exact_seconds=1))
        print_row(
            flip, *(measure(subject, replace(one, round_size=50, least_rounds=1), 100) for one in methods)
        )


if __name__ == "__main__":
    main()
