# Temporal's dynamic settings. The embedded server and the one under Compose both read this file.

# A worker is handed the activity it has just scheduled, with no trip through a task queue.
system.enableActivityEagerExecution:
  - value: true

# The default, 20 polls a second for each shard, adds about 50 ms to every activity.
history.transferProcessorMaxPollRPS:
  - value: 1000

# Its HTTP API would answer any web page. No browser can send this host, and nothing needs that API.
frontend.httpAllowedHosts:
  - value: [closed.invalid]

# The server makes no outbound request to look for newer versions.
frontend.enableServerVersionCheck:
  - value: false
