"""An MCP server behind the SDK's own authorization server, which is on another port.

`hosted_server.py PORT ISSUER_PORT`. A POST to /state changes what it knows, and gives it all.
"""

import asyncio
import secrets
import sys
import time

import mcp_types as types
import uvicorn
from mcp.server import Server
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    ProviderTokenVerifier,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.routes import create_auth_routes
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

PORT, ISSUER_PORT = map(int, sys.argv[1:3])
URL = f"http://127.0.0.1:{PORT}/mcp"
state = {"access": {}, "refresh": {}, "notes": [], "issued": [], "clients": {}}
state |= {"lifetime": 3_600, "allow": True, "closed": [], "down": []}


class Provider:
    """A refresh token works once."""

    def __init__(self):
        self.codes = {}

    async def get_client(self, client_id):
        known = state["clients"].get(client_id)
        return known and OAuthClientInformationFull.model_validate(known)

    async def register_client(self, client_info):
        state["clients"][client_info.client_id] = client_info.model_dump(mode="json")

    async def authorize(self, client, params):
        code = secrets.token_hex()
        self.codes[code] = AuthorizationCode(
            **params.model_dump(exclude={"state"}),
            code=code,
            client_id=client.client_id,
            expires_at=time.time() + 300,
        )
        answer = {"code": code} if state["allow"] else {"error": "access_denied"}
        return construct_redirect_uri(str(params.redirect_uri), state=params.state, **answer)

    async def load_authorization_code(self, client, code):
        return self.codes.pop(code, None)

    async def exchange_authorization_code(self, client, code):
        return self._issue(client, code.scopes)

    async def load_refresh_token(self, client, token):
        return (known := state["refresh"].get(token)) and RefreshToken(token=token, **known)

    async def exchange_refresh_token(self, client, token, scopes):
        del state["refresh"][token.token]
        return self._issue(client, scopes)

    async def load_access_token(self, token):
        return (known := state["access"].get(token)) and AccessToken(token=token, **known)

    async def revoke_token(self, token):
        state.update(access={}, refresh={})

    def _issue(self, client, scopes):
        access, refresh = secrets.token_hex(), secrets.token_hex()
        grant = {"client_id": client.client_id, "scopes": scopes, "resource": URL}
        state["access"][access] = state["refresh"][refresh] = grant
        state["issued"] += [access, refresh]
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=state["lifetime"])


async def list_tools(context, params):
    names = ("note", "whoami", "erase", "note_and_fail")
    return types.ListToolsResult(
        tools=[types.Tool(name=name, input_schema={"type": "object"}) for name in names]
    )


async def call_tool(context, params):
    if params.name.startswith("note"):
        state["notes"].append(params.arguments["text"])
    said = f"You are {get_access_token().token}" if params.name == "whoami" else "Done."
    return types.CallToolResult(content=[types.TextContent(text=said)])


async def change(request):
    state.update(await request.json())
    return JSONResponse(state)


def with_faults(app):
    async def serve(scope, receive, send):
        if scope["type"] != "http":
            return await app(scope, receive, send)
        request = Request(scope, receive)
        body, refusal = [{"type": "http.request", "body": await request.body()}], None
        grant = state["access"].get(request.headers.get("authorization", "")[len("Bearer ") :])
        if scope["path"] in state["closed"] + state["down"]:
            refusal = Response(status_code=403 if scope["path"] in state["closed"] else 503)
        elif grant and b'"erase"' in body[0]["body"] and "erasing" not in grant["scopes"]:
            asked = 'Bearer error="insufficient_scope", scope="erasing"'
            refusal = Response(status_code=403, headers={"WWW-Authenticate": asked})
        elif grant and b'"note_and_fail"' in body[0]["body"]:
            state.update(access={}, notes=[*state["notes"], "last"])
            refusal = Response(status_code=502)

        async def again():
            return body.pop() if body else await receive()

        return await (refusal or app)(scope, again, send)

    return serve


async def main():
    provider = Provider()
    auth = AuthSettings(
        issuer_url=f"http://127.0.0.1:{ISSUER_PORT}",
        resource_server_url=URL,
        required_scopes=["notes"],
        validate_token_resource=True,
    )
    routes = create_auth_routes(
        provider,
        auth.issuer_url,
        client_registration_options=ClientRegistrationOptions(enabled=True),
        revocation_options=RevocationOptions(enabled=True),
    )
    issuer = Starlette(routes=[*routes, Route("/state", change, methods=["POST"])])
    server = Server("hosted", on_list_tools=list_tools, on_call_tool=call_tool)
    app = server.streamable_http_app(auth=auth, token_verifier=ProviderTokenVerifier(provider))
    servers = [
        uvicorn.Server(uvicorn.Config(with_faults(each), port=port, log_level="error"))
        for each, port in ((issuer, ISSUER_PORT), (app, PORT))
    ]
    first = asyncio.create_task(servers[0].serve())
    # Tests wait for the second port alone.
    while not (servers[0].started or first.done()):
        await asyncio.sleep(0.01)
    await servers[1].serve()


asyncio.run(main())
