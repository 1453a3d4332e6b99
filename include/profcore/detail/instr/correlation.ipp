#pragma once

#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>

#include "profcore/detail/instr/raw/executable_reader.hpp"
#include "profcore/detail/io/files/system.hpp"
#include "profcore/detail/text/yaml_writer.hpp"
#include "profcore/instr/correlation.hpp"
#include "profcore/io/inputs.hpp"
#include "profcore/io/json.hpp"

namespace profcore::inline v1::instr {
namespace detail {

template <class = void>
result<executable> open_executable(const std::string& path, const profcore::read_options& options,
                                   bool with_sources) {
  const result<object_file> object = open_object(path, options.limits);
  if (!object) return object.error();
  return executable_reader<>::read(*object, options, with_sources);
}

template <class = void>
class executable_search {
 public:
  explicit executable_search(std::vector<std::string> directories) : directories_(std::move(directories)) {}

  result<const executable*> find(std::string_view build_id, const profcore::read_options& options) {
    const std::scoped_lock held(mutex_);
    auto found = found_.find(build_id);
    if (found == found_.end()) found = found_.emplace(build_id, search(build_id, options)).first;
    if (!found->second) return found->second.error();
    return &*found->second;
  }

 private:
  /// A stripped program and its debug file have one build id, and either may be the one that describes the
  /// counters.
  result<executable> search(std::string_view build_id, const profcore::read_options& options) {
    const std::string id = hex_string(build_id),
                      linked = concat({"/.build-id/", id.substr(0, 2), "/", id.substr(2)});
    std::string places;
    for (const std::string& directory : directories_) places += concat({places.empty() ? "" : ", ", directory});
    result<executable> best =
        fail(errc::needs_binary, {"no executable with its build id ", id, " is in ", places,
                                  "; profcore downloads none, but `debuginfod-find debuginfo ", id, "` does"});
    const auto consider = [&](const std::string& path) {
      if (best || id_of(path, options.limits) != build_id) return;
      result<executable> opened = open_executable(path, options, false);
      best = opened ? std::move(opened) : fail(opened.error().code(), {"its executable ", opened.error().text()});
    };
    for (const std::string& directory : directories_) {
      for (const std::string& name :
           {linked + ".debug", linked, concat({"/", id, "/debuginfo"}), concat({"/", id, "/executable"})})
        consider(directory + name);
    }
    // Other files, those of LLVM's cache among them, say their build id only inside.
    for (; !best && listed_ < directories_.size(); ++listed_) {
      for (const merge_input& file : expand_input(directories_[listed_]))
        paths_.emplace(id_of(file.path, options.limits), file.path);
    }
    for (auto [each, end] = paths_.equal_range(build_id); each != end; ++each) consider(each->second);
    return best;
  }

  static std::string id_of(const std::string& path, const limits& bounds) {
    if (!os::status(path).is_regular) return {};
    const result<object_file> object = open_object(path, bounds);
    return object ? std::string(object->build_id) : std::string();
  }

  std::vector<std::string> directories_;
  std::size_t listed_ = 0;
  std::mutex mutex_;
  std::map<std::string, result<executable>, std::less<>> found_;
  std::multimap<std::string, std::string, std::less<>> paths_;
};

}  // namespace detail

PROFCORE_DEFINITION result<executable> load_executable(const std::string& path,
                                                       const profcore::read_options& options) {
  return detail::open_executable(path, options, false);
}

PROFCORE_DEFINITION result<executable> load_executable_with_sources(const std::string& path,
                                                                    const profcore::read_options& options) {
  return detail::open_executable(path, options, true);
}

PROFCORE_DEFINITION executable_finder search_directories(std::vector<std::string> directories) {
  return [search = std::make_shared<detail::executable_search<>>(std::move(directories))](
             std::string_view build_id, const profcore::read_options& options) {
    return search->find(build_id, options);
  };
}

PROFCORE_DEFINITION std::vector<std::string> debuginfod_caches() {
  const auto variable = [](const char* name) {
    const char* const value = std::getenv(name);
    return std::string(value != nullptr ? value : "");
  };
  if (std::string named = variable("DEBUGINFOD_CACHE_PATH"); !named.empty()) return {std::move(named)};
  const std::string own = variable("XDG_CACHE_HOME"), cache = own.empty() ? variable("HOME") + "/.cache" : own;
  return {cache + "/debuginfod_client", cache + "/llvm-debuginfod/client"};
}

PROFCORE_DEFINITION std::string to_yaml(const executable& program) {
  detail::byte_buffer out;
  detail::yaml_writer yaml(out);
  out.put("---");
  yaml.section(0, "Probes");
  for (const executable::function& each : program.functions) {
    yaml.key(4, "Function Name", true).text(each.name);
    if (!each.symbol.empty()) yaml.key(4, "Linkage Name").text(each.symbol);
    yaml.key(4, "CFG Hash").hexadecimal(each.hash);
    yaml.key(4, "Counter Offset").hexadecimal(each.counter_offset);
    yaml.key(4, "Num Counters").decimal(each.counters);
    if (!each.file.empty()) yaml.key(4, "File").text(each.file);
    if (each.line != 0) yaml.key(4, "Line").decimal(each.line);
  }
  out.put("\n...\n");
  return std::string(out.text());
}

PROFCORE_DEFINITION std::string to_json(const executable& program) {
  json_writer json;
  json.begin_object().field("build_id", detail::hex_string(program.build_id));
  json.field("counter_section_size", program.counter_section_size).key("functions").begin_array();
  for (const executable::function& each : program.functions) {
    json.begin_object().field("name", each.name).field("hash", detail::concat({each.hash}));
    json.field("counter_offset", each.counter_offset).field("counters", each.counters).field("symbol", each.symbol);
    json.field("file", each.file).field("line", each.line).end_object();
  }
  return json.end_array().end_object().text();
}

}  // namespace profcore::inline v1::instr
