"""The ways in which a question goes unanswered. None is the page's fault, so none is stored."""

from pagelake.errors import PagelakeError


class ModelStoppedError(PagelakeError):
    """Someone must act first: on the credentials, the budget, the settings or the installation."""


class MissingKeyError(ModelStoppedError):
    """To a command with no job to resume, this is a wrong configuration."""

    exit_code = 2


class NotNowError(Exception):
    """Asking again after `seconds` may work."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"try again in {seconds:g} seconds")
        self.seconds = seconds
