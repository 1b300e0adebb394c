# shellcheck shell=bash
# Shared by the tests of the library, SystemC and RTL.
# shellcheck disable=SC2154 # helpers.sh sets project

build=$(dirname "$(command -v cssim)")/..
export SYSTEMC_DISABLE_COPYRIGHT_MESSAGE=1

record_a_program() {
    head -c "${1:-2000}" "$project/README.md" >input
    record "${@:2}" -- "$(debian_programs)/usr/bin/busybox" gzip -c input
}

# The package is moved after it is installed, since nothing in it may name its first place.
install_package() {
    expect_status 0 cmake --install "$build" --prefix "$PWD/installed"
    mv installed package
    PKG_CONFIG_PATH=$(dirname "$(find "$PWD/package" -name cssim.pc)")
    LD_LIBRARY_PATH=${PKG_CONFIG_PATH%/*}
    export PKG_CONFIG_PATH LD_LIBRARY_PATH
    if grep -rIl -- "$project" package; then
        fail "the package names the checkout"
    fi
}

# Builds a copy of an example, as a project of its own, in the folder outside/.
build_outside() {
    cp -rL "$project/examples/$1" source
    export CCACHE_BASEDIR=$PWD
    expect_status 0 cmake -S source -B outside -DCMAKE_PREFIX_PATH="$PWD/package"
    expect_status 0 cmake --build outside
}
