"""A function as a tool: its schema, validation and description all come from its declaration."""

import asyncio
import inspect
import logging
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal

from vagus.core.base import digest, one_line, parse
from vagus.core.tools import CallStatus, Effect, ToolSpec
from vagus.errors import VagusError
from vagus.sdk.arrivals import Arrivals
from vagus.sdk.concurrency import invoke, is_async
from vagus.sdk.context import CallContext, NeedsApproval
from vagus.sdk.protocol import Result
from vagus.sdk.results import (
    MAX_FILE_BYTES,
    Illustrated,
    UnknownOutcomeError,
    attachment_in,
    describe_error,
    result_lost,
    result_of_pictures,
    result_of_upload,
    result_of_value,
    result_with,
    whole_characters,
)
from vagus.sdk.returns import schema_of
from vagus.sdk.scripted import result_for_script
from vagus.sdk.signature import SchemaSignature, Signature

DEFAULT_TIMEOUT = timedelta(minutes=5)

Check = Callable[..., NeedsApproval | Awaitable[NeedsApproval | None] | None]
Hook = Literal["undo", "preview", "diff", "recover"]

log = logging.getLogger(__name__)


class Tool:
    """`check` takes any of the function's parameters, by name. `undo`, `preview` and `diff`
    take the call's `undo_data`, and `recover` nothing. Each may also take a CallContext, and be
    plain or async."""

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        effect: Effect,
        name: str | None = None,
        description: str | None = None,
        parameters: Mapping[str, Any] | None = None,
        returns: object = ...,
        timeout: timedelta | float = DEFAULT_TIMEOUT,
        outside: bool = False,
        sends: bool = False,
        link: str | None = None,
        private: bool = False,
        account: bool = False,
        recipients: Sequence[str] = (),
        command: str | None = None,
        skill: str | None = None,
        confines: bool = False,
        unmasks: bool = False,
        guests: bool = True,
        group: str | None = None,
        resumable: bool = False,
        exclusive: str | None = None,
        resource: str | None = None,
        keep: bool = False,
        manual: str = "",
        check: Check | None = None,
        undo: Callable[..., Any] | None = None,
        preview: Callable[..., Any] | None = None,
        diff: Callable[..., Any] | None = None,
        recover: Callable[..., Any] | None = None,
    ) -> None:
        name = name or str(getattr(function, "__name__", ""))
        self.function = function
        self._signature = (
            Signature(function, name)
            if parameters is None
            else SchemaSignature(function, name, parameters)
        )
        self._check = (check, Signature(check, f"The check of {name}")) if check else None
        hooks = {"undo": undo, "preview": preview, "diff": diff, "recover": recover}
        self._hooks = {
            role: (hook, Signature(hook, f"The {role} of {name}"))
            for role, hook in hooks.items()
            if hook
        }
        declared = {
            "name": name,
            "description": (inspect.getdoc(function) or "") if description is None else description,
            "parameters": self._signature.schema,
            "returns": schema_of(self._signature.returns if returns is ... else returns),
            "effect": effect,
            "timeout": timeout.total_seconds() if isinstance(timeout, timedelta) else timeout,
            "outside": outside,
            "sends": sends,
            "link": link,
            "private": private,
            "account": account,
            "recipients": recipients,
            "command": command,
            "skill": skill,
            "confines": confines,
            "unmasks": unmasks,
            "guests": guests,
            "checks": check is not None,
            "group": group,
            "resumable": resumable,
            "exclusive": exclusive,
            "resource": resource,
            "keep": keep,
            "manual": manual,
            "undoable": undo is not None,
        }
        self.spec = parse(ToolSpec, declared, f"The tool {name}")
        self._verify_declaration()

    @property
    def interruptible(self) -> bool:
        return is_async(self.function)

    @property
    def repeatable(self) -> bool:
        return self.spec.effect == "read" or self.spec.resumable

    async def screen(
        self,
        arguments: Mapping[str, Any],
        context: CallContext,
        files: Arrivals | None = None,
        download: bool = True,
    ) -> Result | None:
        """Why the call must not start, if it must not: its arguments, or a missing approval."""
        try:
            values = self._signature.bind(arguments, context)
            if self.spec.effect == "risky" and not context.approved:
                return result_with(context.id, "needs_approval", f"{self.spec.name} is risky.")
            if self._check and not context.approved:
                check, wants = self._check
                wanted = {name: values[name] for name in wants.parameters}
                wanted = await self._with_files(wanted, arguments, files, download=False)
                if need := await invoke(check, **wanted, **wants.contexts(context)):
                    return _asking(context.id, need)
            # Files arrive before the call is journalled, so a crash meanwhile leaves no doubt.
            await self._with_files(values, arguments, files, download)
            if files and download:
                context.skill = await files.skill()
            return None
        except (Exception, SystemExit) as error:  # noqa: BLE001 - reported as the call's failure
            return self._failure(context, error)

    async def run(
        self, arguments: Mapping[str, Any], context: CallContext, files: Arrivals | None = None
    ) -> Result:
        """Validate and call. Approval is the caller's job. Raises nothing but a cancellation."""
        return await self._attempt(self.function, self._signature, arguments, context, files)

    def has(self, hook: Hook) -> bool:
        return hook in self._hooks

    async def run_hook(self, hook: Hook, data: object, context: CallContext) -> Result:
        function, signature = self._hooks[hook]
        arguments = dict.fromkeys(signature.parameters, data)
        return await self._attempt(function, signature, arguments, context)

    async def _attempt(
        self,
        function: Callable[..., Any],
        signature: Signature,
        arguments: Mapping[str, Any],
        context: CallContext,
        files: Arrivals | None = None,
    ) -> Result:
        left = context.deadline - time.monotonic() if context.deadline else self.spec.timeout
        # A thread cannot be stopped, so a plain function is always waited for.
        deadline = asyncio.timeout(left if is_async(function) else None)
        try:
            async with deadline:
                values = await self._with_files(
                    signature.bind(arguments, context), arguments, files
                )
                value = await invoke(function, **values)
        except (Exception, SystemExit) as error:  # noqa: BLE001 - reported as the call's failure
            return self._overdue(context) if deadline.expired() else self._failure(context, error)
        if isinstance(value, NeedsApproval):
            return _asking(context.id, value)
        result = await self._result(context, value, files)
        # A tool that has acted must not look as if it had not.
        if result.is_lost and self.spec.effect == "read":
            return result.but(status="failed", is_lost=False)
        return result

    async def _with_files(
        self,
        values: dict[str, Any],
        arguments: Mapping[str, Any],
        files: Arrivals | None,
        download: bool = True,
    ) -> dict[str, Any]:
        if not (files and self._signature.takes_files):
            return values
        # A default, such as b"", is no id.
        given = {name: value for name, value in values.items() if arguments.get(name) is not None}
        return values | dict(await files.resolve(given, download))

    async def _result(self, context: CallContext, value: object, files: Arrivals | None) -> Result:
        id, upload = context.id, files.transfers.upload if files else None
        file = attachment_in(value)
        if context.scripted and not file:
            return await result_for_script(id, value, upload)
        if isinstance(value, Illustrated):
            return await result_of_pictures(id, value, upload)
        if not (
            upload and file and (isinstance(file.data, Path) or len(file.data) > MAX_FILE_BYTES)
        ):
            return result_of_value(id, value)
        try:
            uploaded = await upload(file.data, file.name, file.media_type)
        except VagusError as error:
            return result_lost(id, f"{error}\n{file.text}".rstrip())
        return result_of_upload(id, file, uploaded)

    def _overdue(self, context: CallContext) -> Result:
        text = f"{self.spec.name} was stopped at its limit of {self.spec.timeout:g} seconds."
        status: CallStatus = "failed"
        if self.spec.effect != "read":
            status, text = "unknown", f"{text} It may have done part of its work."
        return result_with(context.id, status, text)

    def _failure(self, context: CallContext, error: BaseException) -> Result:
        log.debug("%s failed", self.spec.name, exc_info=error)
        if isinstance(error, UnknownOutcomeError) and self.spec.effect != "read":
            return result_with(context.id, "unknown", str(error))
        failure = result_with(context.id, "failed", describe_error(error))
        return failure.but(untouched=context.untouched)

    def _verify_declaration(self) -> None:
        name, known = self.spec.name, self._signature.parameters.keys()
        options = ("link", "resource", "command", "skill")
        named = [(option, getattr(self.spec, option)) for option in options]
        for option, parameter in named + [("recipient", each) for each in self.spec.recipients]:
            if parameter is not None and parameter not in self._signature.schema["properties"]:
                raise VagusError(f"The {option} of {name} must name one of its parameters.")
        if self._check and (extra := self._check[1].parameters.keys() - known):
            raise VagusError(f"The check of {name} takes {min(extra)}, which {name} does not.")
        for role, (_, signature) in self._hooks.items():
            if role == "recover" and signature.parameters:
                raise VagusError(f"The recover of {name} takes nothing but a CallContext.")
            if role != "recover" and len(signature.parameters) != 1:
                raise VagusError(
                    f"The {role} of {name} must take one parameter, the call's undo_data."
                )
        if self._hooks and self.spec.effect == "read":
            raise VagusError(f"{name} only reads, so it has no undo. Make its effect 'write'.")


def _asking(id: str, need: NeedsApproval) -> Result:
    like = need.like and whole_characters(need.like)
    if like and len(like) > 4_000:
        # The fingerprint keeps two long descriptions with the same start from matching.
        like = f"{one_line(like, 4_000)} ({digest(like)})"
    return result_with(id, "needs_approval", need.reason).but(
        like=like, grants=tuple(map(whole_characters, need.grants)), secret=need.secret
    )
