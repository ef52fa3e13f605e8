#!/usr/bin/env bash
# Runs a command beside a throwaway Trino on loopback: a coordinator, and a worker that is started again if it dies.
# It needs Java 17, Python 3 and OpenSSL, and micromamba unless TRINO_HOME names an unpacked trino-server.
#
#   ENDCAP_TEST_TRINO_URL       for ENDCAP_QUERY_ENGINE_URL
#   ENDCAP_TEST_TRINO_TLS_URL   the same with a password, over TLS
#   ENDCAP_TEST_TRINO_S3_URL    where Trino looks for S3, with its access key. The command listens there if it needs to.
#   ENDCAP_TEST_TRINO_FOLDER    holds certificate.pem, worker.pid, the metastore and the logs
set -euo pipefail

if [ -z "${TRINO_HOME:-}" ]; then
  prefix="${XDG_CACHE_HOME:-$HOME/.cache}/endcap/trino-434"
  TRINO_HOME="$prefix/opt/trino-server"
  # The package is all Java, and is listed for x64 alone.
  compgen -G "$prefix/conda-meta/trino-server-*.json" >/dev/null ||
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge --platform linux-64 --no-deps trino-server=434
fi

folder=$(mktemp -d)
stop() {
  touch "$folder/stopping"
  kill -KILL $(cat "$folder"/*.pid) 2>/dev/null || true
  wait 2>/dev/null
  rm -rf "$folder"
}
trap stop EXIT

read -r port tls_port worker_port s3_port < <(node "$(dirname "$0")/free-ports.js" 4)

password='p@ss/word:ü'
s3_key=$(openssl rand -hex 20)
mkdir -p "$folder"/{plugin,metastore,catalog,coordinator,worker}
ln -s "$TRINO_HOME"/plugin/{hive,password-authenticators} "$folder/plugin"
openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=trino -addext subjectAltName=IP:127.0.0.1 \
  -keyout "$folder/key.pem" -out "$folder/certificate.pem" 2>/dev/null
cat "$folder/key.pem" "$folder/certificate.pem" >"$folder/keystore.pem"
node -p "'endcap:1000:00:' + crypto.pbkdf2Sync('$password', Buffer.of(0), 1000, 64, 'sha1').toString('hex')" >"$folder/passwords"

# configure ROLE PORT JVM_OPTION..., with the role's own properties on standard input
configure() {
  cat - >"$folder/$1/config.properties" <(
    echo "http-server.http.port=$2"
    echo "discovery.uri=http://127.0.0.1:$port"
    echo "internal-communication.shared-secret=$(basename "$folder")"
    echo 'http-server.log.enabled=false'
    echo "catalog.config-dir=$folder/catalog"
  )
  printf '%s\n' node.environment=test "node.id=$1" node.{bind-ip,internal-address}=127.0.0.1 \
    "node.data-dir=$folder/$1/data" "plugin.dir=$folder/plugin" >"$folder/$1/node.properties"
  printf '%s\n' -XX:+ExitOnOutOfMemoryError -Djdk.attach.allowAttachSelf=true -Dfile.encoding=UTF-8 \
    "${@:3}" >"$folder/$1/jvm.config"
}

# The optimising compiler and a concurrent collector take more time than they save, unless a worker has real work to do.
quick=(-Xms1G -Xmx1G -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256M -XX:+UseSerialGC -XX:MetaspaceSize=256M
  -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote)
configure coordinator "$port" "${quick[@]}" <<PROPERTIES
coordinator=true
node-scheduler.include-coordinator=false
query.remote-task.max-error-duration=10s
http-server.https.enabled=true
http-server.https.port=$tls_port
http-server.https.keystore.path=$folder/keystore.pem
http-server.authentication.type=PASSWORD
http-server.authentication.allow-insecure-over-http=true
PROPERTIES
if [ -n "${TRINO_WORKER_GB:-}" ]; then
  configure worker "$worker_port" "-Xmx${TRINO_WORKER_GB}G" -XX:+UseG1GC <<PROPERTIES
coordinator=false
query.max-memory-per-node=$((TRINO_WORKER_GB * 700))MB
PROPERTIES
else
  configure worker "$worker_port" "${quick[@]}" <<<'coordinator=false'
fi
printf '%s\n' password-authenticator.name=file "file.password-file=$folder/passwords" >"$folder/coordinator/password-authenticator.properties"
# Partition projection is for the stand-in for Athena. Tests hold a query by holding its reads of S3, and want an
# outage there to show at once.
cat >"$folder/catalog/hive.properties" <<PROPERTIES
connector.name=hive
hive.metastore=file
hive.metastore.catalog.dir=file://$folder/metastore
hive.allow-drop-table=true
hive.partition-projection-enabled=true
hive.s3.endpoint=http://127.0.0.1:$s3_port
hive.s3.path-style-access=true
hive.s3.aws-access-key=$s3_key
hive.s3.aws-secret-key=unused
hive.s3.socket-timeout=5m
hive.s3.max-client-retries=0
hive.s3.max-error-retries=0
PROPERTIES

# The launcher becomes the Java process, so its id is Trino's.
launch() {
  python3 "$TRINO_HOME/bin/launcher.py" run --etc-dir "$folder/$1" >>"$folder/$1.log" 2>&1 &
  echo $! >"$folder/$1.pid"
}
launch coordinator
(until [ -e "$folder/stopping" ]; do
  launch worker
  [ ! -e "$folder/stopping" ] || kill -KILL $!
  wait $! || [ $? = 137 ] || exit
done) 2>/dev/null &
supervisor=$!

until grep -qs 'SERVER STARTED' "$folder/coordinator.log" && grep -qs 'SERVER STARTED' "$folder/worker.log"; do
  kill -0 "$(cat "$folder/coordinator.pid")" && kill -0 "$supervisor" || { tail -n 40 "$folder"/*.log >&2; exit 1; }
  sleep 0.5
done

ENDCAP_TEST_TRINO_URL="trino://127.0.0.1:$port/hive/endcap" \
  ENDCAP_TEST_TRINO_TLS_URL="trino://endcap:$(node -p "encodeURIComponent('$password')")@127.0.0.1:$tls_port/hive/endcap" \
  ENDCAP_TEST_TRINO_S3_URL="http://$s3_key@127.0.0.1:$s3_port" \
  ENDCAP_TEST_TRINO_FOLDER="$folder" "$@"
