# What both halves of CI use. Each sets `venv` to a folder of its own.

step() {
    echo "== [${SECONDS}s] $*"
    "$@"
}

python_packages() {
    [ -x "$venv/bin/pip" ] || python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check "$@"
}
