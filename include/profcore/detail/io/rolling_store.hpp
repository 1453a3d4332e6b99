#pragma once

#include <set>
#include <string>
#include <utility>

#include "profcore/detail/io/live_files.hpp"
#include "profcore/detail/io/paths.hpp"
#include "profcore/detail/io/replacement.hpp"
#include "profcore/detail/io/rolling_journal.hpp"
#include "profcore/io/file_sink.hpp"
#include "profcore/io/mapped_file.hpp"

namespace profcore::inline v1::detail {

#if !defined(_WIN32)

/// A total, its journal and the inputs that the journal lists, under the lock. A batch of inputs goes through these
/// steps, and each is on disk before the next begins:
///
/// 1. The journal lists the inputs as claimed.
/// 2. Each is renamed, so that a program that opens its name starts a new file.
/// 3. The new total is written as `next`.
/// 4. The journal lists them as merged. This decides: before it `settle` gives them their names back, and after it
///    `settle` does the rest.
/// 5. `next` becomes the total.
/// 6. The inputs are deleted.
template <class = void>
class rolling_store {
 public:
  /// Files and folders of this name are never inputs.
  static constexpr std::string_view own_prefix = ".profcore-", folder_suffix = ".rolling";

  static result<rolling_store> open(const std::string& total) {
    const result<std::string> target = follow_links(total);
    if (!target) return target.error();
    if (total == "-" || (os::status(*target).exists && !os::status(*target).is_regular))
      return fail(errc::invalid_argument, {"a total must be a regular file"}).in_file(total);
    result<descriptor> lock = lock_directory(directory_of(*target) + ".");
    if (!lock) return std::move(lock).error();
    rolling_store store(*target, *std::move(lock));
    if (os::status(store.journal_path()).exists) {
      const result<mapped_file> stored = mapped_file::open(store.journal_path());
      result<rolling_journal> read = stored ? rolling_journal::parse(as_text(stored->bytes())) : stored.error();
      if (!read) return read.error().in_file(store.journal_path());
      store.journal = *std::move(read);
      store.written_ = as_text(stored->bytes());
    }
    PROFCORE_DETAIL_TRY(store.settle());
    return store;
  }

  const std::string& total() const noexcept { return total_; }
  std::string next() const { return folder() + "/next"; }

  /// The path as the journal has it, which holds wherever the next run is started, and if the whole tree is moved.
  std::string relative(const std::string& path) const {
    std::error_code ignored;
    const std::string folder = directory_of(path);
    const std::filesystem::path real =
        std::filesystem::weakly_canonical(std::filesystem::absolute(folder + ".", ignored), ignored);
    return from_path((real.lexically_relative(real_directory_) / path.substr(folder.size())).lexically_normal());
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

  result<void> publish_next() const {
    if (os::status(next()).exists && !os::replace(next(), total_)) return system_failure("replace", total_);
    return sync_to_disk(directory_of(total_) + ".");
  }

  /// Finishes or undoes what the journal on disk lists. Doing so twice does no harm.
  result<void> settle() {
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

  /// Whether the journal on disk is `journal`, whatever went wrong after it was written.
  bool is_written() const { return journal.text() == written_; }

  rolling_journal journal;

 private:
  rolling_store(std::string total, descriptor lock) : total_(std::move(total)), lock_(std::move(lock)) {
    std::error_code ignored;
    real_directory_ = std::filesystem::canonical(directory_of(total_) + ".", ignored);
  }

  std::string folder() const { return concat({total_, folder_suffix}); }
  std::string journal_path() const { return folder() + "/journal"; }

  /// A program may have made a new file of that name meanwhile. Then this one gets a number after it.
  result<void> give_back(const rolling_journal::claim& claim) const {
    const std::string from = resolved(claim.new_path), to = resolved(claim.path);
    for (unsigned number = 0; !identity_of(from).empty(); ++number) {
      if (!rename_to_free_name(from, number == 0 ? to : concat({to, ".", number})) && errno != EEXIST)
        return system_failure("rename", from);
    }
    return {};
  }

  std::string total_, written_;
  std::filesystem::path real_directory_;
  descriptor lock_;
};

#endif

}  // namespace profcore::inline v1::detail
