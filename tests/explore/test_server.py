import json
import socket
import stat
import tempfile

import pytest

from idiomine.explore.access import derive_token
from idiomine.explore.application import create_application
from idiomine.explore.server import WebUIServer
from idiomine.explore.workspace import Workspace

DECISION_BODY = json.dumps({"expression": "red tape", "column": "mark", "value": "accept"})
JSON_HEADERS = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.org"},
        {"Host": "localhost.example.org"},
        {"Origin": "http://example.org"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_server_cross_origin_request_is_forbidden(client, run_directory, headers):
    assert client.send_request("GET", "/api/rows", headers=headers).status == 403
    assert client.send_request("POST", "/api/decision", DECISION_BODY, JSON_HEADERS | headers).status == 403
    assert not (run_directory / "marks.tsv").exists()


def test_server_every_data_route_needs_the_token(client, run_directory):
    routes = create_application(Workspace(run_directory), "").routes
    private_routes = [route for route in routes if route.path not in ("/", "/static")]
    assert len(private_routes) > 10
    for route in private_routes:
        path, method = route.path.replace("{suffix}", "tsv"), max(route.methods - {"HEAD"})
        for authorization in ("", "Bearer ", f"Bearer {client.token[:-1]}", "Bearer é"):
            response = client.send_request(method, path, DECISION_BODY, JSON_HEADERS | {"Authorization": authorization})
            assert response.status == 401 and b"token" in response.body
    assert not (run_directory / "marks.tsv").exists()
    response = client.send_request("GET", "/", headers={"Authorization": ""})
    assert response.status == 200 and client.token.encode() not in response.body
    assert "default-src 'self'" in response.headers["Content-Security-Policy"]


def test_derive_token_is_stable_and_differs_by_run_and_user(tmp_path, user_directory):
    token = derive_token(tmp_path / "first")
    assert token == derive_token(tmp_path / "first") != derive_token(tmp_path / "second")
    assert stat.S_IMODE((user_directory / "secret").stat().st_mode) == 0o600
    (user_directory / "secret").unlink()
    assert derive_token(tmp_path / "first") != token


def test_server_tunneled_port_is_allowed(client):
    headers = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert client.send_request("GET", "/", headers=headers).status == 200


def test_server_malformed_request_is_rejected(client, run_directory):
    for path in ("/static/../server.py", "/run.json"):
        assert client.send_request("GET", path).status == 404
    assert client.send_request("GET", "/api/decision?expression=red+tape&column=mark&value=accept").status == 405
    assert client.send_request("POST", "/api/decision", DECISION_BODY, {"Content-Type": "text/plain"}).status == 400
    for body in ("{", "[]", '{"expression": 1}', "[" * 100_000):
        assert client.send_request("POST", "/api/decision", body, JSON_HEADERS).status == 400
    assert client.send_request("POST", "/api/decision", headers={"Content-Length": str(10**10)}).status == 413
    assert not (run_directory / "marks.tsv").exists()


def test_download_with_temporary_directory_inside_the_run_is_rejected(client, run_directory, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(run_directory / "steps"))
    for name in ("lexicon", "concordance"):
        response = client.send_request("GET", f"/download/{name}.tsv?phrase=red+tape")
        assert response.status == 400 and b"part of the run" in response.body


def test_server_default_port_in_use_binds_a_free_port(run_directory, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        default_port = listener.getsockname()[1]
        monkeypatch.setattr("idiomine.explore.server.DEFAULT_PORT", default_port)
        server = WebUIServer(Workspace(run_directory))
        server._socket.close()
        assert server.port != default_port
