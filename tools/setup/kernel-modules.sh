# shellcheck shell=bash disable=SC2154 # common.sh and the script set the variables
# Builds modules for a Debian kernel, with the suite's own source, headers and compiler.
# The script sets `release` and `work`, and all of it goes under "$work".

# The suite's programs need its C library, which may be newer than the host's.
wrap_programs() {
    local loader libraries program
    loader=$(find "$root/usr/lib" -mindepth 2 -maxdepth 2 -type f -name 'ld-linux-*.so.*')
    libraries=${loader%/*}
    while read -r program; do
        if cmp -sn4 "$program" <(printf '\177ELF'); then
            mv "$program" "$program.real"
            # shellcheck disable=SC2016 # the wrapper expands them
            printf '#!/usr/bin/env bash\nexec %q --argv0 "$0" --library-path %q %q "$@"\n' \
                "$loader" "$libraries" "$program.real" >"$program"
            chmod +x "$program"
        fi
    done < <(find "$root"/usr/{bin,libexec,lib/linux-kbuild-*} -type f -executable ! -name '*.so*' | sort)
}

# Leaves drivers/hwtracing in "$work/hwtracing", and a make for modules at "$work/make".
fetch_module_tools() {
    local root=$work/root wanted package kbuild triplet
    local headers=$root/usr/src/linux-headers-$release
    case $debian_architecture in
    arm64) triplet=aarch64-linux-gnu ;;
    armhf) triplet=arm-linux-gnueabihf ;;
    esac

    discard "$work"
    mkdir -p "$work"
    debian_apt_init "$work/apt" deb
    wanted=$(debian_apt --simulate install --no-install-recommends "linux-headers-$release" |
        awk '$1 == "Inst" { print $2 }') ||
        die "Debian no longer has the headers of Linux $release; try --update"
    kbuild=$(grep '^linux-kbuild-' <<<"$wanted")
    # shellcheck disable=SC2046 # one word for each package
    (cd "$work" && with_progress "$apt_state/log" debian_apt download \
        $(grep '^linux-headers-' <<<"$wanted") "linux-source-$(grep -oE '^[0-9]+\.[0-9]+' <<<"$release")")

    debian_architecture=$(dpkg --print-architecture)
    debian_apt_init "$work/apt" deb
    debian_unpack "$root" "$kbuild" "gcc-$triplet"
    for package in "$work"/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$root"
    done
    wrap_programs
    tar -xf "$root"/usr/src/linux-source-*.tar.xz -C "$work" --strip-components=2 \
        --wildcards '*/drivers/hwtracing'
    rm -r "$root"/usr/src/linux-source-*.tar.xz "$work"/*.deb "$work/apt"
    # The headers' makefile names the place where Debian would install them.
    sed -i "s,\([ =]\)/usr/src/,\1$root/usr/src/,g" "$headers/Makefile"
    ln -s "$root/usr/bin/$triplet-strip" "$work/strip"
    # shellcheck disable=SC2016 # the wrapper expands them
    printf '#!/usr/bin/env bash\nPATH=%q:$PATH exec make -C %q CONFIG_DEBUG_INFO_BTF_MODULES= "$@"\n' \
        "$root/usr/bin" "$headers" >"$work/make"
    chmod +x "$work/make"
}
