"""Home Assistant's WebSocket API, as far as the tests use it.

`scripts/test-home-assistant` runs the same tests on the real one, which keeps this honest.
"""

import contextlib
import json
import secrets
from datetime import UTC, datetime

from websockets.asyncio.server import broadcast, serve
from websockets.exceptions import ConnectionClosed

from tests.bodies.home_assistant import house

COLOURS = {"hs_color": "hs", "color_temp_kelvin": "color_temp", "rgbw_color": "rgbw"}
PINK = {"brightness": 180, "color_mode": "hs", "hs_color": [345, 75]}
DEMO = {
    "light.bed_light": ("off", PINK | {"effect_list": ["rainbow", "off"], "effect": "rainbow"}),
    "light.ceiling_lights": ("on", PINK),
    "light.kitchen_lights": ("on", PINK),
    "light.office_rgbw_lights": ("on", PINK),
    "light.entrance_color_white_lights": ("on", PINK),
    "switch.decorative_lights": ("on", {}),
    "switch.ac": ("off", {"device_class": "outlet"}),
    "lock.ac": ("locked", {}),
    "lock.front_door": ("locked", {}),
    "lock.kitchen_door": ("unlocked", {}),
    "alarm_control_panel.security": ("disarmed", {}),
    "cover.garage_door": ("closed", {"device_class": "garage", "supported_features": 3}),
    "cover.hall_window": ("open", {"device_class": "shutter", "supported_features": 15}),
    "cover.kitchen_window": ("closed", {"supported_features": 11}),
    "media_player.walkman": ("playing", {}),
    "weather.demo_weather_south": ("sunny", {}),
    "camera.demo_camera": ("streaming", {"access_token": "5e", "entity_picture": "/c?token=5e"}),
    "sensor.outside_temperature": ("15.6", {"unit_of_measurement": "°C"}),
}
SWITCHING = {"turn_on": "on", "turn_off": "off", "toggle": None}
# The state in which each service leaves an entity.
SERVICES = {
    "homeassistant": SWITCHING,
    "light": SWITCHING,
    "switch": SWITCHING,
    "lock": {"lock": "locked", "unlock": "unlocked"},
    "cover": {"open_cover": "open", "set_cover_position": "open", "toggle": None},
    "alarm_control_panel": {"alarm_disarm": "disarmed"},
    "media_player": {"play_media": "playing", "media_play": "playing"},
    "scene": {"turn_on": None},
    "script": SWITCHING,
    "weather": {"get_forecasts": None},
}
UNTARGETED = ["homeassistant.restart", "scene.apply", "group.set", *house.SCRIPTS]
LIGHT_FIELDS = {
    "brightness_pct": {"selector": {"number": {"min": 0.0, "max": 100.0}}},
    "effect": {"selector": {"state": {}}},
    "additional_fields": {"fields": {name: {} for name in ("brightness", "white", *COLOURS)}},
}


class CommandError(Exception):
    pass


class Fake:
    def __init__(self):
        self.phase = "RUNNING"
        self.tokens = {"owner"}
        self._sockets, self._subscriptions = {}, []
        self._states, self._entries, self._devices = {}, {}, {}
        for id, (state, attributes) in DEMO.items():
            name = id.split(".")[1].replace("_", " ").title()
            self._put(id, state, {"friendly_name": name, **attributes})
            # The demo's locks have no unique ids, and so are in no registry.
            if not id.startswith("lock.") or id == "lock.ac":
                self._register(id, device=house.WRAPPED_SWITCH if id == "lock.ac" else id)
        for id, state in house.PORCH.items():
            self._put(id, state, {})
            self._register(id, device="porch")
        for id, held in (house.GROUPS | house.SCENES).items():
            self._put(id, "on", {"entity_id": list(held), "friendly_name": id.split(".")[1]})
        for id in house.SCRIPTS:
            self._put(id, "off", {})
        for id, changes in house.ENTRIES.items():
            self._entries[id] |= changes
        self._entries["lock.ac"]["options"] = {"switch_as_x": {"entity_id": house.WRAPPED_SWITCH}}
        self._entries[house.WRAPPED_SWITCH]["hidden_by"] = "integration"

    @contextlib.asynccontextmanager
    async def running(self):
        def admit(socket, request):
            return None if request.path == "/api/websocket" else socket.respond(404, "")

        async with serve(self._talk, "127.0.0.1", 0, process_request=admit) as server:
            yield server.sockets[0].getsockname()[1], "owner"

    def _register(self, id, device):
        name = device.split(".")[-1].replace("_", " ").title()
        area = house.DEVICE_AREAS.get(device)
        self._devices[device] = {"id": device, "name": name, "area_id": area, "labels": []}
        nothing = dict.fromkeys(["area_id", "disabled_by", "hidden_by", "entity_category"])
        own = {"entity_id": id, "device_id": device, "aliases": [None], "labels": [], "options": {}}
        self._entries[id] = nothing | own

    async def _talk(self, socket):
        with contextlib.suppress(ConnectionClosed):
            await socket.send(json.dumps({"type": "auth_required"}))
            token = json.loads(await socket.recv())["access_token"]
            if token not in self.tokens:
                return await socket.send(json.dumps({"type": "auth_invalid", "message": "Invalid"}))
            self._sockets[socket] = token
            await socket.send(json.dumps({"type": "auth_ok"}))
            last = 0
            async for raw in socket:
                message = json.loads(raw)
                assert last < message["id"]
                last = message["id"]
                try:
                    answer = {"success": True, "result": await self._answer(socket, message)}
                except CommandError as error:
                    code, text = error.args
                    answer = {"success": False, "error": {"code": code, "message": text}}
                await socket.send(json.dumps({"id": last, "type": "result", **answer}))

    async def _answer(self, socket, message):
        match message["type"]:
            case "get_config":
                return {"state": self.phase, "version": "0"}
            case "subscribe_events":
                return self._subscriptions.append((socket, message["id"], message["event_type"]))
            case "get_states":
                return list(map(self._shown, self._states))
            case "get_services":
                return _descriptions()
            case "call_service":
                return self._call(message)
            case "config/area_registry/list":
                return [
                    {"area_id": id, "name": name, "aliases": aliases, "floor_id": floor}
                    for id, (name, aliases, floor) in house.AREAS.items()
                ]
            case "config/floor_registry/list":
                return [{"floor_id": id, "name": name} for id, name in house.FLOORS.items()]
            case "config/label_registry/list":
                return [{"label_id": id, "name": name} for id, name in house.LABELS.items()]
            case "config/device_registry/list":
                return list(self._devices.values())
            case "config/entity_registry/list":
                entries = self._entries.values()
                return [{k: v for k, v in entry.items() if k != "aliases"} for entry in entries]
            case "config/entity_registry/get_entries":
                return {id: self._entries.get(id) for id in message["entity_ids"]}
            case "config/entity_registry/update":
                self._entries[message["entity_id"]]["aliases"] = message["aliases"]
                return self._fire("entity_registry_updated", {"action": "update"})
            case "test/put":
                for id, state, attributes in message["states"]:
                    self._put(id, state, attributes)
            case "test/token":
                self.tokens.add(token := secrets.token_hex())
                return token
            case "test/revoke":
                self.tokens.remove(message["token"])
                for other in [s for s, its in self._sockets.items() if its == message["token"]]:
                    await other.close()
            case _:
                raise CommandError("unknown_command", "Unknown command.")

    def _call(self, message):
        domain, service = message["domain"], message["service"]
        data, ids = message.get("service_data", {}), message.get("target", {}).get("entity_id", [])
        if service == "get_forecasts":
            if not message["return_response"]:
                raise CommandError("service_validation_error", "It requires responses.")
            return {"response": {id: {"forecast": [{"condition": "rainy"}]} for id in ids}}
        if not 0 <= data.get("brightness_pct", 0) <= 100:
            text = "expected a percentage between 0 and 100 at 'brightness_pct'"
            raise CommandError("invalid_format", text)
        if len(data.keys() & {*COLOURS, "white", "rgb_color", "xy_color"}) > 1:
            raise CommandError("invalid_format", "two or more values in the same group")
        if f"{domain}.{service}" in house.SCRIPTS:
            ids, service = [f"{domain}.{service}"], "turn_on"
        for id in ids:
            self._act(id, service, data)
        return {"context": {}}

    def _act(self, id, service, data):
        if id in house.SCRIPTS:
            action, target = house.SCRIPTS[id]
            return self._act(target, action.split(".")[1], {})
        for member in house.GROUPS.get(id, ()):
            self._act(member, service, data)
        for member, wanted in house.SCENES.get(id, {}).items():
            self._put(member, wanted["state"], self._states[member]["attributes"] | wanted)
        was = self._states[id]
        state = SERVICES[id.split(".")[0]][service] or ("off" if was["state"] == "on" else "on")
        attributes = was["attributes"] | data
        if "brightness_pct" in attributes:
            attributes["brightness"] = round(attributes.pop("brightness_pct") * 2.55)
        if "white" in attributes:
            attributes |= {"color_mode": "white", "brightness": attributes.pop("white")}
        for field in data.keys() & COLOURS:
            attributes["color_mode"] = COLOURS[field]
        return self._put(id, state, attributes)

    def _put(self, id, state, attributes):
        old = self._shown(id)
        if state is None:
            del self._states[id]
        else:
            changed = datetime.now(UTC).isoformat()
            self._states[id] = {"state": state, "attributes": attributes, "last_changed": changed}
        self._fire(
            "state_changed", {"entity_id": id, "old_state": old, "new_state": self._shown(id)}
        )

    def _shown(self, id):
        if not (kept := self._states.get(id)):
            return None
        attributes = dict(kept["attributes"])
        if "color_mode" in attributes and kept["state"] == "off":
            attributes |= dict.fromkeys(["brightness", "color_mode", "effect", *COLOURS])
        elif "color_mode" in attributes:
            attributes |= {"rgb_color": [255, 64, 112], "xy_color": [0.588, 0.274]}
        return kept | {"entity_id": id, "attributes": attributes}

    def _fire(self, event_type, data):
        for socket, id, wanted in self._subscriptions:
            if wanted == event_type:
                event = {"event_type": event_type, "data": data}
                broadcast([socket], json.dumps({"id": id, "type": "event", "event": event}))


def _descriptions():
    described = {
        domain: {
            name: {
                "fields": {},
                "target": {} if domain == "homeassistant" else {"entity": [{"domain": [domain]}]},
            }
            for name in names
        }
        for domain, names in SERVICES.items()
    }
    described["light"]["turn_on"]["fields"] = LIGHT_FIELDS
    described["weather"]["get_forecasts"]["response"] = {"optional": False}
    described["cover"]["set_cover_position"]["target"]["entity"][0]["supported_features"] = [4]
    for service in UNTARGETED:
        domain, name = service.split(".")
        described.setdefault(domain, {})[name] = {"fields": {}}
    return described
