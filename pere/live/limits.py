"""How much one call may ask for. Nothing here imports torch."""

from typing import Annotated

from pere.core.settings import Rule

MOST_ANSWERS = {"bayes": 1000, "pere": 200}  # PERE solves a linear program for each round
MOST_QUESTIONS_AT_ONCE = 100
LONGEST_VARIED_LIST = 100
MOST_MEMBERS = 20
LONGEST_QUERY = 200

QuestionCount = Annotated[
    int, Rule(lambda n: 0 <= n <= MOST_QUESTIONS_AT_ONCE, f"from 0 to {MOST_QUESTIONS_AT_ONCE}")
]
