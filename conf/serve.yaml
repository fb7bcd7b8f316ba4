defaults:
  - interviewing
  - _self_
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

host: 127.0.0.1 # any but loopback needs model=
port: 8000
workers: 1 # processes, each with its own copy of the model
origins: null # sites that may call the API or embed the page, such as [https://shop.example]
prefix: null # a path that all addresses begin with, such as /onboarding
questions: 24 # how many the page asks
round_size: 6 # how many cards it shows at once

hydra:
  help:
    header: "python -m pere.serve: serve a model's questionnaire and its HTTP API.\n"
