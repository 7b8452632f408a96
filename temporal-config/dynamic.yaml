# Temporal's dynamic settings. The embedded server and the one under Compose both read this file.

# A worker is handed the activity it has just scheduled, with no trip through a task queue.
system.enableActivityEagerExecution:
  - value: true

# The default, 20 polls a second for each shard, adds about 50 ms to every activity.
history.transferProcessorMaxPollRPS:
  - value: 1000

# The server makes no outbound request to look for newer versions.
frontend.enableServerVersionCheck:
  - value: false
