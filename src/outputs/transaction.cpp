#include "outputs/transaction.hpp"

#include "base/record_file.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace rigup {
namespace {

/// A folder may have to grow to take a new name.
constexpr uint64_t reserve_per_path = 128;
constexpr uint64_t least_reserve = 64 * kibibyte;

bool is_real_folder(const fs::path& path) {
    const auto status = status_of(path);
    return status && status->type == FileStatus::Type::directory;
}

void move_into(const fs::path& staged, const fs::path& target) {
    for (const auto& child : list_directory(staged)) {
        const fs::path destination = target / child.filename();
        if (is_real_folder(destination) && is_real_folder(child)) {
            move_into(child, destination);
        } else {
            rename_path(child, destination);
        }
    }
}

void apply_removals(const fs::path& prefix, const Strings& removals) {
    for (const auto& path : removals) {
        if (std::remove((prefix / path).c_str()) != 0 && errno != ENOENT && errno != ENOTEMPTY && errno != ENOTDIR) {
            throw os_error("cannot remove {}", (prefix / path).string());
        }
    }
}

} // namespace

Transaction::Transaction(fs::path prefix) : prefix_(std::move(prefix)) {
    make_directories(staging_folder());
}

Transaction::~Transaction() {
    if (access(record_path(prefix_, "update/state").c_str(), F_OK) != 0) {
        std::error_code ignored;
        fs::remove_all(record_path(prefix_, "update"), ignored);
    }
}

void Transaction::commit(const PrefixState& next, const Strings& removals, size_t new_paths) {
    File::open(record_path(prefix_, "update/reserve"), O_WRONLY | O_CREAT)
        .reserve(least_reserve + (reserve_per_path * new_paths));
    save_record(record_path(prefix_, "update/removals"), removals);
    next.save(record_path(prefix_, "update/state"));
    recover(prefix_);
}

bool Transaction::is_unfinished(const fs::path& prefix) {
    return status_of(record_path(prefix, "update")).has_value();
}

void Transaction::recover(const fs::path& prefix) {
    const fs::path update = record_path(prefix, "update");
    if (status_of(update / "state")) {
        remove_tree(record_path(prefix, "stamp"));
        remove_tree(update / "reserve");
        // The list goes before any new file arrives, since one may take the path of a removed folder.
        apply_removals(prefix, load_record<Strings>(update / "removals").value_or(Strings()));
        remove_tree(update / "removals");
        move_into(update / "files", prefix);
        rename_path(update / "state", record_path(prefix, "state"));
    }
    remove_tree(update);
}

} // namespace rigup
