#!/bin/sh
# Creates or upgrades Temporal's two PostgreSQL databases. Running it again changes nothing.
# temporal-sql-tool finds the server by the SQL_ variables in docker-compose.yml.
set -eu

prepare() {
    temporal-sql-tool --db "$1" create
    temporal-sql-tool --db "$1" setup-schema -v 0.0
    temporal-sql-tool --db "$1" update-schema -d "/etc/temporal/schema/postgresql/v12/$2/versioned"
}

prepare temporal temporal
prepare temporal_visibility visibility
