"""A small server for those parts of Kubeflow Pipelines' v2beta1 REST API that starting and following a run use."""

import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from google.protobuf.json_format import ParseDict
from kfp.kubernetes.kubernetes_executor_config_pb2 import KubernetesExecutorConfig
from kfp.pipeline_spec.pipeline_spec_pb2 import PipelineSpec, PlatformSpec
from kfp_server_api import V2beta1Experiment, V2beta1Run

PREFIX = "/pipeline"


class Api:
    def __init__(self):
        self.url, self.token = "", None
        self.requests, self.experiments, self.runs = [], [], {}
        self.script = []
        """Changes to a run, or whole answers, one for each time that it is asked after."""
        self.intercept = None
        """A proxy's answer to everything."""

    def answer(self, method, path, query, headers, body):
        self.requests.append((method, path, headers.get("Authorization")))
        if self.intercept:
            return self.intercept
        if self.token and headers.get("Authorization") != f"Bearer {self.token}":
            return _status(401, 16, "User identity is empty in the request header")
        match method, *path.removeprefix(f"{PREFIX}/apis/v2beta1/").split("/"):
            case "GET", "experiments":
                (wanted,) = json.loads(query["filter"])["predicates"]
                same = [each for each in self.experiments if each[wanted["key"]] == wanted["stringValue"]]
                return _listed("experiments", [each for each in same if each["namespace"] == query["namespace"]])
            case "POST", "experiments":
                assert body.keys() <= set(V2beta1Experiment.attribute_map.values())
                self.experiments.append(body | {"experiment_id": str(uuid.uuid4())})
                return 200, self.experiments[-1]
            case "POST", "runs":
                return self._start(body)
            case "GET", "runs":
                assert query["sort_by"] == "created_at desc"
                groups = {each["experiment_id"] for each in self.experiments if each["namespace"] == query["namespace"]}
                return _listed("runs", [run for run in reversed(self.runs.values()) if run["experiment_id"] in groups])
            case "GET", "runs", identity if identity in self.runs:
                if isinstance(change := self.script.pop(0) if self.script else {}, tuple):
                    return change
                self.runs[identity] |= change
                return 200, self.runs[identity]
            case "GET", "runs", identity:
                return _status(404, 5, f"Failed to get a run: ResourceNotFoundError: Run {identity} not found")
        return 404, "404 page not found"

    def _start(self, run):
        assert run.keys() <= set(V2beta1Run.attribute_map.values())
        assert run["experiment_id"] in {each["experiment_id"] for each in self.experiments}
        pipeline = ParseDict(run["pipeline_spec"]["pipeline_spec"], PipelineSpec())
        ParseDict(run["pipeline_spec"]["platform_spec"], PlatformSpec())
        for pod in run["pipeline_spec"]["platform_spec"]["platforms"]["kubernetes"]["deploymentSpec"][
            "executors"
        ].values():
            ParseDict(pod, KubernetesExecutorConfig())
        given = run["runtime_config"].get("parameters", {})
        for name, parameter in pipeline.root.input_definitions.parameters.items():
            if name not in given and not parameter.HasField("default_value"):
                return _status(400, 3, f"Failed to validate pipeline inputs: parameter {name} is not optional")
        identity = str(uuid.uuid4())
        self.runs[identity] = run | {"run_id": identity, "state": "PENDING", "created_at": "2026-05-04T12:00:00Z"}
        return 200, self.runs[identity]


def _status(http, code, message):
    return http, {"code": code, "message": message, "details": []}


def _listed(name, found):
    """Protobuf's JSON leaves out an empty list."""
    return 200, {name: found, "total_size": len(found)} if found else {}


@contextmanager
def serve():
    api = Api()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
            query = dict(parse_qsl(url.query))
            status, body, *more = api.answer(self.command, url.path, query, self.headers, json.loads(sent or "{}"))
            self.send_response(status)
            for header in more:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        api.url = f"http://127.0.0.1:{server.server_port}{PREFIX}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield api
        finally:
            server.shutdown()
