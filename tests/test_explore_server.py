"""The server of `informed-np explore`, without a browser: whom it lets in, what it refuses, and how it stops."""

import asyncio
import http.client
import io
import json
import os
import signal
import socket
import sys
import zipfile
from pathlib import Path
from urllib.parse import quote, urlsplit

import pandas as pd
import pytest

import informed_np as inp
from conftest import FIXTURES, ROOT
from informed_np.cli.main import main
from informed_np.explore.calls import predict_arguments
from informed_np.explore.forms import Curve, Grid
from informed_np.explore.guard import Guard

sys.path.append(str(ROOT / "benchmarks"))
from page_driver import launched

MODEL = FIXTURES / "format_2/conjugate"
READINGS = {"columns": ["hour", "density"], "rows": [["1", "0.05"], ["4", "0.19"]]}


class Server:
    def __init__(self, process, address, scratch):
        self.process, self.scratch, self.port, self.root = (
            process,
            scratch,
            urlsplit(address).port,
            urlsplit(address).path,
        )

    def send(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request(method, path if path.startswith("/") else self.root + path, body, headers)
        response = connection.getresponse()
        return response.status, response.read(), response.headers

    def call(self, name, form=None):
        return json.loads(self.send("POST", name, json.dumps(form))[1])

    def upload(self, name, content):
        return json.loads(self.send("PUT", f"upload?name={quote(name, '')}", content)[1])


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("scratch")
    with launched(MODEL, env=os.environ | {"TMPDIR": str(scratch), "JAX_PLATFORMS": "cpu"}) as started:
        yield Server(*started, scratch)


def said(answer):
    return " ".join(message["text"] for message in answer["messages"])


@pytest.mark.parametrize("path", ["", "main.js", "plotly.js"])
def test_the_page_comes_whole_from_the_server(server, path):
    status, _, headers = server.send("GET", path, Origin=f"http://127.0.0.1:{server.port}")
    assert status == 200 and headers["content-security-policy"].startswith("default-src 'self';")


@pytest.mark.parametrize(
    "headers", [{"Host": "other.test"}, {"Host": "127.0.0.1:1"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}]
)
def test_another_host_or_origin_is_refused(server, headers):
    assert server.send("GET", "", **headers)[0] == server.send("POST", "start", "null", **headers)[0] == 403


def test_the_browsers_own_address_works_once():
    async def status(guard, path):
        sent = []

        async def send(message):
            sent.append(message)

        await guard(
            {"type": "http", "method": "GET", "raw_path": path, "headers": [(b"host", b"127.0.0.1:1")]}, None, send
        )
        return sent[0]["status"], dict(sent[0]["headers"]).get(b"location")

    guard = Guard(None, 1, "token", "once")
    assert [asyncio.run(status(guard, b"/once")) for _ in range(2)] == [(307, b"/token/"), (403, None)]


def test_a_request_without_the_token_is_refused(server):
    for path in ("/", "/start", "/main.js", f"{server.root[:-2]}/", f"{server.root[:-1]}x/", "/%C5%81/"):
        assert server.send("GET", path)[0] == 403


@pytest.mark.skipif(sys.platform != "linux", reason="It reads the kernel's table of sockets.")
def test_it_listens_on_loopback_only(server):
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    assert [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{server.port:04X}")] == [
        f"0100007F:{server.port:04X}"
    ]


def test_too_much_is_refused_before_any_of_it_is_sent(server):
    status, body, _ = server.send("PUT", "upload?name=a.csv", **{"Content-Length": "200000001"})
    assert status == 413 and b"200 MB" in body
    assert server.send("POST", "predict", **{"Content-Length": "2000001"})[0] == 413
    assert server.send("PUT", "upload?name=a.csv", **{"Transfer-Encoding": "chunked"})[0] == 411


def test_no_request_names_a_path(server, tmp_path):
    table = tmp_path / "own.csv"
    table.write_text("hour,density\n1,0.05\n2,0.1\n")
    model = server.call("start")["model"]
    for name in ("../a.csv", str(table), "..", "a\\b.csv", "C:a.csv", ""):
        assert "no plain name" in said(server.upload(name, b"1"))
    for name, form in {
        "read": {"files": [{"id": str(table)}]},
        "readings": {"model": model, "file": str(table)},
        "describe": str(MODEL),
        "open": [str(MODEL / "model.json")],
    }.items():
        assert "no such" in said(server.call(name, form))
    assert "not of the right form" in said(server.call("predict", {"model": model, "readings": str(table)}))
    assert "not of the right form" in said(server.call("fit", {"files": [], "roles": {"prototypes": str(table)}}))
    assert "Can't read" in said(server.call("predict", {"model": model, "readings": READINGS, "expect": [str(table)]}))
    assert server.send("GET", "../routes.py")[0] == server.send("GET", "%2e%2e/routes.py")[0] == 404


def test_a_message_calls_a_file_by_its_name(server):
    file = server.upload("Łódź.csv", b"only words\n")
    assert "Łódź.csv" in (text := said(server.call("read", {"files": [{"id": file["id"]}]})))
    assert "informed-np-" not in text


def test_a_model_leaves_as_a_zip_and_comes_back(server):
    content = server.send("POST", "model", json.dumps(server.call("start")["model"]))[1]
    again = server.call("open", [server.upload("model.zip", content)["id"]])["model"]
    assert server.call("describe", again)["verdict"] == inp.load(MODEL).verdict
    assert "can't be unpacked" in said(server.call("open", [server.upload("model.zip", content[:-40])["id"]]))
    with zipfile.ZipFile(huge := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("model.json", bytes(200_000_001))
    assert "too large" in said(server.call("open", [server.upload("model.zip", huge.getvalue())["id"]]))


def test_a_refused_field_or_sentence_is_left_out_and_named(server):
    form = {"model": server.call("start")["model"], "readings": READINGS, "span": ["0", "24"], "expect": ["wobbles"]}
    answer = server.call("predict", form | {"knowledge": [["temperature", "warm"], ["medium", "lactose"]]})
    assert [(each["argument"], each["item"]) for each in answer["messages"]] == [
        ("knowledge", "temperature"),
        ("expect", "wobbles"),
    ]
    (median,) = [line for line in answer["lines"] if line["layer"] == "q50"]
    truth = inp.load(MODEL).predict(median["x"], {"hour": [1, 4], "density": [0.05, 0.19]}, {"medium": "lactose"})
    assert median["y"] == pytest.approx(truth.quantile(0.5), rel=1e-4)
    assert "warm" not in answer["command"] and "--know=medium=lactose" in answer["command"]


def test_the_pages_points_are_points_to_a_model_that_remembers_commas():
    readings = inp.example_tables(12)["readings"]
    model = inp.fit(readings, task="culture", x="hour", y="density", model="gaussian", decimal="comma")
    curve = Curve(None, Grid(("hour", "density"), (("12", "1.234"),)), ("0", "24"))
    table = model.predict(**predict_arguments(curve, model)).plot_table()
    assert table.y[table.layer == "reading"].tolist() == [1.234]


def test_an_input_is_held_at_one_value_unless_its_table_has_others():
    class WithInputs:
        columns = pd.DataFrame({"role": ["x", "y", "input", "input"]})

    readings = Grid(("t", "y", "heat", "light"), (("1", "5", "", "on"), ("2", "6", "25", "")))
    inputs, held = Grid(("t", "heat", "light"), (("3", "", "off"),)), (("heat", "20"), ("light", "dim"))
    arguments = predict_arguments(Curve(None, readings, ("0", "10"), held=held, inputs=inputs), WithInputs)
    assert arguments["context"].to_numpy().tolist() == [["1", "5", "20", "on"], ["2", "6", "25", ""]]
    assert arguments["at"].iloc[-2:].to_numpy().tolist() == [["10.0", "20", ""], ["3", "20", "off"]]


def test_a_taken_port_or_a_missing_model_is_a_clear_error(monkeypatch, capsys, tmp_path):
    for name in ("use_compilation_cache", "prefer_quick_answers"):
        monkeypatch.setattr(f"informed_np.cli.runtime.{name}", lambda: None)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["explore", "--no-browser", f"--port={taken.getsockname()[1]}"]) == 2
    assert main(["explore", str(tmp_path), "--no-browser"]) == 2
    first, second = capsys.readouterr().err.splitlines()
    assert "is taken" in first and "not a model folder" in second


def test_ctrl_c_ends_a_fit_and_leaves_nothing(server):
    """The last test, since it stops the server."""
    files = server.call("example", "growth")["files"]
    fit = server.call("fit", {"files": [{"id": files["readings"]["id"]}]})["fit"]
    assert "stage" in server.call("progress", fit)
    children = [
        int(each)
        for path in Path(f"/proc/{server.process.pid}/task").glob("*/children")
        for each in path.read_text().split()
    ]
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(20) == 0
    for child in children:  # Where the kernel lists them.
        assert not Path(f"/proc/{child}/cmdline").exists() or not Path(f"/proc/{child}/cmdline").read_bytes()
    assert list(server.scratch.glob("informed-np-*")) == []
