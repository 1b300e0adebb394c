# shellcheck shell=bash
# For the tests of sweep and report.

record_marked() {
    compile marked -static -nostdlib -e begin -fno-ipa-icf
    record -- ./marked
}

sweep() {
    rm -rf grid
    expect_status 0 cssim sweep -o grid "$@"
}

# column NAME [FOLDER]: its values on one line. No cell up to it may hold a comma.
column() {
    awk -F, -v name="$1" '
        NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) wanted = i; next }
        { printf "%s%s", (NR > 2 ? " " : ""), (wanted ? $wanted : "no such column") }
    ' "${2:-grid}/results.csv"
}

# page_data JQ_FILTER: from the data in report.html.
page_data() {
    sed -n 's|^<script type="application/json" id="data">\(.*\)</script>$|\1|p' report.html | jq -rc "$1"
}
