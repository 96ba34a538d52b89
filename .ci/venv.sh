# Shared by ./run and ./check, which set $checkout.

# ensure_venv [EXTRAS]: installs into .venv, unless the pins and the checkout's place are unchanged.
ensure_venv() {
    pins="$(cat "$checkout/pyproject.toml" "$checkout/constraints.txt" | cksum) ${1:-}"
    if [ -x "$checkout/.venv/bin/python" ] && [ -x "$checkout/.venv/bin/webmine" ] &&
        grep -qsxF -- "$checkout $pins" "$checkout/.venv/installed"; then
        return
    fi
    for python in python3 python3.11 python3.12 python3.13 python3.14 python; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            "$python" -I "$checkout/.ci/install.py" "$checkout" $pins </dev/null >&2
            return
        fi
    done
    echo "webmine needs Python 3.11 or later: install it and put python3 on PATH." >&2
    return 1
}
