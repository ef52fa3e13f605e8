#!/usr/bin/env bash
# Runs a command with ENDCAP_TEST_MYSQL_URL set to a throwaway MariaDB on loopback.
# The server is set up against Endcap: lax SQL mode, a collation that ignores case, and a zone of +09:00.
set -euo pipefail

folder=$(mktemp -d)
port=$(node -e "const s = require('net').createServer().listen(0, '127.0.0.1', () => { process.stdout.write(String(s.address().port)); s.close(); })")
export PATH="$PATH:/usr/sbin"

mariadb-install-db --no-defaults --datadir="$folder/data" --user="$(id -un)" --auth-root-authentication-method=normal --skip-test-db >"$folder/log" 2>&1
mariadbd --no-defaults --datadir="$folder/data" --user="$(id -un)" --socket="$folder/socket" --bind-address=127.0.0.1 --port="$port" \
  --sql-mode= --character-set-server=utf8mb4 --collation-server=utf8mb4_general_ci --default-time-zone=+09:00 \
  --innodb-buffer-pool-size=3G --max-connections=500 >>"$folder/log" 2>&1 &
server=$!
trap 'kill -KILL "$server"; wait "$server" 2>/dev/null || true; rm -rf "$folder"' EXIT

until mariadb-admin --no-defaults --socket="$folder/socket" --user=root ping >/dev/null 2>&1; do
  kill -0 "$server" || { cat "$folder/log" >&2; exit 1; }
  sleep 0.2
done

ENDCAP_TEST_MYSQL_URL="mysql://root@127.0.0.1:$port" "$@"
