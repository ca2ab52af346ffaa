#!/bin/sh
# Loads the example orders into SQLite and Parquet, in a temporary folder, and shows the results.
set -eu
program=$(realpath "$1")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cp "$(dirname "$0")/orders.csv" "$folder"
cd "$folder"

wherry() {
  printf '\n$ wherry %s\n' "$*"
  "$program" "$@"
}

wherry copy orders.csv 'shop.db#orders'
wherry copy 'shop.db#orders' orders.parquet
wherry head orders.parquet
wherry copy orders.parquet - --select id,city,total --limit 3
