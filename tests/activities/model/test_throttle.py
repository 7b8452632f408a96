"""Calls that a provider turns away do not all come back at once."""

import asyncio

from activities.model import throttle
from activities.model.asking import BlockedError
from vagus.core.waits import ForProvider


async def test_an_outage_is_probed_by_one_call_and_then_they_widen_again(monkeypatch):
    gate, sent, out = throttle.Throttle(), [], set()

    async def ask(n, is_down):
        async with gate.turn():
            out.add(n)
            sent.append(len(out))
            await asyncio.sleep(0)
            out.remove(n)
            if is_down:
                raise BlockedError(ForProvider(text="Down"))

    async def wave(is_down):
        sent.clear()
        ends = await asyncio.gather(*(ask(n, is_down) for n in range(32)), return_exceptions=True)
        assert [isinstance(each, BlockedError) for each in ends] == [is_down] * 32
        monkeypatch.setattr(gate, "_refusal", None)
        return list(sent)

    assert len(await wave(is_down=True)) == 32
    assert await wave(is_down=True) == [1]
    recovery = await wave(is_down=False)
    assert recovery[:2] == [1, 1] and max(recovery) > 4
