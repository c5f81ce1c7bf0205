# Sourced by the other scripts: makes .venv from the tested versions if needed, and enters it.
cd "$(dirname "${BASH_SOURCE[0]}")/.."
wanted=$(cat setup.cfg scripts/constraints.txt | cksum)
if [ "$(cat .venv/installed 2>/dev/null)" != "$wanted" ]; then
  python=${PYTHON:-python3}
  "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11) and "needs Python 3.11 or later")'
  echo "Installing into .venv; compiling fastText takes a minute or two." >&2
  "$python" -m venv .venv
  .venv/bin/pip install --quiet --constraint scripts/constraints.txt --editable '.[dev]'
  echo "$wanted" > .venv/installed
fi
export PATH="$PWD/.venv/bin:$PATH"
