#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/compress/xxh64.hpp"
#include "profcore/detail/io/files/paths.hpp"
#include "profcore/detail/io/files/replacement.hpp"
#include "profcore/detail/io/rolling/journal.hpp"
#include "profcore/detail/io/rolling/live_files.hpp"
#include "profcore/io/file_sink.hpp"
#include "profcore/io/file_stream.hpp"

namespace profcore::inline v1::detail {

#if !defined(_WIN32)

/// A total, its journal and the inputs that the journal lists, under the lock. A batch of inputs goes through these
/// steps, and each is on disk before the next begins:
///
/// 1. The journal lists the inputs as claimed.
/// 2. Each is renamed, so that a program that opens its name starts a new file.
/// 3. The new total is written as `next`.
/// 4. The journal lists them as merged. This decides: before it `settle` gives them their names back, and after it
///    `settle` does the rest, unless somebody has replaced or deleted the total meanwhile.
/// 5. `next` becomes the total.
/// 6. The inputs are deleted.
template <class = void>
class rolling_store {
 public:
  static result<rolling_store> open(const std::string& total) {
    const result<std::string> target = follow_links(total);
    if (!target) return target.error();
    if (total == "-" || (os::status(*target).exists && !os::status(*target).is_regular))
      return fail(errc::invalid_argument, {"a total must be a regular file"}).in_file(total);
    result<descriptor> lock = lock_directory(directory_of(*target) + ".");
    if (!lock) return std::move(lock).error();
    rolling_store store(*target, *std::move(lock));
    PROFCORE_DETAIL_TRY(store.lock_total());
    result<rolling_journal> stored = rolling_journal::load(*target);
    if (!stored) return std::move(stored).error();
    store.journal = *std::move(stored);
    if (os::status(store.journal_path()).exists) store.written_ = store.journal.text();
    const bool may_publish = !store.journal.merged.empty();
    PROFCORE_DETAIL_TRY(store.settle());
    if (may_publish) PROFCORE_DETAIL_TRY(store.lock_total());
    return store;
  }

  const std::string& total() const noexcept { return total_; }
  std::string next() const { return next_path(total_); }
  /// Where a sum is written that may or may not become `next`.
  std::string draft() const { return concat({folder(), "/", own_prefix, "draft"}); }

  /// The path as the journal has it, which holds wherever the next run is started, and if the whole tree is moved.
  std::string relative(const std::string& path) {
    const auto [known, is_new] = relative_folders_.try_emplace(directory_of(path));
    if (std::error_code ignored; is_new) {
      known->second =
          std::filesystem::weakly_canonical(std::filesystem::absolute(known->first + ".", ignored), ignored)
              .lexically_relative(real_directory_);
    }
    return from_path((known->second / file_name_of(path)).lexically_normal());
  }
  std::string resolved(const std::string& relative) const { return directory_of(total_) + relative; }

  result<void> make_folder() const {
    if (::mkdir(folder().c_str(), 0777) != 0 && errno != EEXIST) return system_failure("create", folder());
    return sync_to_disk(directory_of(total_) + ".");
  }

  result<void> write_journal() {
    std::string text = journal.text();
    if (text == written_) return {};
    PROFCORE_DETAIL_TRY(make_folder());
    replacement fresh(journal_path());
    if (!fresh.file() || !fresh.file().write_all(as_bytes(text)) || ::fsync(fresh.file().get()) != 0 ||
        !fresh.commit())
      return system_failure("write", journal_path());
    written_ = std::move(text);
    return sync_to_disk(folder());
  }

  result<void> sync_claims() const {
    std::set<std::string> folders;
    for (const rolling_journal::claim& each : journal.claimed)
      folders.insert(directory_of(resolved(each.path)) + ".");
    for (const std::string& each : journal.merged) folders.insert(directory_of(resolved(each)) + ".");
    for (const std::string& each : folders) {
      if (os::status(each).exists) PROFCORE_DETAIL_TRY(sync_to_disk(each));
    }
    return {};
  }

  /// Gives `next` the total's permissions and owner, and waits until it is on disk.
  result<void> prepare_next(const warning_handler& on_warning) const {
    if (const file_status old = os::status(total_); old.exists) {
      const std::string lost = inherit_attributes(descriptor(os::open(next(), O_RDONLY)), old);
      if (!lost.empty())
        warn(on_warning, fail(errc::data_loss, {"the file is replaced by a new one, so ", lost}).in_file(total_));
    }
    PROFCORE_DETAIL_TRY(sync_to_disk(next()));
    return sync_to_disk(folder());
  }

  /// Call before the total is read.
  result<void> note_total() {
    result<std::string> digest = digest_of_total();
    if (!digest) return std::move(digest).error();
    journal.total_digest = *std::move(digest);
    return {};
  }

  /// `errc::stale` if `next` was made from another total than is there now.
  result<void> check_total_is_as_noted() const {
    const result<std::string> digest = digest_of_total();
    if (!digest) return digest.error();
    if (journal.total_digest.empty() || *digest == journal.total_digest) return {};
    return fail(errc::stale, {"something else replaced the total during the merge, so nothing was added"})
        .in_file(total_);
  }

  result<void> publish_next() const {
    if (os::status(next()).exists && !os::replace(next(), total_)) return system_failure("replace", total_);
    return sync_to_disk(directory_of(total_) + ".");
  }

  /// Finishes or undoes what the journal on disk lists. Doing so twice does no harm.
  result<void> settle() {
    if (!journal.merged.empty() && os::status(next()).exists) {
      result<void> is_same = check_total_is_as_noted();
      if (!is_same && is_same.error().code() != errc::stale) return is_same;
      if (!is_same) PROFCORE_DETAIL_TRY(take_decision_back());
    }
    if (!journal.merged.empty()) PROFCORE_DETAIL_TRY(publish_next());
    for (const std::string& each : journal.merged) {
      if (::unlink(resolved(each).c_str()) != 0 && errno != ENOENT) return system_failure("delete", resolved(each));
    }
    for (const rolling_journal::claim& each : journal.claimed) PROFCORE_DETAIL_TRY(give_back(each));
    PROFCORE_DETAIL_TRY(sync_claims());
    journal.merged.clear();
    journal.claimed.clear();
    // Only our own names are deleted, in case the folder was somebody's before.
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder(), error), end; !error && entry != end;
         entry.increment(error)) {
      const std::string name = entry->path().filename();
      if (name == "next" || name.starts_with(own_prefix)) os::remove(entry->path());
    }
    if (!journal.bad.empty()) return write_journal();
    if (!std::exchange(written_, {}).empty() && ::unlink(journal_path().c_str()) != 0)
      return system_failure("delete", journal_path());
    if (!error) ::rmdir(folder().c_str());
    return {};
  }

  /// Runs `work` and then `settle`, even if a callback of the user's throws.
  result<void> transact(function_ref<result<void>()> work) {
    const auto settle_quietly = [](rolling_store* store) { static_cast<void>(store->settle()); };
    std::unique_ptr<rolling_store, decltype(settle_quietly)> on_exception(this, settle_quietly);
    const result<void> outcome = work(), settled = on_exception.release()->settle();
    return outcome ? settled : outcome;
  }

  /// Whether the journal on disk is `journal`, whatever went wrong after it was written.
  bool is_written() const { return journal.text() == written_; }

  rolling_journal journal;

 private:
  rolling_store(std::string total, descriptor lock) : total_(std::move(total)), lock_(std::move(lock)) {
    std::error_code ignored;
    real_directory_ = std::filesystem::canonical(directory_of(total_) + ".", ignored);
  }

  result<void> lock_total() {
    total_lock_ = descriptor();
    result<descriptor> held = lock_file(total_);
    if (!held) return std::move(held).error();
    total_lock_ = *std::move(held);
    return {};
  }

  /// By content, so that it holds if the whole tree is copied.
  result<std::string> digest_of_total() const {
    if (!os::status(total_).exists) return std::string("none");
    result<file_stream> file = file_stream::open(total_);
    if (!file) return std::move(file).error();
    for (xxh64 hash;;) {
      const result<byte_span> chunk = file->next();
      if (!chunk) return chunk.error();
      if (chunk->empty()) return concat({hex{hash.digest()}});
      hash.add(*chunk);
    }
  }

  /// This must be on disk before `next` is deleted, or the inputs would pass for being in the total.
  result<void> take_decision_back() {
    const std::vector<std::string> merged = std::exchange(journal.merged, {});
    result<void> outcome = write_journal();
    if (!outcome) journal.merged = merged;
    return outcome;
  }

  std::string folder() const { return rolling_folder(total_); }
  std::string journal_path() const { return detail::journal_path(total_); }

  /// A program may have made a new file of that name meanwhile. Then this one gets a number after it.
  result<void> give_back(const rolling_journal::claim& claim) const {
    const std::string from = resolved(claim.new_path), to = resolved(claim.path);
    for (unsigned number = 0; !stamp_of(from).empty(); ++number) {
      if (!rename_to_free_name(from, number == 0 ? to : concat({to, ".", number})) && errno != EEXIST)
        return system_failure("rename", from);
    }
    return {};
  }

  std::string total_, written_;
  std::filesystem::path real_directory_;
  std::map<std::string, std::filesystem::path> relative_folders_;
  descriptor lock_, total_lock_;
};

#endif

}  // namespace profcore::inline v1::detail
