# The best list that needs no question.
_target_: pere.methods.none.NoQuestions
name: none
askable: 3000 # unused; here so that a sweep can set it for every method
order: auto # likes, users or centre
