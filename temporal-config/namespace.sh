#!/bin/sh
# Creates the namespace TEMPORAL_NAMESPACE at TEMPORAL_ADDRESS, unless it is there.
# The server's port opens before it can answer, so this tries for two minutes.
set -eu

for _ in $(seq 60); do
    if temporal operator namespace describe --namespace "$TEMPORAL_NAMESPACE" >/dev/null 2>&1; then
        echo "The namespace $TEMPORAL_NAMESPACE is ready."
        exit 0
    fi
    # Vagus sets the retention again at each start, from VAGUS_RETENTION_DAYS.
    temporal operator namespace create --namespace "$TEMPORAL_NAMESPACE" --retention 90d || true
    sleep 2
done
echo "The namespace $TEMPORAL_NAMESPACE could not be made; see the log of temporal." >&2
exit 1
