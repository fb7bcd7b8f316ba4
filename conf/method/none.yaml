# The best list that needs no question.
_target_: pere.methods.none.NoQuestions
name: none
order: auto # likes, users or centre
