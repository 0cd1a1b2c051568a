# What .ci/wine and .ci/aarch64 share. Source it from the checkout's root.
# Set WORK to keep the installation, which then is used again.

checkout=$PWD
work=${WORK:-$(mktemp -d)}
[ -n "${WORK:-}" ] || trap 'rm -rf "$work"' EXIT
for tool in uv micromamba; do
    command -v $tool >/dev/null || { echo "Install $tool first." >&2; exit 1; }
done

# A study that depends on every game: the same seed must give the same result on any system.
STUDY=(start puzzle-eval --effort depth2 --games 600 --confirm-effort depth2 --confirm-games 100 --seed 1
    --against start --json)

debian_packages() {
    dpkg -s "$@" >/dev/null 2>&1 && return
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# install_for CONDA_PLATFORM UV_PLATFORM: Python in $work/python, and the wheel in $work/site.
install_for() {
    [ -d "$work/python" ] || micromamba create -q -y -p "$work/python" --platform "$1" -c conda-forge python=3.12
    uv build -q --wheel --out-dir "$work/dist" "$checkout"
    uv pip install -q --target "$work/site" --python-platform "$2" --python-version 3.12 --only-binary :all: \
        --reinstall-package evaltune "$work"/dist/*.whl
    rm -rf "$work/run"
    mkdir "$work/run"
    cd "$work/run"
}

# same_as_here FILE: it holds what STUDY printed on the other system.
same_as_here() {
    uv run -q --project "$checkout" tune "${STUDY[@]}" --storage here.db >here.json
    uv run -q --project "$checkout" python - "$1" <<'PYTHON'
import json, sys

here, there = (json.load(open(name)) for name in ("here.json", sys.argv[1]))
for study in (here, there):
    study["verdict"] = {key: study["verdict"][key] for key in ("games", "wins", "draws", "defeats")}
for key in ("games", "params", "verdict"):
    assert here[key] == there[key], f"{key} is {there[key]} there, but {here[key]} here"
assert here["verdict"]["games"] == 100
print("The same values, and the same verdict:", here["verdict"])
PYTHON
}
