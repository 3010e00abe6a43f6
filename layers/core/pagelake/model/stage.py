"""The model stage: answers an errand's questions, and hands its pages back to extraction."""

import math

from pagelake.catalog.snapshots import Snapshots
from pagelake.frontier.jobs import load_job
from pagelake.frontier.work import close_work, open_work, send_work
from pagelake.model.answering import Answerer
from pagelake.model.errands import ERRAND_WORK, Errand, errand_key, read_errand, return_work
from pagelake.model.errors import ModelStoppedError, NotNowError
from pagelake.model.stops import note_stop
from pagelake.model.usage import publish_usage
from pagelake.ports import Ports


class ModelStage:
    def __init__(self, ports: Ports, key_secret: str | None = None) -> None:
        """`key_secret` is the id of a secret that holds Anthropic's key, for settings that name none."""
        self._ports, self._key_secret = ports, key_secret
        self._snapshots = Snapshots(ports)

    def handle(self, body: str, deadline: float = math.inf) -> None:
        """Safe to repeat. No call starts after `deadline`: what is left goes back to the queue.

        Raises ModelStoppedError if someone must act first. The errand then stays open work.
        """
        ports = self._ports
        errand = read_errand(ports.objects, body)
        if errand is None:
            return
        work = ERRAND_WORK + errand.id
        try:
            self._answer(errand, deadline)
        except NotNowError as later:
            # Renewed, or the sweep would send a second copy of a long errand.
            open_work(ports, errand.job_id, "model", {work: body})
            ports.queues.send("model", [body], later.seconds)
            return
        except ModelStoppedError as error:
            note_stop(ports, errand.job_id, str(error))
            raise
        finally:
            publish_usage(ports, errand.job_id, {each.host for each in errand.asked})
        send_work(ports, errand.job_id, "extract", {return_work(errand.id): errand.then})
        close_work(ports, errand.job_id, [work])
        ports.objects.delete([errand_key(errand.id)])

    def _answer(self, errand: Errand, deadline: float) -> None:
        job = load_job(self._ports.state, errand.job_id)
        if not (job and job.cancelled):
            settings = self._snapshots.current(fresh=True).config.settings.model
            if (
                self._key_secret
                and settings.provider == "anthropic"
                and not (settings.api_key or settings.base_url)
            ):
                settings = settings.model_copy(update={"api_key": f"${{secretsmanager:{self._key_secret}}}"})
            Answerer(self._ports, settings, errand.job_id, deadline).answer_all(errand.asked)
