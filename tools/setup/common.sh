# shellcheck shell=bash
# Shared by the set-up scripts: the cache, and Debian's archive through a private apt state.

project_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=$(realpath -ms -- "${CSSIM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/cssim}")
debian_suite=trixie
debian_architecture=arm64
export project_root

say() {
    printf 'cssim: %s\n' "$*" >&2
}

die() {
    say "$@"
    exit 1
}

# Takes [--update] [--armhf] from the front of a script's arguments, and leaves the rest in `operands`.
# shellcheck disable=SC2034 # the scripts use them
read_options() {
    update=false
    while :; do
        case ${1:-} in
        --update) update=true ;;
        --armhf) debian_architecture=armhf ;;
        *) break ;;
        esac
        shift
    done
    operands=("$@")
}

# Holds a lock on part of the cache until the script ends.
lock_cache() {
    mkdir -p "$cache"
    exec 9>"$cache/$1.lock"
    flock --nonblock 9 || {
        say "waiting for another set-up of $1"
        flock 9
    }
}

# That a folder is there means that it is whole, so it comes and goes only by renaming.
discard() {
    rm -rf "$1.old"
    [ ! -e "$1" ] || mv -T "$1" "$1.old"
    rm -rf "$1.old"
}

# publish FOLDER PLACE
publish() {
    rm -rf "$2.next" "$2.old"
    mkdir -p "${2%/*}"
    mv -T "$1" "$2.next"
    [ ! -e "$2" ] || mv -T "$2" "$2.old"
    mv -T "$2.next" "$2"
    rm -rf "$2.old"
}

# The build systems of QEMU and Linux cannot work under a path with blanks or most punctuation.
is_plain_path() {
    [[ $(realpath -m -- "$1") != *[][[:space:]:,\;\'\"\`\$\&\|\<\>\(\)\{\}\*\?\!\#%=\\]* ]]
}

require_plain_cache() {
    is_plain_path "$cache" ||
        die "$1 cannot work under $cache; set CSSIM_CACHE to a path without blanks or punctuation"
}

# Where the path in `work` is not plain, this changes it to one that lasts until the script ends.
# Only the logs of a failure are kept.
use_plain_work() {
    if ! is_plain_path "$work"; then
        is_plain_path "${TMPDIR:-/var/tmp}" || unset TMPDIR
        temporary=$(mktemp -d -p "${TMPDIR:-/var/tmp}" cssim-XXXXXX)
        work=$temporary/work
        trap '[ $? = 0 ] && rm -rf "$temporary" ||
            find "$temporary" ! -name log -delete 2>/dev/null' EXIT
    fi
}

fail_with_log() {
    tail -n 20 "$1" | cut -c1-200 >&2
    die "'${*:2}' failed; the whole log is $1"
}

# Runs a command with its output in a log, which is shown only when the command fails.
logged() {
    local log=$1
    shift
    "$@" >>"$log" 2>&1 || fail_with_log "$log" "$@"
}

# The same, but on a terminal the command's latest line shows while it runs.
with_progress() {
    if [ ! -t 2 ]; then
        logged "$@"
        return
    fi
    local log=$1 line
    shift
    "$@" 2>&1 | tee -a "$log" | {
        while IFS= read -r line; do
            printf '\r\033[K  %.76s' "$line"
        done
        printf '\r\033[K'
    } >&2 || fail_with_log "$log" "$@"
}

debian_mirror() {
    local mirror=${CSSIM_DEBIAN_MIRROR:-}
    if [ -z "$mirror" ]; then
        # shellcheck disable=SC2016 # apt expands the field
        mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    fi
    if [ -z "$mirror" ] && grep -qx ID=debian /etc/os-release; then
        # The same from the sources themselves, where no lists have been fetched.
        # shellcheck disable=SC2016
        mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Component: main' |
            sed -n '\,/debian/$,{p;q}')
    fi
    # Ubuntu has no Debian source of its own, but python-apt-common knows the usual one.
    local template=/usr/share/python-apt/templates/Debian.info
    if [ -z "$mirror" ] && [ -r "$template" ]; then
        mirror=$(sed -n 's/^BaseURI: *//p' "$template" | sed -n 1p)
    fi
    [ -n "$mirror" ] ||
        die "found no Debian mirror: run 'apt-get update', or set CSSIM_DEBIAN_MIRROR to one"
    printf '%s\n' "$mirror"
}

# debian_apt_init DIR TYPE...: a fresh apt state in DIR, for the types deb and deb-src.
# The host's own apt set-up stays untouched, and nothing needs root.
debian_apt_init() {
    apt_state=$1
    shift
    local mirror type
    mirror=$(debian_mirror)
    rm -rf "$apt_state"
    mkdir -p "$apt_state"/{lists/partial,archives/partial,empty}
    touch "$apt_state/status"
    for type in "$@"; do
        echo "$type [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
            "$mirror $debian_suite main"
    done >"$apt_state/sources.list"
    # Read after the host's files, so that its proxy settings hold and its hooks do not run.
    printf '#clear %s;\n' APT::Update::Pre-Invoke APT::Update::Post-Invoke \
        APT::Update::Post-Invoke-Success >"$apt_state/apt.conf"
    logged "$apt_state/log" debian_apt update --error-on=any
}

debian_apt() {
    apt-get --yes -c "$apt_state/apt.conf" \
        -o Dir::Etc::SourceList="$apt_state/sources.list" \
        -o Dir::Etc::SourceParts="$apt_state/empty" \
        -o Dir::Etc::Preferences="$apt_state/status" \
        -o Dir::Etc::PreferencesParts="$apt_state/empty" \
        -o Dir::State="$apt_state" \
        -o Dir::State::Lists="$apt_state/lists" \
        -o Dir::State::Status="$apt_state/status" \
        -o Dir::Cache="$apt_state" \
        -o APT::Architecture="$debian_architecture" -o APT::Architectures="$debian_architecture" \
        -o APT::Default-Release= -o APT::Sandbox::User="$(id -un)" \
        -o Acquire::Languages=none -o Acquire::Retries=3 \
        -o Debug::NoLocking=true "$@"
}

# debian_unpack ROOT PACKAGE...: makes ROOT of the packages and all that they depend on.
debian_unpack() {
    local root=$1 package
    shift
    with_progress "$apt_state/log" debian_apt install --download-only --no-install-recommends "$@"
    rm -rf "$root"
    mkdir -p "$root"/usr/{bin,sbin,lib}
    ln -s usr/bin usr/sbin usr/lib "$root/"
    for package in "$apt_state"/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$root"
    done
}
