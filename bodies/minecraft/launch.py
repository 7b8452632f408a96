"""From the command's options to a playing bot, in the practice world if asked."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from bodies.minecraft.bot import Bot
from bodies.minecraft.coding import Code
from bodies.minecraft.game import Game
from bodies.minecraft.node import node_command
from bodies.minecraft.settings import (
    DEFAULT_BODY,
    GameSettings,
    body_name,
    known_bots,
    load_game,
    save_game,
)
from bodies.minecraft.wire import Peer
from vagus import Body, VagusError
from vagus.sdk import (
    Settings,
    body_folder,
    load_settings,
    make_private_folder,
    parse,
    run_until_stopped,
)

PLAYER_FILE = "player.txt"

log = logging.getLogger(__name__)


def launch(
    name: str | None,
    url: str | None,
    token: str | None,
    *,
    practice: bool,
    on: Sequence[str],
    off: Sequence[str],
    **options: Any,
) -> None:
    settings = load_settings()
    name = _which_bot(settings.home, name, options["username"])
    saved = load_game(settings.home, name)
    given = {key: value for key, value in options.items() if value not in (None, ())}
    given["reflexes"] = saved.reflexes | dict.fromkeys(on, True) | dict.fromkeys(off, False)
    game = parse(GameSettings, saved.model_dump() | given, "An option")
    if practice and (server := given.keys() & {"host", "version", "auth"}):
        raise VagusError(f"--practice has its own server. Leave out --{min(server)}.")
    save_game(settings.home, name, game.but(port=saved.port) if practice else game)
    body = Body(name, url=url, token=token, home=settings.home, avatar=True, pair_as="guests")
    # Fetched before the event loop starts, so that Ctrl-C ends a download at once.
    driver = node_command(settings.cache, "main.ts")

    async def play() -> None:
        if not practice:
            return await _play(settings, body, game, driver)
        async with _practice_world(settings, game.port if "port" in given else None) as port:
            username = game.username if game.auth == "offline" else name[:16]
            local = GameSettings(port=port, username=username)
            local = local.but(reflexes=game.reflexes, commands=game.commands, ignore=game.ignore)
            return await _play(settings, body, local, driver)

    run_until_stopped(play(), "bodies.minecraft")


def _which_bot(home: Path, name: str | None, username: str | None) -> str:
    if name:
        return name if name in known_bots(home) else body_name(name)
    if username:
        playing_as = (b for b in known_bots(home) if load_game(home, b).username == username)
        return next(playing_as, body_name(username))
    known = known_bots(home)
    if len(known) > 1 and DEFAULT_BODY not in known:
        raise VagusError(f"The bots here are {', '.join(known)}. Say which, with --name.")
    return known[0] if len(known) == 1 else DEFAULT_BODY


async def _play(settings: Settings, body: Body, options: GameSettings, driver: list[str]) -> None:
    home = settings.home
    folder = body_folder(home, body.name)
    login = options.model_dump(include={"host", "port", "version", "auth", "username"})
    # The library that logs in writes Microsoft's tokens there, readable by anyone.
    make_private_folder(auth_folder := folder / "login")
    game = Game(driver, login | {"auth_folder": str(auth_folder)})

    # With a Microsoft account, only the server tells a bot its name in the game.
    game.on("joined", lambda event: (folder / PLAYER_FILE).write_text(event["username"], "utf-8"))

    def other_bots() -> list[str]:
        return [path.read_text("utf-8") for path in home.glob(f"bodies/*/{PLAYER_FILE}")]

    log.info('Give it an order with: vagus do --agent %s "Get three logs"', body.name)
    code = Code(game, folder / "progress", settings.retention_days)
    await Bot(body, game, options, code, other_bots).play()


@asynccontextmanager
async def _practice_world(settings: Settings, port: int | None) -> AsyncIterator[int]:
    folder = settings.home / "practice-world"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "lock").acquire(blocking=False).lock
    except Timeout:
        raise VagusError(
            "The practice world is running already. To join it, give its --port and no --practice."
        ) from None
    command = [*node_command(settings.cache, "practice/main.ts"), "--folder", str(folder)]
    ready: asyncio.Future[dict[str, Any]] = asyncio.get_running_loop().create_future()
    world = await Peer.start(
        [*command, "--port", str(port or 0)],
        lambda event: None if ready.done() else ready.set_result(event),
    )
    ended: asyncio.Future[Any] = asyncio.ensure_future(world.wait())
    try:
        await asyncio.wait([ready, ended], return_when=asyncio.FIRST_COMPLETED)
        said = ready.result() if ready.done() else {}
        if said.get("event") != "ready":
            raise VagusError(said.get("reason", "The practice world did not start; see above."))
        log.info(
            "The practice world is at 127.0.0.1:%s, for Minecraft %s.",
            said["port"],
            said["version"],
        )
        yield said["port"]
    finally:
        await world.close()
        lock.release()
