#!/usr/bin/env bash
# Prints the folder of PostgreSQL's programs, and installs them first if there are none.
# The tests start a throw-away server from it; kwanza itself does not need one.
set -euo pipefail

prefix=${KWANZA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kwanza}/postgres

have() { command -v "$1" >/dev/null; }

print_folder() {
	local program
	for program in "$(command -v postgres)" "$(pg_config --bindir 2>/dev/null)/postgres" \
		/usr/lib/postgresql/*/bin/postgres "$prefix/bin/postgres"; do
		[ -x "$program" ] && dirname "$program" && return
	done
	return 1
}

install() {
	# For root the tests run the server as nobody, who cannot reach root's cache.
	if [ "$(id -u)" = 0 ] && have apt-get; then
		apt-get update --quiet
		DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes --no-install-recommends postgresql
	elif [ "$(id -u)" != 0 ] && have micromamba; then
		micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge postgresql
	else
		printf 'missing: PostgreSQL, for the tests\n  install: apt install postgresql, or brew install postgresql\n'
		return 1
	fi
}

print_folder && exit
echo "==> Installing PostgreSQL for the tests" >&2
install >&2
print_folder
