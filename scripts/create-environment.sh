#!/bin/sh
# Installs an environment file into a folder, with whichever conda solver can be had.
set -eu
file=$1
prefix=$2
cd "$(dirname "$0")/.."
rm -rf "$prefix"
# With no channel configured, some solvers would add their vendor's.
export CONDA_CHANNELS=conda-forge

if command -v micromamba >/dev/null; then
  exec micromamba create --yes --quiet --prefix "$prefix" --file "$file"
fi
for solver in mamba conda; do
  if command -v "$solver" >/dev/null; then
    exec "$solver" env create --yes --quiet --prefix "$prefix" --file "$file"
  fi
done

echo "No micromamba, mamba or conda on PATH: using py-rattler from PyPI instead." >&2
python3 -m venv --clear .cache/solver
.cache/solver/bin/pip install --quiet 'py-rattler>=0.18,<1' 'pyyaml>=6,<7'
exec .cache/solver/bin/python scripts/solve_environment.py "$file" "$prefix"
