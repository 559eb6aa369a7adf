"""The server's addresses. A POST takes one of the forms, and every answer but a download is JSON with `messages`."""

import contextlib
import importlib.resources
import secrets
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any, Literal, get_type_hints

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

import informed_np as inp
from informed_np.explore import predicting, tables, takeaway
from informed_np.explore.fitting import Fit
from informed_np.explore.forms import MOST_ROWS, Curve, Source, Training
from informed_np.explore.guard import FILE_BYTES
from informed_np.explore.messages import Message, caught, listed
from informed_np.explore.warm_up import warm_up
from informed_np.explore.workspace import Opened, Workspace, found
from informed_np.tables.csv_output import to_csv

Json = dict[str, Any]


class Calls:
    """Each public method is an address."""

    def __init__(self, workspace: Workspace, first: Opened | None) -> None:
        self._workspace, self._first = workspace, first
        self._fits: dict[str, Fit] = {}

    def start(self, form: None) -> Json:
        return {"model": self._first and self._first.id, "file_bytes": FILE_BYTES, "rows": MOST_ROWS}

    def example(self, form: Literal["growth", "doses"]) -> Json:
        files = {}
        for name, table in (inp.example_tables() if form == "growth" else inp.example_doses()).items():
            key, path = self._workspace.new_file(f"{name}.csv")
            path.write_bytes(to_csv(table).encode())
            files[name] = {"id": key, "name": path.name}
        return {"files": files}

    def read(self, form: Training) -> Json:
        return tables.as_read(inp.read(**self._workspace.arguments(form)))

    def fit(self, form: Training) -> Json:
        key = secrets.token_hex(8)
        self._fits[key] = Fit(self._workspace, form)
        return {"fit": key}

    def progress(self, form: str) -> Json:
        return found(self._fits, form, "fit").state

    def cancel(self, form: str) -> Json:
        found(self._fits, form, "fit").cancel()
        return {}

    def open(self, form: list[str]) -> Json:
        return {"model": self._workspace.open_uploaded(form).id}

    def describe(self, form: str) -> Json:
        return tables.description(self._workspace.opened(form))

    def model(self, form: str) -> bytes:
        return takeaway.zipped(self._workspace.opened(form).model, {})

    def readings(self, form: Source) -> Json:
        if form.file is None:
            read = self._workspace.opened(form.model or "").training
        else:
            model = self._model(form.model) or inp.general(task=form.roles.task, x=form.roles.x, y=form.roles.y)
            read = model.read(self._workspace.file(form.file), **form.choices.given())
        if read is None:
            raise inp.InputError("This model's training curves are not at hand.")
        return tables.one_task(read, form.task)

    def predict(self, form: Curve) -> Json:
        model = self._model(form.model)
        outcome = predicting.outcome(model, form)
        code = {} if outcome.prediction is None else takeaway.code(model, outcome.used)
        return predicting.shown(outcome) | code

    def advise(self, form: Curve) -> Json:
        """What can wait until the plot is drawn."""
        model = self._model(form.model)
        outcome = predicting.outcome(model, form)
        bare = predicting.band_without_statements(model, form) if outcome.used.expect else []
        return predicting.next_reading(outcome) | {"lines": bare}

    def prepare(self, form: Curve) -> Json:
        return {"is_preparing": warm_up(self._model(form.model), form)}

    def download(self, form: tuple[str, Curve]) -> bytes:
        name, curve = form
        model = self._model(curve.model)
        return takeaway.download(name, model, predicting.outcome(model, curve))

    def _model(self, key: str | None) -> inp.Model | None:
        return None if key is None else self._workspace.opened(key).model


def application(workspace: Workspace, token: str, first: Opened | None) -> Starlette:
    calls = Calls(workspace, first)

    def respond(result: Json | bytes | None, messages: list[Message]) -> Response:
        if isinstance(result, bytes):
            return Response(result, media_type="application/octet-stream")
        content = workspace.without_paths(msgspec.json.encode({"messages": listed(messages)} | (result or {})))
        return Response(content, 200 if result is not None else 422, media_type="application/json")

    def route(name: str, call: Callable[[Any], Json | bytes]) -> Route:
        decoder = msgspec.json.Decoder(get_type_hints(call)["form"])

        def answer(body: bytes) -> Response:
            result = None
            with caught() as messages:
                result = call(_decoded(decoder, body))
            return respond(result, messages)

        async def endpoint(request: Request) -> Response:
            return await run_in_threadpool(answer, await request.body())

        return Route(f"/{name}", endpoint, methods=["POST"])

    async def upload(request: Request) -> Response:
        name, size, result = request.query_params.get("name", ""), int(request.headers.get("content-length", 0)), None
        with caught() as messages, contextlib.suppress(ClientDisconnect):
            result = {"id": await workspace.upload(name, size, request.stream())}
        return respond(result, messages)

    @contextlib.asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        yield
        for fit in calls._fits.values():
            fit.cancel()
        workspace.close()

    plotly = importlib.resources.files("plotly") / "package_data" / "plotly.min.js"
    routes = [
        *(route(name, getattr(calls, name)) for name in vars(Calls) if not name.startswith("_")),
        Route("/upload", upload, methods=["PUT"]),
        Route("/plotly.js", lambda request: FileResponse(str(plotly), media_type="text/javascript")),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    return Starlette(routes=[Mount(f"/{token}", routes=routes)], lifespan=lifespan)


def _decoded(decoder: msgspec.json.Decoder[Any], body: bytes) -> Any:
    try:
        return decoder.decode(body)
    except (msgspec.DecodeError, ValueError) as error:  # Before msgspec 0.21, the first is not of the second.
        raise inp.InputError(f"The request is not of the right form: {error}.") from error
