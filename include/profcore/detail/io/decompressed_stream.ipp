#pragma once

#include <utility>

#include "profcore/detail/io/read/input.hpp"
#include "profcore/io/decompressed_stream.hpp"

namespace profcore::inline v1 {

PROFCORE_DEFINITION decompressed_stream::decompressed_stream(const limits& bounds, detail::stream_ref in)
    : content_(detail::make_owned<detail::input>(std::move(in), bounds)) {}

PROFCORE_DEFINITION result<byte_span> decompressed_stream::next() { return content_->next(); }

PROFCORE_DEFINITION std::string_view decompressed_stream::name() const noexcept { return content_->name(); }

}  // namespace profcore::inline v1
