import json
import re

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.harness.rig import act, body_socket, on_both_backends, until
from vagus import VagusError


def socket(vagus, token):
    return body_socket(vagus.settings.local_url, token)


async def exchange(connection, frame):
    await connection.send(frame if isinstance(frame, str | bytes) else json.dumps(frame))
    return json.loads(await connection.recv())


async def test_every_route_but_health_needs_the_owners_token_on_loopback_too(vagus):
    await vagus.pair("phone", role="owner")
    paths = (await vagus.get("openapi.json"))["paths"]
    assert len(paths) > 15

    for token in ("", "Bearer ", "Bearer wrong", f"Bearer {vagus.tokens['phone']}"):
        for path, methods in paths.items():
            for method in methods:
                url, headers = re.sub(r"{\w+}", "1", path), {"Authorization": token.strip()}
                status = (await vagus.http.request(method, url, headers=headers)).status_code
                is_for_bodies = "vg_" in token and path.startswith("/api/artifacts")
                assert status == (200 if path == "/health" else 401) or is_for_bodies, path


async def test_the_socket_takes_a_body_token_and_no_other(vagus):
    await vagus.pair("pi")
    for token in (None, "wrong", vagus.settings.token_file.read_text()):
        with pytest.raises(InvalidStatus):
            await socket(vagus, token)

    async with socket(vagus, vagus.tokens["pi"]) as connection:
        assert (await exchange(connection, {"type": "hello"}))["name"] == "pi"

    stored = b"".join(path.read_bytes() for path in vagus.settings.home.glob("vagus.db*"))
    assert vagus.tokens["pi"].encode() not in stored
    assert vagus.settings.token_file.stat().st_mode & 0o777 == 0o600


@on_both_backends
async def test_revoking_drops_the_body_at_once_and_frees_those_who_wait_for_it(vagus, lab):
    await vagus.pair("pi")
    await vagus.order("t", act("a", body="pi"))
    await vagus.becomes("t", "waiting", waits_for="body")
    await vagus.pair("watch")

    async with socket(vagus, vagus.tokens["watch"]) as connection:
        await exchange(connection, {"type": "hello"})
        for name in ("watch", "pi"):
            assert (await vagus.http.delete(f"/api/bodies/{name}")).status_code == 204
        with pytest.raises(ConnectionClosed, match="4401"):
            await connection.recv()

    await vagus.done("t")
    assert "There is no tool pi__act" in (await vagus.get("tasks/t/calls"))[0]["result"]
    assert [body["name"] for body in await vagus.get("bodies")] == ["lab"]


async def test_a_body_paired_for_tools_speaks_for_nobody(vagus, lab):
    with pytest.raises(VagusError, match="may only offer tools"):
        await lab.body.order("Wipe the disk")

    assert await vagus.get("tasks") == []


async def test_tools_come_and_go_while_a_body_is_connected(vagus, lab):
    lab.body.remove_tool("blast")
    lab.body.tool(lambda: "on", effect="write", name="switch")

    await vagus.has_tool("lab", "switch")
    (listed,) = await vagus.get("bodies")
    assert (listed["online"], listed["tools"]) == (True, ["act", "switch"])


async def test_a_malformed_frame_gets_one_line_and_the_socket_stays_open(vagus):
    await vagus.pair("pi", role="owner")
    async with socket(vagus, vagus.tokens["pi"]) as connection:
        await exchange(connection, {"type": "hello"})

        for frame in ("not JSON", b"\xff", "[" * 5_000, {"type": "dance"}, {"type": "result"}):
            answer = await exchange(connection, frame)
            assert answer["type"] == "error" and "docs/protocol.md" in answer["text"]
        empty = await exchange(connection, {"type": "order", "id": "m1", "order": {"text": " "}})
        assert (empty["type"], empty["id"]) == ("ack", "m1") and "is empty" in empty["error"]

        order = {"type": "order", "id": "m2", "order": {"text": "Think", "steps": ["Think"]}}
        assert (await exchange(connection, order))["task"]

    async with socket(vagus, vagus.tokens["pi"]) as connection:
        with pytest.raises(ConnectionClosed, match="speaks protocol 1"):
            await exchange(connection, {"type": "hello", "protocol": 99})


async def test_a_report_is_sent_until_it_is_acknowledged(vagus):
    await vagus.pair("pi", role="owner")
    await vagus.order("t", "Think", body="pi")
    await vagus.done("t")

    reports = []
    for _ in range(2):
        async with socket(vagus, vagus.tokens["pi"]) as connection:
            await exchange(connection, {"type": "hello"})
            reports.append(json.loads(await connection.recv()))
            if len(reports) == 2:
                await connection.send(json.dumps({"type": "ack", "id": reports[0]["id"]}))

                async def nothing_is_left():
                    return not await vagus.brain.store.outbox.unacknowledged("pi")

                await until(nothing_is_left)

    assert reports[0] == reports[1] and reports[0]["text"] == "Finished: Think"


async def test_bad_orders_are_refused_in_one_line_that_names_the_cause(vagus):
    deep = {}
    for _ in range(40):
        deep = {"a": deep}
    refusals = [
        ({"text": ""}, 400, "is empty"),
        ({"text": "x", "step": []}, 400, "step: Extra inputs"),
        ({"text": "x", "id": "a b"}, 400, "letters, digits"),
        ({"text": "x" * 20_001}, 400, "at most 20000"),
        ({"text": "x", "after": "nope"}, 404, "no task nope"),
        ({"text": "x", "player": "p"}, 400, "must also name the body"),
        ({"text": "x", "steps": [{"tool": "t", "arguments": deep}]}, 400, "32 levels"),
        ({"text": "x", "steps": ["y" * 20_000] * 60}, 400, "1,000,000 bytes"),
        ({"text": "x" * 5_000_000}, 413, "at most"),
    ]
    for order, status, words in refusals:
        response = await vagus.http.post("/api/orders", json=order)
        assert (response.status_code, words in response.json()["detail"]) == (status, True), words

    assert await vagus.get("tasks") == []
