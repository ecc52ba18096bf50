#!/bin/sh
# Installs the Debian or Ubuntu packages that are missing from the named groups.
set -eu

build="build-essential pkg-config libzmq3-dev libncurses-dev default-libmysqlclient-dev
    libsqlite3-dev libjansson-dev libmicrohttpd-dev libgnutls28-dev libinih-dev uthash-dev libcsv-dev
    libunistring-dev libutf8proc-dev libsystemd-dev libglib2.0-dev libsodium-dev libhiredis-dev libpq-dev
    tzdata"
# Maven reads the list of versions that junit5 brings, though it runs no test here.
java="default-jdk-headless libgoogle-gson-java maven libmaven-compiler-plugin-java
    libmaven-jar-plugin-java libmaven-resources-plugin-java junit5"
test="libcmocka-dev mariadb-server python3-pytest python3-pytest-xdist python3-zmq
    python3-pymysql tmux apache2-utils prometheus default-jdk-headless libjeromq-java
    openssl git dpkg-dev python3-stdnum python3-redis redis-server nginx-light iproute2 rsync
    postgresql pgbouncer procps python3-psycopg2 python3-jsonschema python3-django python3-sqlalchemy libspring-context-java
    python3-venv python3-pip python3-setuptools python3-wheel $java"
lint="clang clang-format clang-tidy libclang-rt-dev flake8 mypy checkstyle"
bench="wrk"
deb="dpkg-dev"

wanted=
for group in "$@"; do
    case $group in
    build) wanted="$wanted $build" ;;
    test) wanted="$wanted $test" ;;
    lint) wanted="$wanted $lint" ;;
    bench) wanted="$wanted $bench" ;;
    java) wanted="$wanted $java" ;;
    node) command -v npm >/dev/null || wanted="$wanted npm" ;;
    deb) wanted="$wanted $deb" ;;
    *) echo "unknown group of packages: $group" >&2 && exit 2 ;;
    esac
done

if ! command -v apt-get >/dev/null; then
    echo "This needs your system's equivalents of these Debian packages:" $wanted >&2
    exit 0
fi

missing=
for package in $wanted; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing:$missing" >&2
as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
if [ -n "$as_root" ] && ! command -v sudo >/dev/null; then
    echo "There is no sudo here. As root, run: apt-get install$missing" >&2
    exit 1
fi
$as_root apt-get update -qq >&2
$as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends $missing >/dev/null
