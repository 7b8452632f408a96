"""The prompt variables. Each public function here is one: `goal` is `$GOAL`."""

from vagus.domain.context import PromptContext

STEPS_AROUND = 15
DEVICES_SHOWN = 40


def name(context: PromptContext) -> str:
    """The agent's name."""
    return context.agent.capitalize()


def now(context: PromptContext) -> str:
    """The local date and time. In a system prompt it would spoil the provider's cache."""
    return context.now.strftime("%A %Y-%m-%d %H:%M")


def goal(context: PromptContext) -> str:
    """The order, in the words it was given in."""
    return context.goal


def requester(context: PromptContext) -> str:
    """Whom the task acts for."""
    who = context.requester
    return {"owner": "the owner", "guest": f"the guest {who.name}", "agent": "yourself"}[who.kind]


def folder(context: PromptContext) -> str:
    """The folder that the order was given in, if any."""
    return context.folder or ""


def devices(context: PromptContext) -> str:
    """The devices, whether each is online, and which the owner used last."""
    first = sorted(context.devices, key=lambda device: (not device.used_last, not device.online))
    return "; ".join(
        device.name
        + (f' "{device.display_name}"' if device.display_name != device.name else "")
        + (" (online" if device.online else " (offline")
        + (", the owner used it last)" if device.used_last else ")")
        for device in first[:DEVICES_SHOWN]
    )


def tools(context: PromptContext) -> str:
    """The devices' tools that are offered, a line each."""
    return "\n".join(f"- {tool.name}: {tool.description}" for tool in context.tools)


def surroundings(context: PromptContext) -> str:
    """What the ordering device sees, such as its folder. Only when planning and opening a step."""
    return context.surroundings


def steps(context: PromptContext) -> str:
    """The plan, numbered, with the current step marked. Empty for a plan of one step."""
    if len(context.steps) < 2:
        return ""
    first = max(0, context.step - STEPS_AROUND)
    return "\n".join(
        f"{at + 1}. {text}" + (" (done)" if at < context.step else " (now)" * (at == context.step))
        for at, text in enumerate(context.steps[first : context.step + STEPS_AROUND], first)
    )


def step(context: PromptContext) -> str:
    """The current step's number and text."""
    return f"{context.step + 1}. {context.steps[context.step]}" if context.steps else ""


def errors(context: PromptContext) -> str:
    """Why the earlier attempts at this step failed, oldest first."""
    return "\n".join(f"- {error}" for error in context.errors)


def task_stack(context: PromptContext) -> str:
    """The open tasks on this stack, top first. Only when answering a help request."""
    return "\n".join(f"- {task.goal} ({task.status})" for task in context.stack)


def work(context: PromptContext) -> str:
    """The calls made so far and their results. Only when checking, deciding and summarising."""
    return context.work


def detail(context: PromptContext) -> str:
    """In a note, what the note is about: an error, a reason or a report."""
    return context.detail
