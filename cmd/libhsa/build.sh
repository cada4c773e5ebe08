#!/bin/sh
# Builds the HSA library, or its front or its core alone, into a folder.
# Both make and a wavetank command that has no library run this.
#
#   sh cmd/libhsa/build.sh FOLDER [front|core]
set -eu
unset CDPATH

mkdir -p -- "$1"
out=$(cd -- "$1" && pwd) part=${2:-}
cd -- "$(dirname -- "$0")"
front=libhsa-runtime64.so.1 alias=libhsa-runtime64.so driver=libwavetank-driver.so

# shared NAME ARG... links one library. Renaming it spares the programs that have the old one loaded.
shared() {
	name=$1
	shift
	# shellcheck disable=SC2086 # These variables hold several words.
	${CC:-cc} -std=gnu11 -O2 -Wall -Wextra ${CFLAGS:-} -shared -fPIC -o "$out/.$name.$$" "$@"
	mv -f "$out/.$name.$$" "$out/$name"
}

# The driver comes last, so it vouches for the other two.
if [ "$part" != core ] && { [ ! -e "$out/$driver" ] || [ -n "$(find front build.sh -newer "$out/$driver")" ]; }; then
	shared $front -pthread front/hip/*.c front/tools/*.c front/libraries.c \
		front/forward.c front/load.c front/isolate.c front/limits.c front/failure.c front/process.c \
		-Wl,-soname,$front,--version-script,front/exports.map,-z,nodelete -ldl
	shared $alias front/alias.c -Wl,-soname,$alias,--no-as-needed,-rpath,\$ORIGIN "$out/$front" -ldl
	shared $driver -fno-delete-null-pointer-checks front/driver/*.c -Wl,--version-script,front/driver/exports.map -ldl
fi

if [ "$part" != front ]; then
	CGO_ENABLED=1 "${GO:-go}" build -buildmode=c-shared -o "$out/libwavetank-core.so" .
	rm -f "$out/libwavetank-core.h" # which is of no use to anyone
fi
