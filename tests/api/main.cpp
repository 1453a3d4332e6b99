// With surface.cpp, a program that includes the library twice, once after headers full of macros.
#include <elf.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <termios.h>

#include <profcore/profcore.hpp>

std::string_view version_seen_by_surface();

int main() {
  return version_seen_by_surface() == profcore::version && profcore::name_hash("main") == 0xdb956436e78dd5fa ? 0
                                                                                                             : 1;
}
