#!/bin/sh
# Makes ./configure in a git clone. The release tarball already has it.
cd "$(dirname "$0")" && exec autoreconf --install
