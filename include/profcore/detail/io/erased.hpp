#pragma once

#include <concepts>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/io/executor.hpp"
#include "profcore/io/file_stream.hpp"
#include "profcore/io/sink.hpp"
#include "profcore/io/stream.hpp"

namespace profcore::inline v1::detail {

// Policies without their types. A call through one costs nothing beside the chunk, block or job that it moves, and
// whatever takes one is compiled once. Each borrows its policy, and is itself a model of the concept.

/// A stream made of a function.
struct erased_stream {
  function_ref<result<byte_span>()> next;
  std::string_view file = {};

  std::string_view name() const noexcept { return file; }
};

template <class Stream>
std::string name_of(const Stream& in) {
  if constexpr (requires { std::string(in.name()); }) {
    return std::string(in.name());
  } else {
    return {};
  }
}

class stream_ref {
 public:
  template <stream Stream>
    requires(!std::same_as<std::remove_const_t<Stream>, stream_ref>)
  stream_ref(Stream& in)
      : stream_(const_cast<std::remove_const_t<Stream>*>(&in)),
        next_([](void* erased) { return static_cast<Stream*>(erased)->next(); }),
        name_(name_of(in)),
        is_whole_(contiguous_stream<Stream>),
        is_file_(std::same_as<Stream, file_stream>) {}

  result<byte_span> next() const { return next_(stream_); }
  const std::string& name() const noexcept { return name_; }
  /// Whether the stream is a `contiguous_stream`.
  bool is_whole() const noexcept { return is_whole_; }
  /// The stream, if it is a `file_stream`.
  file_stream* file() const noexcept { return is_file_ ? static_cast<file_stream*>(stream_) : nullptr; }

 private:
  void* stream_;
  result<byte_span> (*next_)(void*);
  std::string name_;
  bool is_whole_, is_file_;
};

class sink_ref {
 public:
  template <sink Sink>
    requires(!std::same_as<std::remove_const_t<Sink>, sink_ref>)
  sink_ref(Sink& out) noexcept
      : sink_(const_cast<std::remove_const_t<Sink>*>(&out)),
        write_([](void* erased, byte_span block) { return static_cast<Sink*>(erased)->write(block); }) {}

  result<void> write(byte_span block) const { return write_(sink_, block); }

 private:
  void* sink_;
  result<void> (*write_)(void*, byte_span);
};

class executor_ref {
 public:
  using job = std::function<void(std::size_t)>;

  template <executor Executor>
    requires(!std::same_as<std::remove_const_t<Executor>, executor_ref>)
  executor_ref(Executor& threads)
      : executor_(const_cast<std::remove_const_t<Executor>*>(&threads)),
        run_([](void* erased, std::size_t jobs, const job& each) {
          static_cast<Executor*>(erased)->run(jobs, each);
        }),
        concurrency_(threads.concurrency()) {}

  std::size_t concurrency() const noexcept { return concurrency_; }
  /// A single job runs on the calling thread, and so may use the executor itself.
  void run(std::size_t jobs, const job& each) const { jobs == 1 ? each(0) : run_(executor_, jobs, each); }

 private:
  void* executor_;
  void (*run_)(void*, std::size_t, const job&);
  std::size_t concurrency_;
};

/// A borrowed `record_sink`.
template <class Record>
using record_sink_ref = function_ref<result<void>(const Record&)>;

/// Calls a record sink, whichever type it returns.
template <class Record, record_sink<Record> F>
result<void> deliver(F& take, const Record& record) {
  if constexpr (std::is_void_v<std::invoke_result_t<F&, const Record&>>) {
    take(record);
    return {};
  } else {
    return take(record);
  }
}

}  // namespace profcore::inline v1::detail
