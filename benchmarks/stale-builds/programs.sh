# The programs whose releases the benchmarks of stale profiles compare. Sourced, with $here set to this folder.
flags=(-O2 -g -fdebug-info-for-profiling -fdebug-compilation-dir=. -fno-pie -no-pie -w "-Wl,--emit-relocs")

# build PROGRAM SOURCE_DIR OUTPUT [FLAG...]
build() {
  local output
  output=$(realpath "$3")
  (
    cd "$2"
    case $1 in
      lua) cd src && set -- "${@:4}" -DLUA_USE_POSIX '-Dluai_makeseed(L)=1' $(ls ./*.c | grep -v luac.c) ;;
      mujs) set -- "${@:4}" js*.c regexp.c utf.c main.c ;;
      lz4) cd lib && set -- "${@:4}" -I. lz4.c lz4hc.c lz4frame.c xxhash.c "$here/lz4.c" ;;
      expat)
        cd expat/lib && touch expat_config.h
        set -- "${@:4}" -I. -DXML_DTD -DXML_NS -DXML_DEV_URANDOM -DBYTEORDER=1234 xmlparse.c xmlrole.c xmltok.c "$here/expat.c"
        ;;
      pcre2)
        cd src && cp config.h.generic config.h && cp pcre2.h.generic pcre2.h && cp pcre2_chartables.c.dist pcre2_chartables.c
        set -- "${@:4}" -I. -DHAVE_CONFIG_H -DPCRE2_CODE_UNIT_WIDTH=8 "$here/pcre2.c" \
          $(ls pcre2_*.c | grep -vE 'convert|dfa_|dftables|fuzz|jit_[mt]|printint|serialize|subst|ucptables')
        ;;
      zlib) set -- "${@:4}" -I. {adler32,compress,crc32,deflate,inffast,inflate,inftrees,trees,uncompr,zutil}.c "$here/zlib.c" ;;
      tinyxml2) set -- "${@:4}" -I. tinyxml2.cpp "$here/tinyxml2.cc" -lstdc++ ;;
      yaml-cpp) set -- "${@:4}" -Iinclude -include cstdint src/*.cpp "$here/yaml-cpp.cc" -lstdc++ ;;
    esac
    clang-22 "${flags[@]}" "$@" -lm -o "$output"
  )
}

# Sets `arguments`, which the number of rounds follows.
arguments_of() {
  case $1 in
    lua) arguments=("$here/workload.lua") ;;
    mujs) arguments=("$here/workload.js") ;;
    *) arguments=() ;;
  esac
}
