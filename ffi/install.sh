#!/bin/sh
# Installs built libraries with their header and pkg-config files: install.sh BUILD_DIRECTORY PREFIX
# DESTDIR, if set, goes in front of every path written.
set -eu
here=$(dirname "$0")
built=$1
case $2 in
/*) prefix=$2 ;;
*) prefix=$PWD/$2 ;;
esac
root=${DESTDIR:-}$prefix
version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$here/../Cargo.toml")

# The system libraries are those of `rustc --print native-static-libs`, less the compiler's defaults.
if [ "$(uname)" = Darwin ]; then
    extension=dylib versioned=libspansink.${version%.*}.dylib
    system='-liconv -framework Security -framework CoreFoundation'
else
    extension=so versioned=libspansink.so.${version%.*}
    system='-lutil -lrt -lpthread -lm -ldl'
fi

describe() {
    # pkg-config splits at spaces and takes `#` for a comment.
    printf 'prefix=%s\n' "$prefix" | sed 's/[ #]/\\&/g'
    cat <<END
libdir=\${prefix}/lib
includedir=\${prefix}/include

Name: $1
Description: Writes OpenTelemetry traces to local files as standard OTLP
Version: $version
Cflags: -I\${includedir}
Libs: $2
Libs.private: $system
END
}

install -d "$root/include" "$root/lib/pkgconfig"
install -m 644 "$here/include/spansink.h" "$root/include/spansink.h"
install -m 644 "$built/libspansink_ffi.a" "$root/lib/libspansink.a"
install -m 755 "$built/libspansink_ffi.$extension" "$root/lib/$versioned"
ln -sf "$versioned" "$root/lib/libspansink.$extension"
describe spansink "-L\${libdir} -lspansink" >"$root/lib/pkgconfig/spansink.pc"
# With both libraries in one directory, `-lspansink` always picks the shared one.
describe spansink-static "\${libdir}/libspansink.a $system" >"$root/lib/pkgconfig/spansink-static.pc"
chmod 644 "$root/lib/pkgconfig/spansink.pc" "$root/lib/pkgconfig/spansink-static.pc"
