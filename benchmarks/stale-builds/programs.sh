# How to build and run each program of pairs.tsv. Sourced, with $here set to this folder.
flags=(-O2 -g -fdebug-info-for-profiling -fdebug-compilation-dir=. -fno-pie -no-pie -w "-Wl,--emit-relocs")

# build PROGRAM SOURCE_DIR OUTPUT [FLAG...]
build() (
  program=$1 output=$(realpath "$3") extra=("${@:4}")
  cd "$2"
  c() { clang-22 "${flags[@]}" "${extra[@]}" "$@" -lm -o "$output"; }
  driven_c() { c -I. "$@" "$here/workloads/$program.c"; }
  driven_cxx() { clang++-22 "${flags[@]}" "${extra[@]}" -I. "$@" "$here/workloads/$program.cc" -o "$output"; }
  case $program in
    lua) cd src && c -DLUA_USE_POSIX '-Dluai_makeseed(L)=1' $(ls ./*.c | grep -v luac.c) ;;
    mujs) c js*.c regexp.c utf.c main.c ;;
    lz4) cd lib && driven_c lz4.c lz4hc.c lz4frame.c xxhash.c ;;
    md4c) cd src && driven_c md4c.c md4c-html.c entity.c ;;
    zlib) driven_c {adler32,compress,crc32,deflate,inffast,inflate,inftrees,trees,uncompr,zutil}.c ;;
    expat)
      cd expat/lib && touch expat_config.h
      driven_c -DXML_DTD -DXML_NS -DXML_DEV_URANDOM -DBYTEORDER=1234 xmlparse.c xmlrole.c xmltok.c
      ;;
    pcre2)
      cd src && cp config.h.generic config.h && cp pcre2.h.generic pcre2.h && cp pcre2_chartables.c.dist pcre2_chartables.c
      driven_c -DHAVE_CONFIG_H -DPCRE2_CODE_UNIT_WIDTH=8 \
        $(ls pcre2_*.c | grep -vE 'convert|dfa_|dftables|fuzz|jit_[mt]|printint|serialize|subst|ucptables')
      ;;
    flatbuffers) driven_cxx -Iinclude src/{idl_parser,idl_gen_text,util}.cpp ;;
    fmt) driven_cxx -Iinclude src/format.cc ;;
    jsoncpp) driven_cxx -Iinclude src/lib_json/*.cpp ;;
    pugixml) driven_cxx -Isrc src/pugixml.cpp ;;
    snappy)
      sed 's/${[A-Z_0-9]*}/1/' snappy-stubs-public.h.in >snappy-stubs-public.h
      driven_cxx -DNDEBUG -DHAVE_BUILTIN_EXPECT -DHAVE_BUILTIN_CTZ snappy{,-sinksource,-stubs-internal}.cc
      ;;
    tinyobjloader) driven_cxx tiny_obj_loader.cc ;;
    tinyxml2) driven_cxx tinyxml2.cpp ;;
    xml-rs)
      [ ${#extra[@]} = 0 ] || { echo "$program is built by rustc, which lacks ${extra[0]}" >&2; exit 1; }
      # As under cargo, the crate's version goes into the hash that ends each symbol.
      rust=(rustc -O -g --cap-lints=allow -Ccodegen-units=1 -Crelocation-model=static "--remap-path-prefix=$PWD=.")
      "${rust[@]}" --crate-type=rlib --crate-name=xml -Cmetadata="$(grep -m1 ^version Cargo.toml)" \
        --edition="$(sed -n 's/^edition = "\(.*\)"/\1/p' Cargo.toml | grep . || echo 2015)" src/lib.rs
      "${rust[@]}" --edition=2021 --extern xml=libxml.rlib -Clink-arg=-Wl,--emit-relocs "$here/workloads/xml-rs.rs" -o "$output"
      ;;
    yaml-cpp) driven_cxx -Iinclude -include cstdint src/*.cpp ;;
    *) echo "pairs.tsv has no $program" >&2 && exit 1 ;;
  esac
)

# Sets `arguments`, which the number of rounds follows.
arguments_of() {
  case $1 in
    lua) arguments=("$here/workloads/lua.lua") ;;
    mujs) arguments=("$here/workloads/mujs.js") ;;
    *) arguments=() ;;
  esac
}

# Builds the recorder of branch samples in a folder, for this script and those that it starts.
build_recorder() {
  export SOFT_LBR=$(realpath "$1")/soft-lbr
  clang++-22 -std=c++20 -O1 "$here/../../tests/support/soft-lbr.cpp" -o "$SOFT_LBR"
}
