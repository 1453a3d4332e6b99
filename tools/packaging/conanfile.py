"""The Conan recipe of the library: `conan create tools/packaging`."""
import re
from pathlib import Path

from conan import ConanFile
from conan.tools.build import check_min_cppstd
from conan.tools.files import copy


class Profcore(ConanFile):
    name = "profcore"
    description = "Reads, merges, matches and writes the profiles of the LLVM world"
    license = "MIT"
    package_type = "header-library"
    settings = "os", "compiler"
    no_copy_source = True

    def checkout(self):
        return Path(self.recipe_folder).parents[1]

    def set_version(self):
        config = (self.checkout() / "include/profcore/core/config.hpp").read_text()
        self.version = re.search(r'define PROFCORE_VERSION_STRING "(.+)"', config)[1]

    def export_sources(self):
        for pattern in "include/*", "LICENSE":
            copy(self, pattern, self.checkout(), self.export_sources_folder)

    def validate(self):
        check_min_cppstd(self, 20)

    def package_id(self):
        self.info.clear()

    def package(self):
        copy(self, "include/*", self.source_folder, self.package_folder)
        copy(self, "LICENSE", self.source_folder, Path(self.package_folder, "licenses"))

    def package_info(self):
        self.cpp_info.bindirs = self.cpp_info.libdirs = []
        if self.settings.os in ("Linux", "FreeBSD"):
            self.cpp_info.system_libs = ["pthread"]
