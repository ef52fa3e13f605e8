#!/usr/bin/env bash
# Usage: with-mysql.sh [--mariadb] COMMAND...
#
# Runs a command with ENDCAP_TEST_MYSQL_URL set to a throwaway server on loopback, as a user with a password.
# The server is set up against Endcap: lax SQL mode, a collation that ignores case, and a zone of +09:00.
#
# MySQL 8 comes from conda-forge, through micromamba. That build is for x64, so other processors emulate it, slowly.
# MariaDB is Debian's, and native everywhere. Installing Debian's packages needs root.
set -euo pipefail
export PATH="$PATH:/usr/sbin"

MYSQL_VERSION=8.0.20
repository=$(cd "$(dirname "$0")/.." && pwd)
folder=$(mktemp -d)
server=
trap '[ -z "$server" ] || { kill -KILL "$server"; wait "$server"; } 2>/dev/null || true; rm -rf "$folder"' EXIT

install_packages() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null
}

show_log_and_fail() {
  cat "$folder/log" >&2
  exit 1
}

# No test kills the server, so it need not pay for surviving that.
not_durable=(--innodb-doublewrite=0 --innodb-flush-log-at-trx-commit=0 --innodb-flush-method=nosync
  --innodb-file-per-table=0 --innodb-stats-persistent=0)

# A server that starts deletes the temporary tables in this folder, so two servers must not share it.
own_tmpdir=--tmpdir="$folder"

# Each of these two makes an empty data folder, and sets `start` to the server's command.
prepare_mariadb() {
  command -v mariadbd >/dev/null || install_packages mariadb-server
  mariadb-install-db --no-defaults "$own_tmpdir" --datadir="$folder/data" --user="$(id -un)" --skip-test-db \
    >"$folder/log" 2>&1 || show_log_and_fail
  start=(mariadbd --no-defaults "$own_tmpdir" --innodb-buffer-pool-size=3G --debug-no-sync "${not_durable[@]}")
}

prepare_mysql() {
  local home="${XDG_CACHE_HOME:-$HOME/.cache}/endcap/mysql-$MYSQL_VERSION"
  if [ ! -x "$home/bin/mysqld" ]; then
    command -v micromamba >/dev/null || { echo 'MySQL needs micromamba. Install it, or pass --mariadb.' >&2; exit 1; }
    micromamba create -y -q -p "$home" -c conda-forge --platform linux-64 "mysql-server=$MYSQL_VERSION" >&2
  fi
  start=("$home/bin/mysqld" --no-defaults "$own_tmpdir" --basedir="$home" --lc-messages-dir="$home/share/mysql")
  if [ "$(uname -m)" != x86_64 ]; then
    install_packages qemu-user libc6-amd64-cross
    start=(qemu-x86_64 -L /usr/x86_64-linux-gnu "${start[@]}" --innodb-use-native-aio=0)
  fi
  start+=("${not_durable[@]}" --skip-log-bin --performance-schema=0 --innodb-checksum-algorithm=none
    --innodb-log-checksums=0 --innodb-log-spin-cpu-pct-hwm=0 --innodb-spin-wait-delay=0 --innodb-sync-spin-loops=0
    --auto-generate-certs=0)
  "${start[@]}" --initialize-insecure --datadir="$folder/data" --user="$(id -un)" >"$folder/log" 2>&1 || show_log_and_fail
  start+=(--mysqlx=0)
}

if [ "${1-}" = --mariadb ]; then
  shift
  prepare_mariadb
else
  prepare_mysql
fi

port=$(node "$repository/scripts/free-ports.js" 1)
password=$(openssl rand -hex 12)
url="mysql://endcap:$password@127.0.0.1:$port"
cat >"$folder/init.sql" <<SQL
CREATE USER endcap@'127.0.0.1' IDENTIFIED BY '$password';
GRANT ALL ON *.* TO endcap@'127.0.0.1' WITH GRANT OPTION;
SQL
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost \
  -keyout "$folder/key.pem" -out "$folder/certificate.pem" 2>>"$folder/log"

"${start[@]}" --datadir="$folder/data" --user="$(id -un)" --init-file="$folder/init.sql" \
  --socket="$folder/socket" --bind-address=127.0.0.1 --port="$port" --skip-name-resolve --max-connections=500 \
  --ssl-cert="$folder/certificate.pem" --ssl-key="$folder/key.pem" \
  --sql-mode= --character-set-server=utf8mb4 --collation-server=utf8mb4_general_ci --default-time-zone=+09:00 \
  >>"$folder/log" 2>&1 &
server=$!

# MySQL remembers this first login, so later ones need neither TLS nor its public key.
log_in="require('mysql2/promise').createConnection(process.argv[1]).then((connection) => connection.end())"
until (cd "$repository" && node -e "$log_in" "$url?allowPublicKeyRetrieval=true") 2>/dev/null; do
  kill -0 "$server" || show_log_and_fail
  sleep 0.5
done

ENDCAP_TEST_MYSQL_URL=$url "$@"
