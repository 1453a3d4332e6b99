#pragma once

#include <string>
#include <vector>

#include "profcore/core/printable.hpp"
#include "profcore/detail/compress/checksum.hpp"
#include "profcore/detail/compress/deflate.hpp"
#include "profcore/detail/io/output.hpp"
#include "profcore/detail/view/names.hpp"
#include "profcore/view/write.hpp"

namespace profcore::inline v1::view::detail {

// The stacks of a view, in the formats of other tools.

using namespace profcore::detail;

/// A name of its own for each function that a frame has, since other tools go by names. The others' are empty.
template <class = void>
std::vector<std::string> names_in_frames(const profile& viewed, const demangler& demangle) {
  std::vector<const function*> listed;
  std::vector<bool> is_listed(viewed.functions.size());
  for (const frame& each : viewed.frames) {
    if (!is_listed[each.function]) listed.push_back(&viewed.functions[each.function]);
    is_listed[each.function] = true;
  }
  std::vector<shown_name> shown = shown_names(listed, demangle);
  std::vector<std::string> names(viewed.functions.size());
  for (std::size_t i = 0; i < listed.size(); ++i)
    names[static_cast<std::size_t>(listed[i] - viewed.functions.data())] =
        shown[i].qualifier.empty() ? std::move(shown[i].name) : shown[i].joined();
  return names;
}

/// The format has no escapes. A semicolon would split a frame, and a number after a blank would be read as a count.
inline std::string folded_name(std::string text) {
  if (!std::ranges::all_of(text, [](char each) { return each >= ' ' && each <= '~' && each != ';'; })) {
    text = printable(text);
    std::ranges::replace(text, ';', ':');
  }
  const std::size_t before_number = text.find_last_not_of("0123456789.");
  if (before_number != text.npos && is_blank(text[before_number])) text[before_number] = '_';
  if (text.empty()) text.push_back('_');
  return text;
}

template <class = void>
result<void> write_folded(const profile& viewed, output& out, const demangler& demangle) {
  std::vector<std::string> names = names_in_frames(viewed, demangle);
  for (std::string& name : names) name = folded_name(std::move(name));
  std::vector<std::uint32_t> stack;
  for (const frame& leaf : viewed.frames) {
    if (leaf.weight == 0) continue;
    for (std::uint32_t at = leaf.parent; at != frame::no_parent; at = viewed.frames[at].parent)
      stack.push_back(viewed.frames[at].function);
    for (; !stack.empty(); stack.pop_back()) out.put(names[stack.back()]), out.put(';');
    out.put(names[leaf.function]), out.put(' '), out.put_decimal(leaf.weight), out.put('\n');
    PROFCORE_DETAIL_TRY(out.spill());
  }
  return out.flush();
}

/// A message of protocol buffers. The standard library has none.
struct proto_message : byte_buffer {
  void number(std::uint64_t field, std::uint64_t value) { put_uleb(field << 3), put_uleb(value); }
  void text(std::uint64_t field, std::string_view value) {
    put_uleb(field << 3 | 2), put_uleb(value.size()), put(value);
  }
  /// Empties `part`.
  void take(std::uint64_t field, byte_buffer& part) { text(field, part.text()), part.clear(); }
};

/// The `Profile` message of pprof's profile.proto. A location is a frame with the frames that it is inlined into.
template <class = void>
proto_message pprof_message(const profile& viewed, const demangler& demangle) {
  enum field : std::uint8_t { sample_type = 1, sample = 2, location = 4, function_entry = 5, string_table = 6 };
  proto_message out, entry, part;
  std::uint64_t strings = 0;
  // Its strings must be UTF-8.
  const auto add_string = [&](std::string_view text) { return out.text(string_table, printable(text)), strings++; };
  add_string("");
  const bool has_periods = viewed.recording && viewed.recording->has_periods && !viewed.recording->event.empty();
  const bool is_time = has_periods && unit_of(*viewed.recording) != viewed.recording->event;
  entry.number(1, add_string(has_periods ? viewed.recording->event : std::string(to_string(viewed.unit))));
  entry.number(2, add_string(is_time ? "nanoseconds" : "count"));
  out.take(sample_type, entry);
  const std::vector<std::string> names = names_in_frames(viewed, demangle);
  std::vector<bool> is_listed(names.size());
  const std::vector<frame>& frames = viewed.frames;
  std::vector<std::uint32_t> called_from(frames.size());
  for (std::uint32_t i = 0; i < frames.size(); ++i) {
    const std::uint32_t id = frames[i].function;
    if (!is_listed[id]) {
      is_listed[id] = true;
      entry.number(1, id + 1), entry.number(2, add_string(names[id]));
      entry.number(3, add_string(viewed.functions[id].name));
      if (!viewed.functions[id].file.empty()) entry.number(4, add_string(viewed.functions[id].file));
      out.take(function_entry, entry);
    }
    entry.number(1, i + 1);
    for (std::uint32_t at = i; at != frame::no_parent;
         at = frames[at].is_inlined ? frames[at].parent : frame::no_parent) {
      part.number(1, frames[at].function + 1);
      entry.take(4, part);
      called_from[i] = frames[at].parent;
    }
    out.take(location, entry);
    if (frames[i].weight == 0) continue;
    for (std::uint32_t at = i; at != frame::no_parent; at = called_from[at]) part.put_uleb(at + 1);
    entry.take(1, part), entry.number(2, frames[i].weight);
    out.take(sample, entry);
  }
  return out;
}

template <class = void>
result<void> write_pprof(const profile& viewed, output& out, const demangler& demangle) {
  if (total_weight(viewed) >= 0x1p63)
    return fail(errc::overflow, {"the total weight is past 2^63-1, the most that pprof holds"});
  const proto_message plain = pprof_message(viewed, demangle);
  deflate_gzip(plain.bytes(), out);
  return out.flush();
}

}  // namespace profcore::inline v1::view::detail
