"""A server that no SDK checks: `odd_server.py FILE` answers each method with what FILE gives it.

An answer may be under `METHOD NAME`, `METHOD URI` or `METHOD CURSOR`. Any other call is echoed.
"""

import json
import sys
from pathlib import Path

for line in sys.stdin:
    request, answers = json.loads(line), json.loads(Path(sys.argv[1]).read_text())
    if "id" not in request:
        continue
    method, params = request["method"], request.get("params") or {}
    answers["initialize"] = {
        "protocolVersion": "2025-06-18",
        "capabilities": {kind: {} for kind in ("tools", "resources") if f"{kind}/list" in answers},
        "serverInfo": {"name": "odd", "version": "1"},
    }
    answers["tools/call"] = {
        "content": [{"type": "text", "text": json.dumps(params.get("arguments"))}]
    }
    which = params.get("name") or params.get("uri") or params.get("cursor")
    if result := answers.get(f"{method} {which}") or answers.get(method):
        reply = {"result": result}
    else:
        reply = {"error": {"code": -32002, "message": f"Nothing is known of {which or method}."}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
