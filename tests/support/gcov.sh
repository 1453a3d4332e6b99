# Sourced after harness.sh by the scripts that need the notes and data of every release, and what its tools say of them.
# They are unpacked into $releases, where make.sh tells how each file was made.
releases=$(pwd -P)/releases
mkdir "$releases" && tar -xzf "$fixtures/coverage/gcov.tar.gz" -C "$releases"
