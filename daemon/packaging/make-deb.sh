#!/bin/sh
# Turns the tree that `make deb` has staged into a package.
set -eu
umask 022
version=$2
cd "$1/deb"
root=debian/pkseed

strip $root/usr/bin/* $root/usr/lib/*/libpkseed.so.1
gzip -9n $root/usr/share/man/*/*
install -Dm644 $root/usr/share/pkseed/pkseed.ini $root/etc/pkseed/pkseed.ini
mkdir $root/DEBIAN
echo /etc/pkseed/pkseed.ini >$root/DEBIAN/conffiles
echo 'activate-noawait ldconfig' >$root/DEBIAN/triggers
echo 'Source: pkseed' >debian/control
depends=$(dpkg-shlibdeps -O $root/usr/bin/* | sed 's/^shlibs:Depends=//')
architecture=$(dpkg --print-architecture)

cat >$root/DEBIAN/control <<END
Package: pkseed
Version: $version
Architecture: $architecture
Maintainer: pkseed <root@localhost>
Depends: $depends, tzdata, passwd
Section: database
Priority: optional
Description: service that issues snowflake IDs, serial numbers and grade codes
 The daemon pkseedd, the console pkseed, and the C client library.
END

# The service is not started or restarted here: its store is the operator's to choose, and a
# restart empties its caches. The state dir is never removed, since counters would start again.
cat >$root/DEBIAN/postinst <<'END'
#!/bin/sh
set -e
getent passwd pkseed >/dev/null ||
    useradd --system --user-group --home-dir /var/lib/pkseed --shell /usr/sbin/nologin pkseed
[ ! -d /run/systemd/system ] || systemctl daemon-reload
END
cat >$root/DEBIAN/prerm <<'END'
#!/bin/sh
set -e
[ "$1" != remove ] || [ ! -d /run/systemd/system ] || systemctl disable --now pkseedd
END
chmod 755 $root/DEBIAN/postinst $root/DEBIAN/prerm
dpkg-deb --root-owner-group --build $root "../pkseed_${version}_$architecture.deb"
