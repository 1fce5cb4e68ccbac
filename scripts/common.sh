# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# Answers --help with the comment that opens the script.
answer_help() {
    [[ ${1:-} == -h || ${1:-} == --help ]] || return 0
    sed -n '2,/^# shellcheck/{/^# shellcheck/!s/^# \?//p}' "scripts/${0##*/}"
    exit
}

# usage: install_packages PURPOSE...
# Silent, and needs no rights, if they are all there. Without dpkg it is CMake that names the gaps.
install_packages() {
    command -v dpkg-query >/dev/null || return 0
    local purpose names name installed missing=() as_root=()
    installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n')
    while read -r purpose names; do
        [[ " $* " == *" $purpose "* ]] || continue
        for name in $names; do
            grep -qxF "installed $name" <<<"$installed" || missing+=("$name")
        done
    done <scripts/packages.txt
    ((${#missing[@]} > 0)) || return 0

    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null || ! { [[ -t 0 ]] || sudo -n true 2>/dev/null; }; then
            die "packages are missing; as root, run: apt-get install ${missing[*]}"
        fi
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    # One unreachable source fails the update, though the others may well have the packages.
    "${apt[@]}" update || true
    "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >&2 ||
        die "installing failed; as root, run: apt-get install ${missing[*]}"
}

# Installing a server enables it and, under systemd, starts it. Neither is ours to decide, so there
# they are left to the admin, and elsewhere they are installed disabled.
install_daemons() {
    [[ ! -d /run/systemd/system ]] || return 0
    local before
    before=$(enabled_units)
    install_packages daemons
    comm -13 <(echo "$before") <(enabled_units) | xargs --no-run-if-empty rm -f
}

# What package.json names. Debian's npm brings hundreds of packages, so any that is there will do.
install_node_modules() {
    command -v npm >/dev/null || install_packages node
    [[ node_modules/.package-lock.json -nt package-lock.json ]] ||
        (umask 022 && npm ci --ignore-scripts --no-audit --no-fund --loglevel error >&2)
}

enabled_units() {
    find /etc/systemd/system -type l 2>/dev/null | sort || true
}

# How many compilers may run at once: one a core, if each can have 1.5 GiB.
parallel_jobs() {
    local jobs kibibytes limit
    kibibytes=$(awk '$1 == "MemAvailable:" {print $2}' /proc/meminfo)
    limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null || true) # A container's own.
    [[ ! $limit =~ ^[0-9]+$ ]] || kibibytes=$((limit / 1024 < kibibytes ? limit / 1024 : kibibytes))
    jobs=$((kibibytes / (1536 * 1024)))
    jobs=$((jobs < $(nproc) ? jobs : $(nproc)))
    echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((jobs > 0 ? jobs : 1))}"
}

# usage: configure PRESET [CMAKE_OPTION...]
# Sets `build` to the preset's folder.
configure() {
    local preset=$1 output
    shift
    build=build-$preset
    [[ $preset != release ]] || build=build
    # With relative paths in its keys, one cache serves every clone. It lives in the home folder.
    export CCACHE_BASEDIR=$PWD
    [[ -w ${CCACHE_DIR:-${HOME:-}} ]] || export CCACHE_DISABLE=1
    # CMake refuses a cache that was made before the project was moved or copied.
    if [[ -f $build/CMakeCache.txt ]]; then
        output=$(sed -n 's/^CMAKE_HOME_DIRECTORY:INTERNAL=//p' "$build/CMakeCache.txt")
        [[ $output -ef . ]] || rm "$build/CMakeCache.txt"
    fi
    output=$(cmake --preset "$preset" "$@" 2>&1) || die "configuring failed:"$'\n'"$output"
}
