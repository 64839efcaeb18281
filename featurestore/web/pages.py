"""The pages. Each gathers values from the store, and gives them to a template or as JSON."""

from collections.abc import Callable
from typing import Annotated, Any, Literal
from urllib.parse import quote, unquote

from fastapi import APIRouter, Form, Request
from starlette.responses import RedirectResponse, Response

from featurestore.errors import FeatureStoreError, TimeLimitError, UnavailableError
from featurestore.web.guard import credentials
from featurestore.web.rendering import as_json, link, page
from featurestore.web.service import Service

_RELATIVES = 15
_REASONS = 1000  # The page sums them.
_NAME_COOKIE = "featurestore_reviewer"
_YEAR = 365 * 24 * 3600
_TOO_SLOW = "This took longer than the time limit, which happens with very common words."

Format = Literal["html", "json"]
Field = Annotated[str, Form()]
# Where a form returns to: the pair's page, or the queue.
Back = Annotated[Literal["pair", "review"], Form()]


class Parts(dict[str, Any]):
    """A page's values. A part that fails is None, and the rest of the page is still shown."""

    def __init__(self, **values: Any) -> None:
        super().__init__(values, problems={})

    def attempt(self, name: str, work: Callable[[], Any]) -> None:
        try:
            self[name] = work()
        except UnavailableError:
            raise
        except FeatureStoreError as error:
            self[name] = None
            self["problems"][name] = _TOO_SLOW if isinstance(error, TimeLimitError) else str(error)


def page_routes(service: Service, default_reviewer: str | None) -> APIRouter:
    router, store = APIRouter(), service.store

    def reviewer_of(request: Request) -> str | None:
        chosen = unquote(request.cookies.get(_NAME_COOKIE, ""))
        return chosen or credentials(request.headers)[0].strip() or default_reviewer

    async def show(template: str, gather: Callable[[], Parts], form: Format) -> Response:
        def respond() -> Response:
            parts = gather()
            return as_json(_plain(parts)) if form == "json" else page(template, parts)

        return await service.pages.run(respond)

    @router.get("/")
    async def home(format: Format = "html") -> Response:
        def gather() -> Parts:
            parts = Parts(sources=[{"name": s.name, "kind": s.kind} for s in store.sources()])
            parts.attempt("model", lambda: store.served_model(service.model).full_name)
            return parts

        return await show("home.html", gather, format)

    @router.get("/term")
    async def term_page(term: str = "", format: Format = "html") -> Response:
        def gather() -> Parts:
            service.require_index()
            parts = Parts(term=store.normal_form(term))
            parts.attempt("usage", lambda: store.usage(term))
            parts.attempt("related", lambda: store.answer_related([term], None, _RELATIVES))
            return parts

        return await show("term.html", gather, format) if term.strip() else _go("/")

    @router.get("/pair")
    async def pair_page(x: str = "", y: str = "", format: Format = "html") -> Response:
        def gather() -> Parts:
            parts = Parts(x=store.normal_form(x), y=store.normal_form(y))
            parts["may_review"] = store.may_review()
            parts["decision"] = next(iter(store.decisions(x, y)), None)
            parts["catalog"] = store.catalog().set_index("name").to_dict("index")
            parts.attempt("features", lambda: store.pair(x, y))
            parts.attempt("paths", lambda: store.path_examples(x, y))
            parts.attempt("model", lambda: store.served_model(service.model).full_name)
            parts["why"] = None
            if parts["model"]:
                parts.attempt("why", lambda: store.explain(parts["model"], x, y, top=_REASONS))
            return parts

        if x.strip() and y.strip():
            return await show("pair.html", gather, format)
        return _go(link("/term", term=x.strip() or y.strip()))

    @router.get("/review")
    async def review_page(request: Request, term: str = "", format: Format = "html") -> Response:
        def gather() -> Parts:
            if term.strip():
                service.require_index()
            reviewer = reviewer_of(request)
            parts = Parts(term=term.strip(), reviewer=reviewer, may_review=store.may_review())
            last = store.latest_review(reviewer)
            fields = ("id", "action", "x", "y", "label")
            parts["last"] = last and {name: getattr(last, name) for name in fields}
            queue = parts["queue"] = store.review_queue(6, term=term.strip() or None)
            sides = queue[0][:2] if queue else ()
            parts.attempt(
                "sides", lambda: [store.usage(side, sentences=1, contexts=False) for side in sides]
            )
            return parts

        return await show("review.html", gather, format)

    @router.post("/review/decide")
    async def decide(
        request: Request,
        x: Field,
        y: Field,
        relation: Field,
        proposed: Annotated[str | None, Form()] = None,
        score: Annotated[float | None, Form(ge=0, le=1)] = None,
        term: Field = "",
        back: Back = "review",
    ) -> Response:
        await service.pages.run(
            store.decide,
            x,
            y,
            relation,
            reviewer=reviewer_of(request),
            proposed=proposed,
            proposed_score=score,
        )
        return _go_back(back, x, y, term)

    @router.post("/review/skip")
    async def skip(request: Request, x: Field, y: Field, term: Field = "") -> Response:
        await service.pages.run(store.skip_review, x, y, reviewer=reviewer_of(request))
        return _go_back("review", x, y, term)

    @router.post("/review/undo")
    async def undo(
        request: Request,
        review: Annotated[int, Form(ge=0, lt=2**63)],
        x: Field = "",
        y: Field = "",
        term: Field = "",
        back: Back = "review",
    ) -> Response:
        await service.pages.run(store.undo_review, review, reviewer=reviewer_of(request))
        return _go_back(back, x, y, term)

    @router.post("/review/name")
    async def set_name(
        name: Annotated[str, Form(max_length=100, pattern=r"^[^\x00-\x1f]*$")] = "",
        term: Field = "",
    ) -> Response:
        response = _go(link("/review", term=term))
        response.set_cookie(_NAME_COOKIE, quote(name.strip()), max_age=_YEAR, httponly=True)
        return response

    return router


def _go(address: str) -> Response:
    return RedirectResponse(address, 303)


def _go_back(back: str, x: str, y: str, term: str) -> Response:
    return _go(link("/pair", x=x, y=y) if back == "pair" else link("/review", term=term))


def _plain(value: Any) -> Any:
    """Named tuples and dataclasses as dicts, so that JSON keeps their fields' names."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif hasattr(value, "__dataclass_fields__"):
        value = vars(value)
    if isinstance(value, dict):
        return {name: _plain(part) for name, part in value.items()}
    return [_plain(part) for part in value] if isinstance(value, list) else value
