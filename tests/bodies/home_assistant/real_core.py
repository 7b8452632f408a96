"""Home Assistant Core with its demo devices and `house`, on loopback, with no discovery.

It runs on Home Assistant's own Python, as `real_core.py FOLDER PORT`. Tests drive it through the
commands `test/put`, `test/token` and `test/revoke`, which the fake has too.
"""

import asyncio
import socket
import sys
import uuid
from datetime import timedelta
from pathlib import Path

import house
import probatio
from homeassistant import auth, bootstrap, config_entries, core, core_config, loader
from homeassistant.components import websocket_api
from homeassistant.components.http.config import async_get_and_load_store
from homeassistant.components.network import util as network
from homeassistant.helpers import (
    area_registry,
    device_registry,
    entity_registry,
    floor_registry,
    label_registry,
)
from homeassistant.setup import async_setup_component


def only_loopback(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto"):
        sock, address = arguments
        if sock.family != socket.AF_UNIX and address[0] not in ("127.0.0.1", "::1"):
            raise PermissionError(f"{event} to {address} leaves this computer")


def configuration(port):
    def named(domain, things):
        return [(id.split(".")[1], v) for id, v in things.items() if id.startswith(f"{domain}.")]

    return {
        "homeassistant": {},
        "http": {"server_host": ["127.0.0.1"], "server_port": port},
        "websocket_api": {},
        "config": {},
        "group": {name: {"entities": held} for name, held in named("group", house.GROUPS)},
        **{
            domain: [
                {"platform": "group", "name": name, "entities": held}
                for name, held in named(domain, house.GROUPS)
            ]
            for domain in ("light", "cover")
        },
        "scene": [{"name": name, "entities": to} for name, to in named("scene", house.SCENES)],
        "script": {
            name: {"sequence": [{"action": action, "target": {"entity_id": entity}}]}
            for name, (action, entity) in named("script", house.SCRIPTS)
        },
        "demo": {},
    }


async def furnish(hass):
    entities, devices = entity_registry.async_get(hass), device_registry.async_get(hass)
    for id, name in house.FLOORS.items():
        floors = floor_registry.async_get(hass)
        floors.async_update(floors.async_create(id).floor_id, name=name)
    for name in house.LABELS.values():
        label_registry.async_get(hass).async_create(name)
    for name, aliases, floor in house.AREAS.values():
        area_registry.async_get(hass).async_create(name, aliases=set(aliases), floor_id=floor)
    for id, area in house.DEVICE_AREAS.items():
        devices.async_update_device(entities.async_get(id).device_id, area_id=area)
    for id, changes in house.ENTRIES.items():
        entities.async_update_entity(id, **changes | {"labels": set(changes.get("labels", ()))})
    porch = devices.async_get_or_create(
        config_entry_id=hass.config_entries.async_entries("demo")[0].entry_id,
        identifiers={("demo", "porch")},
        name="Porch",
    )
    for id, state in house.PORCH.items():
        domain, name = id.split(".")
        entry = entities.async_get_or_create(domain, "house", name, suggested_object_id=name)
        entities.async_update_entity(entry.entity_id, device_id=porch.id)
        hass.states.async_set(id, state)
    flow = await hass.config_entries.flow.async_init("switch_as_x", context={"source": "user"})
    wrapping = {"entity_id": house.WRAPPED_SWITCH, "target_domain": "lock", "invert": False}
    await hass.config_entries.flow.async_configure(flow["flow_id"], wrapping)


def add_commands(hass, new_token):
    def command(type, **fields):
        def register(handle):
            @websocket_api.websocket_command({probatio.Required("type"): type, **fields})
            @websocket_api.async_response
            async def handler(hass, connection, message):
                connection.send_result(message["id"], await handle(message))

            websocket_api.async_register_command(hass, handler)

        return register

    @command("test/put", states=list)
    async def put(message):
        for id, state, attributes in message["states"]:
            if state is None:
                hass.states.async_remove(id)
            else:
                hass.states.async_set(id, state, attributes)
            await asyncio.sleep(0)

    @command("test/token")
    async def token(_):
        return await new_token()

    @command("test/revoke", token=str)
    async def revoke(message):
        hass.auth.async_remove_refresh_token(
            hass.auth.async_validate_access_token(message["token"])
        )


async def run(folder, port):
    hass = core.HomeAssistant(str(folder))
    loader.async_setup(hass)
    hass.config.skip_pip = True
    config = configuration(port)
    hass.config_entries = config_entries.ConfigEntries(hass, config)
    await loader.async_get_custom_components(hass)
    assert await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    await core_config.async_process_ha_core_config(hass, {})
    for domain in config:
        assert await async_setup_component(hass, domain, config), domain
    # Left on trial, the address would be given up after five minutes.
    await (await async_get_and_load_store(hass)).async_promote_pending()
    await hass.async_block_till_done()
    await furnish(hass)
    owner = await hass.auth.async_create_user("Owner", group_ids=["system-admin"])
    user = await hass.auth.async_create_user("Vagus", group_ids=["system-users"])

    async def new_token(of=user):
        refresh = await hass.auth.async_create_refresh_token(
            of,
            client_name=uuid.uuid4().hex,
            token_type="long_lived_access_token",
            access_token_expiration=timedelta(days=1),
        )
        return hass.auth.async_create_access_token(refresh)

    add_commands(hass, new_token)
    (folder / "token").write_text(await new_token(owner))
    await hass.async_run()


if __name__ == "__main__":
    sys.addaudithook(only_loopback)
    network.async_get_source_ip = lambda _: "127.0.0.1"
    asyncio.run(run(Path(sys.argv[1]), int(sys.argv[2])))
