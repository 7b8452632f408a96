"""Which models a request may go to, in order, and each with which address and key."""

import logging

from vagus.chat.service import ChatService
from vagus.configuration.live import LiveSettings
from vagus.core.base import digest, first_of_each
from vagus.core.chat import ChatMessage
from vagus.core.scope import Scope
from vagus.devices.router import Router
from vagus.mind.types import Profile
from vagus.models.choice import Layer, ModelChoice, named_model
from vagus.models.learnt import learnt_in
from vagus.models.providers import is_elsewhere, key_for, prefix_of
from vagus.sdk.protocol import Message
from vagus.store.store import Store

# litellm's names for an address, which an agent's own parameters may hold too.
_ADDRESS_PARAMS = ("api_base", "base_url")

log = logging.getLogger(__name__)


def candidates(live: LiveSettings, agent: Profile, layer: Layer) -> list[ModelChoice]:
    """The agent's model or else the layer's, and then the fallbacks."""
    own, url, params = {
        "high": (agent.high_model, agent.high_model_url, agent.high_model_params),
        "mid": (agent.mid_model, agent.mid_model_url, agent.mid_model_params),
    }[layer]
    usual = live.models[layer]
    learnt = learnt_in(live.settings.home)
    while usual.successors and learnt.of(usual).gave_way_to:
        usual = usual.but(name=usual.successors[0], successors=usual.successors[1:])
    in_params = next((str(params[name]) for name in _ADDRESS_PARAMS if params.get(name)), None)
    first = usual
    if own or in_params:
        first = in_place_of(usual, own or usual.name, in_params or url)
    params = {name: value for name, value in params.items() if name not in _ADDRESS_PARAMS}
    first = first.but(params=first.params | params)
    # Fallbacks are the owner's, so an agent's own address does not become theirs.
    fallbacks = (in_place_of(usual, name) for name in live.settings.fallback_models)
    return first_of_each([first, *fallbacks], lambda choice: (choice.name, choice.url))


def in_place_of(first: ModelChoice, name: str, url: str | None = None) -> ModelChoice:
    """Another model of the same provider shares its address and key; no other may see them."""
    why = "named in its place"
    if first.local or prefix_of(name) != prefix_of(first.name) or url not in (None, first.url):
        return named_model(name, why, url, key_for(name, url, None))
    if name == first.name:
        return first
    # A window that was set for a server of one's own is likely that of all its models.
    window = first.window if is_elsewhere(name, first.url) else None
    return named_model(name, why, first.url, first.key).but(params=first.params, window=window)


async def tell_of_retirement(
    store: Store, router: Router, chats: ChatService, scope: Scope, text: str
) -> None:
    """In the owner's conversation if the work came from one, or else at the owner's bodies."""
    log.warning(text)
    told = f"retired-{digest(text)}"
    is_owners = scope.requester.kind == "owner"
    conversation = scope.conversation if is_owners else None
    if conversation and (chat := await store.conversations.get(conversation)):
        notice = ChatMessage(id=told, conversation=chat.id, kind="notice", text=text)
        await chats.post(chat.place, notice)
        return
    for body in await store.bodies.all():
        if body.role == "owner":
            chat_at_body = scope.chat if is_owners and body.name == scope.body else None
            await router.tell(body.name, Message(id=told, text=text, chat=chat_at_body))
