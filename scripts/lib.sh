# shellcheck shell=bash
# Shared by the scripts: gets tools, servers and models into a cache outside the checkout, and stops what it started.

# shellcheck disable=SC2034 # The scripts that source this file use it.
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=${RALPH_DEV_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ralph-dev}
STARTED=()
mkdir -p "$CACHE"

say() { printf '==> %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2; exit 2; }
has() { command -v "$1" >/dev/null; }

stop_started() {
    local pid
    for pid in ${STARTED[@]+"${STARTED[@]}"}; do
        kill "$pid" 2>/dev/null || true
        wait "$pid" 2>/dev/null || true
    done
    STARTED=()
}
trap stop_started EXIT

conda_tool() { command -v micromamba || command -v mamba || command -v conda; }

# from_conda PROGRAM PACKAGE: puts that one program on the PATH, and none of the package's others.
from_conda() {
    local conda
    if [ ! -x "$CACHE/$1/bin/$1" ]; then
        conda=$(conda_tool) || return 1
        say "Installing $1 from conda-forge into $CACHE"
        "$conda" create -q -y -p "$CACHE/$1" --override-channels -c conda-forge "$2" >&2 || return 1
    fi
    mkdir -p "$CACHE/bin"
    printf '#!/bin/sh\nexec "%s" "$@"\n' "$CACHE/$1/bin/$1" >"$CACHE/bin/$1"
    chmod +x "$CACHE/bin/$1"
    PATH=$PATH:$CACHE/bin
}

# from_system PROGRAM PACKAGE: installs it where that needs no password, else names the command.
from_system() {
    has "$1" && return
    if has brew; then
        brew install "$2"
    elif has apt-get && [ "$(id -u)" = 0 ]; then
        apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "$2" >/dev/null
    elif has apt-get && sudo -n true 2>/dev/null; then
        sudo apt-get update -qq && sudo apt-get install -qq -y "$2" >/dev/null
    else
        die "$1 is missing. Install it, for example with: sudo apt-get install $2"
    fi
}

need_sandbox() { [ "$(uname)" = Darwin ] || from_system bwrap bubblewrap; }

# need_python NAME PACKAGE...: a virtual environment at $CACHE/NAME.
need_python() {
    local folder=$CACHE/$1
    shift
    [ "$(cat "$folder/ready" 2>/dev/null)" = "$*" ] && return
    python3 -m venv "$folder" && "$folder/bin/pip" install -q --disable-pip-version-check "$@" && echo "$*" > "$folder/ready"
}

# The tests start Python thousands of times, so they get an environment of their own at $CACHE/python.
# It has no shim and none of the user's packages. A Linux distribution's build starts a third sooner than pyenv's.
need_quick_python() {
    if [ "$(uname)" = Linux ] && /usr/bin/python3 -c 'import ensurepip' 2>/dev/null; then
        PATH=/usr/bin:$PATH need_python python pip
    else
        need_python python pip
    fi
}

cpu_build() { if [ "$(uname)" = Linux ]; then echo "$1=*=cpu*"; else echo "$1"; fi; }

need_ollama() {
    has ollama && return
    say "Ollama is not installed; getting it (about 100 MB, or 2 GB as the official release)"
    if has brew; then
        brew install ollama
    elif ! from_conda ollama "$(cpu_build ollama)"; then
        local processor=amd64
        [ "$(uname -m)" = x86_64 ] || processor=arm64
        [ "$(uname)" = Linux ] || die "Install Ollama from https://ollama.com/download, then run this again."
        mkdir -p "$CACHE/ollama"
        curl -fL "https://ollama.com/download/ollama-linux-$processor.tar.zst" | tar --zstd -x -C "$CACHE/ollama"
        PATH=$PATH:$CACHE/ollama/bin
    fi
}

need_llama_server() {
    has llama-server || from_conda llama-server "$(cpu_build llama.cpp)" || from_system llama-server llama.cpp
}

free_port() { python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'; }

# wait_for URL LOG
wait_for() {
    local _
    for _ in $(seq 240); do
        curl -fs --noproxy '*' -o /dev/null "$1" && return
        sleep 0.5
    done
    die "nothing answers at $1; see $2"
}

# Starts an Ollama of our own, with its models in the cache, and points OLLAMA_HOST at it.
start_ollama() {
    need_ollama
    OLLAMA_HOST=127.0.0.1:$(free_port)
    export OLLAMA_HOST
    OLLAMA_MODELS=$CACHE/models OLLAMA_NO_CLOUD=1 ollama serve >"$CACHE/ollama.log" 2>&1 &
    STARTED+=($!)
    wait_for "http://$OLLAMA_HOST/api/version" "$CACHE/ollama.log"
}

# import_smollm SIZE: builds the model smollm2-SIZE from its publisher's weights, and keeps it as a GGUF file too.
import_smollm() {
    local name=smollm2-$1 work=$CACHE/import-$1
    if [ ! -e "$CACHE/$name.gguf" ]; then
        need_python importer huggingface_hub gguf
        mkdir -p "$work"
        "$CACHE/importer/bin/python" - "HuggingFaceTB/SmolLM2-$(echo "$1" | tr bm BM)-Instruct" "$work/weights" <<'PYTHON'
import sys
from huggingface_hub import snapshot_download
snapshot_download(sys.argv[1], local_dir=sys.argv[2], allow_patterns=["*.json", "*.txt", "model.safetensors"],
                  ignore_patterns=["onnx/*", "runs/*"])
PYTHON
        echo 'FROM ./weights' >"$work/Modelfile"
        ollama create ralph-import -q q8_0 -f "$work/Modelfile" >"$work/log" 2>&1 || die "the import failed; see $work/log"
        # Ollama's import picks the wrong pre-tokenizer, which garbles digits and indentation.
        "$CACHE/importer/bin/gguf-new-metadata" --force --pre-tokenizer smollm \
            "$(ollama show ralph-import --modelfile | sed -n 's/^FROM //p')" "$work/fixed.gguf" >"$work/log" 2>&1
        mv "$work/fixed.gguf" "$CACHE/$name.gguf"
        ollama rm ralph-import >/dev/null 2>&1
        rm -rf "$work"
    fi
    ollama show "$name" >/dev/null 2>&1 && return
    echo "FROM ./$name.gguf" >"$CACHE/Modelfile"
    ollama create "$name" -f "$CACHE/Modelfile" >"$CACHE/create.log" 2>&1 || die "see $CACHE/create.log"
}

# Gets Ollama, llama-server and the small model that the tests of real servers use.
need_real_servers() {
    need_llama_server
    start_ollama
    import_smollm 135m
    stop_started
}
