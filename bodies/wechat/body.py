"""The parts of the WeChat body, put together."""

import logging
from contextlib import aclosing
from functools import partial
from pathlib import Path

from bodies.wechat import API_URL, CDN_URL
from bodies.wechat.artifacts import Artifacts
from bodies.wechat.hearing import Hearing
from bodies.wechat.login import log_in
from bodies.wechat.polling import keep_polling
from bodies.wechat.records import Records, open_records
from bodies.wechat.replies import Replies
from bodies.wechat.sending import Sender
from bodies.wechat.service import Service
from bodies.wechat.tools import add_tools
from bodies.wechat.typing_status import TypingStatus
from vagus import Body
from vagus.sdk import body_folder, find_pairing, load_settings, until_one_fails

log = logging.getLogger(__name__)


class WeChat(Body):
    """It logs in, if it has to, before it joins the brain."""

    def __init__(
        self,
        name: str = "wechat",
        *,
        url: str | None = None,
        token: str | None = None,
        home: Path | str | None = None,
        login: bool = False,
        api_url: str = API_URL,
        cdn_url: str = CDN_URL,
    ) -> None:
        settings = self._settings = load_settings(home)
        super().__init__(name, url=url, token=token, home=settings.home, pair_as="owner")
        self._artifacts = Artifacts(self, partial(find_pairing, name, url, token, settings))
        self._new_service = partial(Service, api_url, cdn_url, name)
        self._must_log_in = login

    async def serve(self) -> None:
        folder = body_folder(self._settings.home, self.name)
        async with aclosing(self._new_service()) as service:
            with open_records(folder, self._settings.retention_days) as records:
                if self._must_log_in or not records.login():
                    records.save_login(await log_in(service, records.login()))
                    self._must_log_in = False
                    log.info("Logged in. Write to the bot in WeChat, so that it may write to you.")
                service.login = records.login()
                await self._relay(service, records)

    async def _relay(self, service: Service, records: Records) -> None:
        sender = Sender(service, records)
        async with aclosing(TypingStatus(service, records, sender)) as typing:
            replies = Replies(records, sender, typing, self._artifacts)
            self.on_message(replies.deliver)
            self.on_draft(replies.draft)
            add_tools(self, records, sender)
            hearing = Hearing(self, service, records, sender, typing, self._artifacts)
            await until_one_fails(super().serve(), keep_polling(service, records, hearing.hear))
