"""The two ways in which a question goes unanswered. Neither is the page's fault, so neither is stored."""

from pagelake.errors import PagelakeError


class ModelStoppedError(PagelakeError):
    """Someone must act first: on the credentials, the budget, the settings or the installation."""


class NotNowError(Exception):
    """Asking again after `seconds` may work."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"try again in {seconds:g} seconds")
        self.seconds = seconds
