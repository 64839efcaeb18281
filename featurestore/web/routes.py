"""The JSON routes."""

from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema
from starlette.responses import Response

from featurestore.api import FeatureStore
from featurestore.errors import FeatureStoreError
from featurestore.features.answers import Answer
from featurestore.web.rendering import as_json
from featurestore.web.service import FEW_ROWS, Service

MAX_PAIRS = 1000
MAX_TERMS = 50
MAX_TOP = 200

Relation = Literal["synonym", "broader", "narrower", "opposite", "related"]
# Rows are described here and checked by the store, so that a bad one fails alone.
_PAIR = {
    "type": "array",
    "items": {"type": ["string", "null"]},
    "minItems": 2,
    "maxItems": 4,
    "description": "[x, y], or [x, y, tags_x, tags_y].",
}
Pair = Annotated[Any, WithJsonSchema(_PAIR)]
Term = Annotated[Any, WithJsonSchema({"type": "string"})]

X = Annotated[str, Query(description="A word or a phrase.", examples=["dog"])]
Y = Annotated[str, Query(description="Another word or phrase.", examples=["animal"])]
Tags = Annotated[str | None, Query(description="Penn tags, one for each word.")]
_MODEL = "A model's name, which means its promoted version if it has one, or a version: ready_v2."
_RANKER = "A model with the six labels, to help with the ranking. By default, none."
ModelName = Annotated[str | None, Query(description=_MODEL)]


class Pairs(BaseModel):
    model_config = ConfigDict(extra="forbid")

    pairs: list[Pair] = Field(max_length=MAX_PAIRS, examples=[[["dog", "animal"]]])


class FeatureRequest(Pairs):
    groups: list[str] | None = Field(
        None, max_length=100, description="Feature groups. By default, the thesis's six."
    )


class PredictRequest(Pairs):
    model: str | None = Field(None, description=_MODEL)


class RelatedRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    terms: list[Term] = Field(max_length=MAX_TERMS, examples=[["dog"]])
    relation: Relation | None = None
    top: int = Field(15, ge=1, le=MAX_TOP)
    model: str | None = Field(None, description=_RANKER)


class Rows(BaseModel):
    rows: list[dict[str, Any]] = Field(
        description="In the order asked. A row that failed has its input and an `error`."
    )
    snapshot: str = Field(description="A snapshot's name, or the ids of the sources: {1,4,7}.")
    model: str | None = Field(description="The model's version, if one was used: ready_v2.")


class Health(BaseModel):
    status: Literal["ok"]


class Refusal(BaseModel):
    error: str = Field(description="The cause, and what to do.")


_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": description}
    for status, description in {
        400: "The body cannot be read.",
        401: "The token is missing or wrong.",
        403: "The request came from another website or, without a token, to another host name.",
        413: "The body is too large.",
        422: "The request is wrong, names nothing that exists, or passed the time limit.",
        429: "The service is busy. Try again.",
        503: "The database is not available, or terms are being indexed. Try again.",
    }.items()
}


def json_routes(service: Service) -> APIRouter:
    """Routes return their own responses, since validating 149 values would only slow them."""
    router, store = APIRouter(responses=_REFUSALS), service.store

    async def predict(pairs: list[Any], model: str | None) -> Answer:
        ask = partial(FeatureStore.answer_predictions, pairs=pairs, model=model or service.model)
        return await service.answer(service.predictions, len(pairs), ask)

    @router.get("/v1/features", response_model=Rows)
    async def pair_features(x: X, y: Y, tags_x: Tags = None, tags_y: Tags = None) -> Response:
        """One pair's 149 dense features."""
        ask = partial(FeatureStore.answer_pair, x=x, y=y, tags_x=tags_x, tags_y=tags_y)
        return _single(await service.answer(service.features, 1, ask))

    @router.post("/v1/features", response_model=Rows)
    async def batch_features(body: FeatureRequest) -> Response:
        """The dense features of each pair."""
        ask = partial(FeatureStore.answer_features, pairs=body.pairs, groups=body.groups)
        return _batch(await service.answer(service.features, len(body.pairs), ask))

    @router.get("/v1/predict", response_model=Rows)
    async def predict_pair(
        x: X, y: Y, tags_x: Tags = None, tags_y: Tags = None, model: ModelName = None
    ) -> Response:
        """One pair's label and probabilities or, from a graded model, its score."""
        return _single(await predict([(x, y, tags_x, tags_y)], model))

    @router.post("/v1/predict", response_model=Rows)
    async def predict_batch(body: PredictRequest) -> Response:
        """Each pair's label and probabilities or, from a graded model, its score."""
        return _batch(await predict(body.pairs, body.model))

    @router.get("/v1/related", response_model=Rows)
    async def related_terms(
        term: X,
        relation: Annotated[
            Relation | Literal[""] | None, Query(description="By default, all five.")
        ] = None,
        top: Annotated[int, Query(ge=1, le=MAX_TOP, description="Answers a relation.")] = 15,
        model: Annotated[str | None, Query(description=_RANKER)] = None,
    ) -> Response:
        """A term's relatives, best first, with their evidence."""
        arguments = [term], relation or None, top, model
        return _single(await service.relatives.run(service.related, *arguments))

    @router.post("/v1/related", response_model=Rows)
    async def related_batch(body: RelatedRequest) -> Response:
        """Each term's relatives, best first, with their evidence."""
        arguments = body.terms, body.relation, body.top, body.model
        lane = service.relatives if len(body.terms) <= FEW_ROWS else service.batches
        return _batch(await lane.run(service.related, *arguments))

    @router.get("/health", response_model=Health)
    async def health() -> Response:
        """Whether the service can read its store."""
        await service.health.run(store.snapshot_in_force)
        return as_json({"status": "ok"})

    return router


def _batch(answer: Answer) -> Response:
    return as_json(answer._asdict())


def _single(answer: Answer) -> Response:
    """When the only input is bad, so is the request."""
    if answer.rows and "error" in answer.rows[0]:
        raise FeatureStoreError(answer.rows[0]["error"])
    return _batch(answer)
