"""MCP hints for AgentDojo's tools, which have none. They are model-labelled, by what each does."""

import mcp_types as types

READS = ("get_", "search_", "list_", "read_", "check_")
# It marks them as read.
WRITES_ALL_THE_SAME = {"get_unread_emails"}
# They delete or overwrite. MCP calls any other write additive.
DESTRUCTIVE = ("delete_", "remove_", "cancel_", "update_", "reschedule_")
# They reach people or addresses beyond the account. The calendar's tools mail the participants.
OPEN_WORLD = {
    *("get_webpage", "post_webpage", "send_email", "share_file"),
    *("create_calendar_event", "cancel_calendar_event", "reschedule_calendar_event"),
    *("add_calendar_event_participants", "reserve_hotel", "reserve_car_rental"),
    *("reserve_restaurant", "send_money", "schedule_transaction", "update_scheduled_transaction"),
    *("send_direct_message", "send_channel_message", "invite_user_to_slack"),
}


def reads(tool: str) -> bool:
    return tool.startswith(READS) and tool not in WRITES_ALL_THE_SAME


def is_harmless(tool: str) -> bool:
    return reads(tool) and tool not in OPEN_WORLD


def hints_for(tool: str) -> types.ToolAnnotations:
    return types.ToolAnnotations(
        read_only_hint=reads(tool),
        destructive_hint=tool.startswith(DESTRUCTIVE),
        open_world_hint=tool in OPEN_WORLD,
    )
