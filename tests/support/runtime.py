"""Runs a function under AWS's own runtime client, against a loopback Lambda Runtime API."""

import json
import os
import queue
import signal
import subprocess
import threading
import time
import uuid

from tests.support.site import Reply, Site


class InvocationError(AssertionError):
    pass


class Runtime:
    """One execution environment. It starts at the first invocation, and again after a crash."""

    def __init__(self, command, task_root, environment, timeout, folder):
        self._command, self._task_root, self._environment = command, task_root, environment
        self.timeout, self._folder = timeout, folder
        self._lock = threading.Lock()
        self._process = None
        self.seconds = []
        """How long each invocation took; the first includes the start."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "log").touch()

    def invoke(self, event):
        with self._lock:
            started = time.monotonic()
            if self._process is None or self._process.poll() is not None:
                self._start()
            self._events.put(event)
            path, answer = self._await_answer()
            self.seconds.append(time.monotonic() - started)
        if path.endswith("/error"):
            raise InvocationError(f"{self._task_root.name}: {answer}")
        return json.loads(answer)

    @property
    def pid(self):
        return self._process.pid

    @property
    def log(self):
        return (self._folder / "log").read_text()

    def close(self):
        if self._process:
            if self._process.poll() is None:
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._events.put(None)
            self._api.__exit__()
            self._process = None

    def _start(self):
        self.close()
        self._events, self._answers = queue.Queue(), queue.Queue()
        self._api = Site({"/2018-06-01/runtime/invocation/next": self._next, "*": self._answer}).__enter__()
        environment = {
            **self._environment,
            "AWS_LAMBDA_RUNTIME_API": self._api.origin.removeprefix("http://"),
            "LAMBDA_TASK_ROOT": str(self._task_root),
            "TMPDIR": str(self._folder),
        }
        with (self._folder / "log").open("a") as log:
            self._process = subprocess.Popen(
                self._command, cwd=self._task_root, env=environment, stdout=log, stderr=log, process_group=0
            )

    def _await_answer(self):
        while (process := self._process) and (process.poll() is None or not self._answers.empty()):
            try:
                return self._answers.get(timeout=0.2)
            except queue.Empty:
                continue
        raise InvocationError(f"{self._task_root.name} exited:\n{self.log[-3000:]}")

    def _next(self, _):
        if (event := self._events.get()) is None:
            return None
        headers = {
            "Lambda-Runtime-Aws-Request-Id": str(uuid.uuid4()),
            "Lambda-Runtime-Deadline-Ms": str(int((time.time() + self.timeout) * 1000)),
            "Lambda-Runtime-Invoked-Function-Arn": f"arn:aws:lambda:::function:{self._task_root.name}",
        }
        return Reply(json.dumps(event), headers=headers, content_type="application/json")

    def _answer(self, request):
        self._answers.put((request.path, request.rfile.read(int(request.headers["Content-Length"])).decode()))
        return Reply("", 202)
