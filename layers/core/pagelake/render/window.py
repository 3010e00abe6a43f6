"""A tab's window, which stays minimised, and so undrawn, until one of its pages depends on being drawn.

Drawing is much of a rendered page's CPU. The page is not told: to its scripts it is visible throughout.
"""

from playwright.async_api import CDPSession


class Window:
    def __init__(self, session: CDPSession, window_id: int) -> None:
        self._session = session
        self._id = window_id
        self.shown = False

    @classmethod
    async def minimise(cls, session: CDPSession) -> Window:
        window = cls(session, (await session.send("Browser.getWindowForTarget"))["windowId"])
        await window._become("minimized")
        return window

    async def show(self) -> bool:
        """Returns whether it was hidden. It stays up, since a host's pages tend to be alike."""
        if self.shown:
            return False
        self.shown = True
        await self._become("normal")
        return True

    async def _become(self, state: str) -> None:
        await self._session.send(
            "Browser.setWindowBounds", {"windowId": self._id, "bounds": {"windowState": state}}
        )
