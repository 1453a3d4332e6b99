// usage: consumer PROFILE    Prints the library's version, and the profile's format as another thread finds it.
#if defined(SINGLE_HEADER)
#include "profcore.hpp"
#else
#include <profcore/common.hpp>
#endif

#include <iostream>

int main(int, char** words) {
  auto file = profcore::file_stream::open(words[1]);
  if (!file) return 1;
  profcore::result<profcore::file_format> format = profcore::file_format::empty;
  profcore::thread_executor(2).run(2, [&](std::size_t task) {
    if (task == 1) format = profcore::detect_format(*file);
  });
  if (format) std::cout << PROFCORE_VERSION_STRING << ' ' << to_string(*format) << '\n';
  return format ? 0 : 1;
}
