#!/usr/bin/env bash
exec "$(dirname "$0")/with-mysql.sh" --mariadb "$@"
