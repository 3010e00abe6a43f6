"""moto on a loopback port, so that threads, child processes and built functions share one AWS."""

import contextlib
import copy
import functools
import json
import logging
import os
import re
import threading
from dataclasses import dataclass
from unittest import mock

from moto.dynamodb.models.table import Table
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, MotoRequestHandler, create_backend_app
from werkzeug import Request, Response
from werkzeug.serving import make_server
from werkzeug.test import run_wsgi_app


@dataclass
class Call:
    caller: str
    """The access key, which a pumped stack sets to the function's name."""
    service: str
    operation: str
    parameters: dict
    """The JSON body; for S3, Bucket, Key and the query string."""
    body: bytes
    response: Response | None = None


class MotoServer:
    """`watchers` see every call. An interceptor `(call, forward)` returns a response, or None to pass."""

    def __init__(self):
        self.watchers = []
        self.interceptors = []
        self._moto = DomainDispatcherApplication(create_backend_app)
        # moto checks a condition and then writes, with no lock of its own.
        self._lock = threading.Lock()
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        server = make_server("127.0.0.1", 0, self._serve, threaded=True, request_handler=MotoRequestHandler)
        self.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()

    @contextlib.contextmanager
    def intercepting(self, interceptor):
        self.interceptors.insert(0, interceptor)
        try:
            yield
        finally:
            self.interceptors.remove(interceptor)

    @contextlib.contextmanager
    def watching(self, watcher):
        self.watchers.append(watcher)
        try:
            yield
        finally:
            self.watchers.remove(watcher)

    def _serve(self, environ, start_response):
        request = Request(environ)
        call = _call(request)

        def forward(body=call.body):
            replay = Request.from_values(data=body).environ["wsgi.input"]
            with self._lock:
                changed = environ | {"wsgi.input": replay, "CONTENT_LENGTH": str(len(body))}
                chunks, status, headers = run_wsgi_app(self._moto, changed, buffered=True)
            return Response(chunks, status, headers)

        answers = (interceptor(call, forward) for interceptor in list(self.interceptors))
        call.response = next((answer for answer in answers if answer is not None), None) or forward()
        for watcher in list(self.watchers):
            watcher(call)
        return call.response(environ, start_response)


def _within_partition(query):
    """moto sorts the whole table for each query. With only local indexes, one partition gives the same."""

    def narrowed(table, hash_key, *args, **kwargs):
        partition = copy.copy(table)
        partition.items = {hash_key: table.items.get(hash_key, {})}
        return query(partition, hash_key, *args, **kwargs)

    return narrowed


@functools.cache
def _server():
    Table.query = _within_partition(Table.query)
    return MotoServer()


@contextlib.contextmanager
def moto_server():
    """This process's server. Clients made inside the block, in child processes too, talk to it."""
    server = _server()
    with mock.patch.dict(os.environ, AWS_ENDPOINT_URL=server.url):
        yield server


def json_response(body, status=200, **headers):
    return Response(json.dumps(body), status, headers, content_type="application/x-amz-json-1.0")


def _call(request):
    caller, service = re.search(
        r"Credential=([^/]+)/\d+/[^/]+/([^/]+)", request.headers["Authorization"]
    ).groups()
    body = request.get_data()
    if service == "s3":
        bucket, _, key = request.path[1:].partition("/")
        parameters = {"Bucket": bucket, "Key": key, **request.args}
        return Call(caller, service, _s3_operation(request, key), parameters, body)
    if target := request.headers.get("X-Amz-Target"):
        return Call(caller, service, target.rpartition(".")[2], json.loads(body or "{}"), body)
    if service == "athena":
        _, _, execution, last = [*request.path.split("/"), "", ""][:4]
        operation = {"results": "GetQueryResults", "stop": "StopQueryExecution", "": "GetQueryExecution"}[
            last
        ]
        parameters = {**json.loads(body or "{}"), **request.args, "QueryExecutionId": execution}
        return Call(caller, service, operation if execution else "StartQueryExecution", parameters, body)
    return Call(caller, service, request.form.get("Action", request.path), dict(request.form), body)


def _s3_operation(request, key):
    if not key:
        if "list-type" in request.args:
            return "ListObjectsV2"
        return "DeleteObjects" if "delete" in request.args else f"{request.method} bucket"
    if "uploads" in request.args or "uploadId" in request.args:
        return "AbortMultipartUpload" if request.method == "DELETE" else "MultipartUpload"
    return f"{request.method.title()}Object"
