"""The endpoints. Each request carries all its answers, so nothing is kept between requests."""

import os
from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Query
from fastapi.responses import JSONResponse

from pere.data.interactions import Item
from pere.live.interview import Interview
from pere.live.limits import LONGEST_QUERY
from pere.live.recommender import Recommender
from pere.web import schemas


def api(model: Recommender, default_method: str) -> APIRouter:
    problems = {413: "The body is too large.", 422: "The request is not valid."}
    router = APIRouter(
        responses={code: {"model": schemas.Problem, "description": text} for code, text in problems.items()}
    )
    cores = CapacityLimiter(os.cpu_count() or 1)  # more threads than cores would only take turns

    async def respond(work: Callable[[], dict[str, Any]]) -> JSONResponse:
        return JSONResponse(await to_thread.run_sync(work, limiter=cores) | {"model_id": model.id})

    @router.post("/questions", response_model=schemas.Questions)
    async def questions(request: schemas.QuestionsRequest) -> JSONResponse:
        """The next questions. There are fewer than `count` once the budget or the catalogue ends."""
        return await respond(lambda: _Call(model, default_method, request).questions(request))

    @router.post("/recommendations", response_model=schemas.Recommendations)
    async def recommendations(request: schemas.RecommendationsRequest) -> JSONResponse:
        """The best items, none of which was liked or disliked."""
        return await respond(lambda: _Call(model, default_method, request).recommendations(request))

    @router.post("/group-recommendations", response_model=schemas.Recommendations)
    async def group_recommendations(request: schemas.GroupRequest) -> JSONResponse:
        """One list for several people. No member liked or disliked any of its items."""
        return await respond(lambda: _Call(model, default_method, request).group(request))

    @router.get("/search", response_model=schemas.Found)
    async def search(
        q: Annotated[str, Query(max_length=LONGEST_QUERY)], count: Annotated[int, Query(ge=1, le=100)] = 10
    ) -> JSONResponse:
        """Items by the beginnings of their titles' words."""
        return await respond(lambda: {"items": _plain(model.search(q, count))})

    return router


class _Call:
    """Browsers outlive retraining, so ids that the model does not know are set aside and reported."""

    def __init__(self, model: Recommender, default_method: str, terms: schemas.Terms) -> None:
        self._model, self._terms, self._method = model, terms, terms.method or default_method
        self._ignored: list[str] = []
        self._filters: dict[str, Any] = {
            "exclude": self._known(terms.exclude),
            "only": self._known(terms.only),
        }

    def questions(self, request: schemas.QuestionsRequest) -> dict[str, Any]:
        interview = self._interview(request.answers)
        gain = {"expected_gain": interview.expected_gain(request.count)} if request.expected_gain else {}
        return self._reply(interview.ask(request.count, **self._filters)) | gain

    def recommendations(self, request: schemas.RecommendationsRequest) -> dict[str, Any]:
        wishes = {name: getattr(request, name) for name in ("explain", "popular", "trending", "recent")}
        interview = self._interview(request.answers)
        return self._reply(interview.recommend(request.count, **wishes, **self._list_terms(request)))

    def group(self, request: schemas.GroupRequest) -> dict[str, Any]:
        members = [self._interview(member.answers) for member in request.members]
        weights = [member.weight for member in request.members]
        return self._reply(
            self._model.recommend_group(members, request.count, weights=weights, **self._list_terms(request))
        )

    def _interview(self, answers: list[schemas.Answer]) -> Interview:
        interview = self._model.interview(self._method, self._terms.seed, self._terms.budget)
        interview.restore({entry.item: entry.answer for entry in answers})
        self._ignored += interview.ignored
        return interview

    def _list_terms(self, request: schemas.ListTerms) -> dict[str, Any]:
        mixing = {name: getattr(request, name) for name in ("diversity", "blend", "sample", "seed")}
        return mixing | self._filters | {"shown": self._known(request.shown)}

    def _known(self, ids: list[str] | None) -> list[str] | None:
        if ids is None:
            return None
        known: list[str] = []
        for key in ids:
            (known if key in self._model else self._ignored).append(key)
        return known

    def _reply(self, items: Iterable[Item]) -> dict[str, Any]:
        return {"items": _plain(items), "ignored": list(dict.fromkeys(self._ignored))}


def _plain(items: Iterable[Item]) -> list[dict[str, Any]]:
    rows = [{field.name: getattr(item, field.name) for field in fields(item)} for item in items]
    return [row | {"because": _plain(row["because"])} if row.get("because") else row for row in rows]
