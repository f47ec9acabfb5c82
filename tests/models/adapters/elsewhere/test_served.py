import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import torch
import urllib3
import vendors
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import xaudit
from xaudit.errors import InputError
from xaudit.models.adapters.elsewhere import connection


def audit(url, patients, **options):
    return xaudit.audit(url, *patients, **vendors.QUICK | options)


def kinds(result):
    return {flag.kind for flag in result.flags}


@pytest.fixture
def mlflow_url(tmp_path, patients):
    """A real `mlflow models serve`."""
    import mlflow.sklearn

    table, labels = patients
    model = LogisticRegression().fit(table, labels)
    signature = mlflow.models.infer_signature(table)
    mlflow.sklearn.save_model(
        model,
        tmp_path / "model",
        signature=signature,
        pyfunc_predict_fn="predict_proba",
        pip_requirements=[],
    )
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = f"-m mlflow models serve -m model --env-manager local -h 127.0.0.1 -p {port}"
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | {"PATH": path, "MLFLOW_DISABLE_TELEMETRY": "true"}
    server = subprocess.Popen(
        [sys.executable, *command.split()], cwd=tmp_path, env=variables, start_new_session=True
    )
    try:
        patience = urllib3.Retry(total=300, backoff_factor=0.1, backoff_max=0.5)
        urllib3.request("GET", f"http://127.0.0.1:{port}/ping", retries=patience, timeout=120)
        yield f"http://127.0.0.1:{port}/invocations", model
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def test_a_real_mlflow_server(mlflow_url, patients):
    url, model = mlflow_url
    result = audit(url, patients, explainers=["shap"], explanations={"cases": 10, "costly": 4})
    assert vendors.scores(result) == pytest.approx(model.predict_proba(patients[0])[:, 1], abs=1e-9)
    assert result.finding("faithfulness", explainer="shap").value > 0
    assert "features_by_position" not in kinds(result)


@pytest.fixture
def serve(monkeypatch):
    """Starts a server whose `answer(request)` gives a body, or a status and a body."""
    monkeypatch.setattr(connection._RETRIES, "backoff_factor", 0)
    servers = []

    def start(answer):
        requests = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                self.body = json.loads(content) if content else None
                requests.append(self)
                answered = answer(self)
                status, body = answered if isinstance(answered, tuple) else (200, answered)
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

            do_GET = do_POST

            def log_message(self, *_):
                pass

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=[0.01], daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}", requests

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def by_first_column(request):
    rows = request.body["dataframe_split"]["data"]
    return {"predictions": [expit(row[0]) for row in rows]}


def test_cases_go_in_batches_and_a_server_that_ignores_names_is_found_out(serve, patients):
    url, requests = serve(by_first_column)
    result = audit(url, patients, batch_size=7)
    assert vendors.scores(result) == pytest.approx(expit(patients[0].memory))
    assert max(len(request.body["dataframe_split"]["data"]) for request in requests) == 7
    assert "features_by_position" in kinds(result)


def test_the_token_is_sent_and_never_recorded(serve, patients, tmp_path, monkeypatch):
    monkeypatch.setenv("RISK_TOKEN", "s3cr3t-value")
    url, requests = serve(by_first_column)
    audit(url, patients, token_env="RISK_TOKEN", out=tmp_path / "run")
    assert {request.headers["Authorization"] for request in requests} == {"Bearer s3cr3t-value"}
    assert not any(b"s3cr3t" in file.read_bytes() for file in (tmp_path / "run").iterdir())

    url, _ = serve(lambda request: (400, request.headers["Authorization"]))
    with pytest.raises(InputError, match=r"Bearer \[token\]"):
        audit(url, patients, token_env="RISK_TOKEN")


def test_a_proxy_of_the_environment_gets_nothing(serve, patients, monkeypatch):
    proxy, intercepted = serve(by_first_column)
    monkeypatch.setenv("http_proxy", proxy)
    monkeypatch.setenv("no_proxy", "")
    url, requests = serve(by_first_column)
    audit(url, patients)
    assert requests
    assert not intercepted


@pytest.mark.parametrize(
    ("status", "tries", "message"),
    [(307, 1, "redirects"), (401, 1, "denies access"), (503, 4, "stayed unavailable")],
)
def test_a_redirect_is_not_followed_and_retries_end(serve, patients, status, tries, message):
    url, requests = serve(lambda request: (status, {}))
    with pytest.raises(InputError, match=message):
        audit(url, patients)
    assert [request.path for request in requests] == ["/invocations"] * tries


def test_a_passing_outage_is_ridden_out(serve, patients):
    statuses = iter([503, 429])
    url, _ = serve(lambda request: (next(statuses, 200), by_first_column(request)))
    assert vendors.scores(audit(url, patients)) == pytest.approx(expit(patients[0].memory))


def test_a_server_that_hangs_times_out(serve, patients):
    url, _ = serve(lambda request: time.sleep(2))
    with pytest.raises(InputError, match="gave no answer"):
        audit(url, patients, timeout=0.05)


@pytest.mark.parametrize("decision", [int, float, str])
def test_decisions_are_not_taken_for_probabilities(serve, patients, decision):
    def answer(request):
        return {
            "predictions": [
                decision(round(risk)) for risk in by_first_column(request)["predictions"]
            ]
        }

    with pytest.raises(InputError, match=r"gives classes.*pyfunc_predict_fn"):
        audit(serve(answer)[0], patients)


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("http://models.example.org/invocations", "unencrypted"),
        ("http://127.0.0.1.example.org/invocations", "unencrypted"),
        ("https://me:secret@models.example.org/invocations", "token_env"),
        ("https://models.example.org/invocations?key=secret", "token_env"),
        ("models.example.org/invocations", "no address"),
    ],
)
def test_an_unsafe_address_is_refused_before_any_request(url, message):
    with pytest.raises(InputError, match=message) as refusal:
        connection.require_safe(url)
    assert "secret" not in str(refusal.value)


def open_inference(inputs, compute):
    """It gives a class and its probabilities, as a converted classifier does."""

    def answer(request):
        if request.body is None:
            return {"name": "risk", "inputs": inputs}
        given = {
            slot["name"]: np.reshape(slot["data"], slot["shape"]) for slot in request.body["inputs"]
        }
        scores = np.asarray(compute(given))
        labels = {
            "name": "label",
            "datatype": "INT64",
            "shape": [len(scores)],
            "data": [0] * len(scores),
        }
        risks = {
            "name": "risk",
            "datatype": "FP32",
            "shape": scores.shape,
            "data": scores.ravel().tolist(),
        }
        return {"outputs": [labels, risks]}

    return answer


@pytest.mark.parametrize(
    ("shapes", "compute"),
    [
        ({"x": [-1, 3]}, lambda given: expit(given["x"][:, 0])),
        ({"age": [-1, 1], "memory": [-1, 1]}, lambda given: expit(given["memory"])),
        ({}, lambda given: expit(given["memory"])),
    ],
)
def test_a_table_by_the_open_inference_protocol(serve, patients, shapes, compute):
    inputs = [{"name": name, "datatype": "FP32", "shape": shape} for name, shape in shapes.items()]
    url, _ = serve(open_inference(inputs, compute))
    result = audit(f"{url}/v2/models/risk", patients)
    assert vendors.scores(result) == pytest.approx(expit(patients[0].memory))
    assert ("features_by_position" in kinds(result)) == ("x" in shapes)


def test_scans_go_in_the_layout_that_the_server_declares(serve):
    images = torch.rand(6, 3, 8, 10, generator=torch.Generator().manual_seed(0))
    model = vendors.network(images).requires_grad_(False)

    def compute(given):
        return model(torch.tensor(given["scan"]).float().movedim(-1, 1))

    url, _ = serve(
        open_inference([{"name": "scan", "datatype": "FP32", "shape": [1, 8, 10, 3]}], compute)
    )
    result = xaudit.audit(f"{url}/v2/models/net/infer", images, [0, 1] * 3, **vendors.QUICK)
    assert vendors.scores(result) == pytest.approx(model(images).softmax(dim=1)[:, 1], abs=1e-6)
