#!/usr/bin/env bash
# Run by './run test deploy', which puts the tools on the PATH: holds each file of deploy/ and docker/ against its own
# tool, and against the program.
set -euo pipefail
cd "$(dirname "$0")/.."
program=$PWD/build/bin/hashgrove
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

echo "The Helm chart"
values=(--set image=hashgrove:cuda --set database.secret=url --set database.caSecret=ca --set tls.secret=tls
  --set tls.clientCertificates=true --set maker.secret=maker --set podMonitor=true
  --set-string 'serverSettings=retention = "2d"'
  --set-string $'config=[tenants.factory]\ncertificate_names = "line"')
helm lint --strict --quiet deploy/helm/hashgrove "${values[@]}"
helm template keys deploy/helm/hashgrove "${values[@]}" >"$scratch/chart.yaml"
"$program" serve --data "$scratch/new" --init 2>/dev/null
mkdir -p "$scratch"/etc/hashgrove/{config,tls,maker}
"$program" maker "$scratch/etc/hashgrove/maker/maker.pem" --name check >/dev/null 2>&1
for pair in server.pem:tls.crt server.key:tls.key ca.pem:ca.crt; do
  cp "$scratch/new/tls/${pair%:*}" "$scratch/etc/hashgrove/tls/${pair#*:}"
done
sed -n '/config.toml: |/,/^---/s/^    //p' "$scratch/chart.yaml" >"$scratch/etc/hashgrove/config/config.toml"
for container in 1 2; do
  mapfile -t arguments < <(awk -v wanted=$container '/ args:/ { ++seen } seen == wanted && /^ *- (serve|--)/ { print $2 }' \
    "$scratch/chart.yaml" | sed "s|=/|=$scratch/|")
  HASHGROVE_DATABASE=postgresql://localhost/hashgrove "$program" "${arguments[@]}" --check-config
done

echo "The compose files"
docker-compose --file docker/compose.yaml --profile '*' config --quiet
DATABASE_PASSWORD=any docker-compose --file docker/compose.replicas.yaml config --quiet

echo "The alert rules and the dashboard"
promtool check rules deploy/prometheus/alerts.yaml
promtool test rules deploy/prometheus/alerts_test.yaml
python -B - >"$scratch/panels.json" <<'END'
import json
panels = json.load(open("deploy/grafana-dashboard.json"))["panels"]
queries = [target["expr"].replace("$__rate_interval", "5m") for panel in panels for target in panel["targets"]]
print(json.dumps({"groups": [{"name": "panels", "rules": [{"record": f"q{n}", "expr": q} for n, q in enumerate(queries)]}]}))
END
promtool check rules "$scratch/panels.json"

echo "The systemd unit"
if ! command -v systemd-analyze >/dev/null; then
  echo "Not run: there is no systemd-analyze." >&2
  exit
fi
sed "s|/opt/hashgrove/bin/hashgrove|\"$program\"|" deploy/hashgrove.service >"$scratch/hashgrove.service"
# It exits with 0 for a setting that it does not know.
findings=$(systemd-analyze verify "$scratch/hashgrove.service" 2>&1)
if grep -F hashgrove.service <<<"$findings"; then exit 1; fi
