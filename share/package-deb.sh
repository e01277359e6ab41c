#!/bin/sh
# usage: package-deb.sh DIR VERSION
# For `make deb`: makes a package, beside DIR, of what is installed in DIR/debian/tbon.
set -eu
umask 022
cd "$1"
tree=debian/tbon

find $tree/usr/share/man -type f -exec gzip -9n {} +
echo 'Source: tbon' > debian/control
libraries=$(dpkg-shlibdeps -O $tree/usr/bin/meanshift-segment)
size=$(du -sk $tree | cut -f1)
mkdir $tree/DEBIAN
cat > $tree/DEBIAN/control << EOF
Package: tbon
Version: $2
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-$(id -un)} <${DEBEMAIL:-$(id -un)@localhost}>
Installed-Size: $size
Depends: ${libraries#*=}
Recommends: openssh-client
Suggests: parallel
Section: admin
Priority: optional
Description: one answer from thousands of hosts, with nothing but ssh
 Small programs that run a command on many hosts and reduce its output on the
 way up a tree: aggregation, mean-shift clustering, task placement and
 scalability metrics.
EOF
dpkg-deb --root-owner-group --build $tree ..
