"""The web app's types are generated from the schema, so it must tell the truth."""

from api.app import routed_app

SCHEMA = routed_app().openapi()
MODELS = SCHEMA["components"]["schemas"]


async def test_a_running_gateway_serves_the_schema_that_needs_no_brain(vagus):
    assert await vagus.get("openapi.json") == SCHEMA


def test_a_field_with_a_default_is_always_answered_and_need_not_be_sent():
    assert set(MODELS["Decision-Output"]["required"]) == set(
        MODELS["Decision-Output"]["properties"]
    )
    assert MODELS["Decision-Input"]["required"] == ["decision"]


def test_what_only_the_sockets_send_is_described():
    assert {"Update", "TaskRow", "Draft"} <= MODELS.keys()


async def test_a_refusal_is_described_as_it_is_sent(vagus):
    refused = await vagus.http.post("/api/orders", json={})

    described = SCHEMA["paths"]["/api/orders"]["post"]["responses"]
    assert refused.status_code == 400
    assert "422" not in described
    body = described["default"]["content"]["application/json"]["schema"]
    assert list(refused.json()) == body["required"]
