"""How much of what a provider reads, it has just read."""

from collections.abc import Sequence
from itertools import pairwise

from tests.stand_ins import Exchange
from tests.stand_ins.prompt import tokens
from vagus.core.base import Value

TARGET = 0.9


class Share(Value):
    requests: int
    tokens: int
    repeated: int
    restarts: int
    """Requests, other than the very first, that do not begin with all of the one before."""
    other_tokens: int
    """Of the requests beside the transcript, such as summaries and the last check."""

    @property
    def of_transcript(self) -> float:
        return self.repeated / self.tokens

    @property
    def of_all(self) -> float:
        return self.repeated / (self.tokens + self.other_tokens)


def transcript(exchanges: Sequence[Exchange], occasion: str) -> list[Exchange]:
    """A request that got no answer is not billed, and its repetition would flatter the share."""
    return [each for each in exchanges if each.answered and each.request.occasion == occasion]


def repeated(earlier: Exchange, later: Exchange) -> int:
    pairs = zip(earlier.prompt, later.prompt, strict=False)
    return tokens(new for old, new in pairs if old == new)


def extends(earlier: Exchange, later: Exchange) -> bool:
    return later.prompt[: len(earlier.prompt)] == earlier.prompt


def share_of(by_provider: Sequence[Sequence[Exchange]], occasion: str) -> Share:
    """Providers share no cache, so a request is compared with the last one to its own."""
    transcripts = [transcript(exchanges, occasion) for exchanges in by_provider]
    pairs = [pair for requests in transcripts for pair in pairwise(requests)]
    requests = sum(map(len, transcripts))
    own = sum(tokens(each.prompt) for requests in transcripts for each in requests)
    every = sum(tokens(each.prompt) for sent in by_provider for each in sent if each.answered)
    return Share(
        requests=requests,
        tokens=own,
        repeated=sum(repeated(*pair) for pair in pairs),
        restarts=requests - 1 - sum(extends(*pair) for pair in pairs),
        other_tokens=every - own,
    )
