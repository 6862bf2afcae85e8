# shellcheck shell=bash
# Sourced from the repository's root. `need PROGRAM...` puts each program on the PATH, or ends the
# script with a list of what is missing. Packages from conda-forge go to .tools; Debian's need root.

export PATH="$PATH:/usr/sbin:$PWD/.tools/bin"

# Prints where a program comes from, and its packages.
source_of() {
    case $1 in
        mongod | mongos) echo conda-forge mongodb ;;
        helm) echo conda-forge kubernetes-helm ;;
        kube-apiserver) echo conda-forge kubernetes-server ;;
        kubectl) echo conda-forge kubernetes-client ;;
        promtool) echo Debian prometheus ;;
        weed) echo conda-forge seaweedfs ;;
        redis-server | hugo | grpcurl | buf | etcd | docker-compose) echo conda-forge "$1" ;;
        varnishd) echo Debian varnish varnish-modules ;;
        chromium) echo Debian chromium fonts-noto-cjk ;;
        chromedriver) echo Debian chromium-driver ;;
        nginx) echo Debian nginx-light ;;
        python3) echo conda-forge python ;;
        npm) echo conda-forge nodejs ;;
        ps) echo Debian procps ;;
        *) echo Debian "$1" ;;
    esac
}

try_debian() {
    if ((EUID == 0)) && command -v apt-get >/dev/null; then
        apt-get update -qq || true
        DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null || true
    fi
}

need() {
    local program origin packages conda=() debian=() missing=0
    for program; do
        command -v "$program" >/dev/null && continue
        read -r origin packages <<<"$(source_of "$program")"
        read -ra packages <<<"$packages"
        if [[ $origin == Debian ]]; then debian+=("${packages[@]}"); else conda+=("${packages[@]}"); fi
    done

    if ((${#conda[@]})) && command -v micromamba >/dev/null; then
        local verb=create
        [[ -d .tools/conda-meta ]] && verb=install
        micromamba "$verb" --yes --quiet --prefix "$PWD/.tools" --override-channels --channel conda-forge "${conda[@]}" || true
    fi
    if ((${#debian[@]})); then
        try_debian "${debian[@]}"
    fi

    for program; do
        command -v "$program" >/dev/null && continue
        read -r origin packages <<<"$(source_of "$program")"
        echo "Missing: $program. $origin has it as: $packages" >&2
        missing=1
    done
    if ((missing)); then
        echo "Put them on the PATH. This script installs from conda-forge if it finds micromamba, and from Debian if it runs as root." >&2
        exit 1
    fi
}

# Installs the checkers of tests/web, which need Node.js 20.
need_web_tools() {
    need npm
    [[ tests/web/node_modules/.package-lock.json -nt tests/web/package-lock.json ]] ||
        npm --prefix tests/web ci --loglevel error --no-audit --no-fund --ignore-scripts
}

# Installs the programs of tests/python/requirements.txt, which need Python 3.11 or later.
need_python_tools() {
    need python3
    local installed=.tools/python/requirements.txt
    cmp -s tests/python/requirements.txt "$installed" && return
    python3 -m venv --clear .tools/python
    .tools/python/bin/pip install --quiet --disable-pip-version-check --requirement tests/python/requirements.txt
    cp tests/python/requirements.txt "$installed"
}

# The tests build the binary with the feature kafka-tls.
need_openssl_headers() {
    need pkg-config
    pkg-config --exists openssl || try_debian libssl-dev
    pkg-config --exists openssl && return
    echo "Missing: OpenSSL's headers. Debian has them as: libssl-dev" >&2
    exit 1
}

# Usage: need_older FOLDER PROGRAM PACKAGE
# An older release of a server, beside the one on the PATH.
need_older() {
    local home=$PWD/.tools/$1
    if [[ ! -x $home/bin/$2 ]] && command -v micromamba >/dev/null; then
        micromamba create --yes --quiet --prefix "$home" --override-channels --channel conda-forge "$3" || true
    fi
    [[ -x $home/bin/$2 ]] && return
    echo "Missing: $home/bin/$2. conda-forge has it as: $3" >&2
    exit 1
}

# Everything that the tests start.
need_test_tools() {
    need mongod mongos redis-server grpcurl hugo wrk weed varnishd chromium chromedriver openssl ps helm kubectl kube-apiserver etcd promtool docker-compose
    need_older redis-6.2 redis-server redis-server=6.2
    need_older mongodb-7.0 mongod mongodb=7.0
    need_web_tools
    need_python_tools
}
