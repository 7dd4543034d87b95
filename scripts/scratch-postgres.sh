#!/usr/bin/env bash
# Runs a PostgreSQL server for the tests and the benchmarks, in the foreground, on a port of the loopback address.
# It makes the folder if there is none: as a new cluster, or as a standby of the server at PRIMARY_PORT. The user
# hashgrove needs no password.
#
#   scripts/scratch-postgres.sh PROGRAM_FOLDER DATA_FOLDER PORT [PRIMARY_PORT]
set -euo pipefail
programs=$1 data=$2 port=$3 primary=${4:-}

# PostgreSQL does not run as root. The user nobody keeps the one right that it needs to reach root's folders.
as_user=()
if [[ $EUID == 0 ]]; then
  as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups --securebits=+no_setuid_fixup
    --inh-caps=+dac_override --ambient-caps=+dac_override)
fi

if [[ ! -e $data && -n $primary ]]; then
  "${as_user[@]}" "$programs/pg_basebackup" --pgdata="$data" --host=127.0.0.1 --port="$primary" --username=hashgrove \
    --write-recovery-conf --checkpoint=fast --no-sync
elif [[ ! -e $data ]]; then
  "${as_user[@]}" "$programs/initdb" --pgdata="$data" --username=hashgrove --auth=trust --encoding=UTF8 --locale=C \
    --no-sync >/dev/null
fi
exec "${as_user[@]}" "$programs/postgres" -D "$data" -h 127.0.0.1 -p "$port" -k ''
