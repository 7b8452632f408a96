"""Temporal's Web UI, which has no login of its own, served by the gateway behind the app's."""

from vagus.settings import Settings

PREFIX = "/temporal"


def address(settings: Settings) -> str | None:
    """For a link in the app, at whatever address a browser has reached that."""
    return PREFIX if settings.temporal_ui_server else settings.temporal_ui_url
