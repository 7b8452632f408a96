"""Which model embeds: the one that the owner names, else the local one."""

from activities.model.embeddings import NamedEmbedder
from vagus.memory.embedding import Embedder
from vagus.models.providers import key_for
from vagus.settings import Settings
from workers.embedder.process import LocalEmbedder
from workers.embedder.source import GRANITE


def choose_embedder(settings: Settings) -> Embedder | None:
    name = settings.embedding_model or "local"
    if name.lower() == "off":
        return None
    if name.lower() == "local":
        return LocalEmbedder(GRANITE, settings.cache)
    url = settings.embedding_model_url
    return NamedEmbedder(name, url, key_for(name, url, settings.embedding_model_key))
