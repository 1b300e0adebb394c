# shellcheck shell=bash
# Leaves a benchmark in a scratch folder, with cssim on its path and Debian's programs in arm64/.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C
project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
PATH=$project/build/bin:$PATH

"$project/tools/setup/packages" check
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
ln -s "$("$project/tools/setup/programs" busybox python3 perl sqlite3 xz-utils tcc)" arm64

# Prints the median seconds of each command, on one line. A command may write to `run`.
# medians ROUNDS COMMAND...
medians() {
    hyperfine --shell=none --style none --warmup 1 --runs "$1" --prepare 'rm -rf run' \
        --export-json times.json "${@:2}" 2>hyperfine.log || { cat hyperfine.log >&2 && false; }
    jq -r '[.results[].median] | @tsv' times.json
}
