#include "handoff/restoration.hpp"

#include "base/memory.hpp"
#include "base/path.hpp"
#include "handoff/ninja_files.hpp"

#include <array>
#include <ranges>

namespace rigup {
namespace {

/// Such a file has paths only for messages and debuggers, while a program would look for its libraries there.
bool is_object_code(std::string_view bytes) {
    const bool is_relocatable_elf = bytes.starts_with("\177ELF") && bytes.size() > 16 && bytes[16] == 1;
    return is_relocatable_elf || bytes.starts_with("!<arch>\n") || bytes.starts_with("BC\xc0\xde");
}

/// Whether a moved path in a text file ends up in what is compiled from it, as one in config.h does.
bool changes_programs(const fs::path& name, std::string_view text, const PathMoves& moves) {
    constexpr std::array source_endings{".c", ".cc",  ".cpp", ".cu",  ".cuh", ".cxx",
                                        ".h", ".hip", ".hpp", ".hxx", ".inc"};
    // Unlike ninja, make does not compare commands.
    if (name.filename() == "flags.make") {
        return moves.is_defined_in(text);
    }
    return std::ranges::contains(source_endings, name.extension().native()) &&
           std::ranges::any_of(lines_of(text), [&](const std::string& line) {
               return !line.starts_with("#include") && !line.starts_with("#line") && moves.is_named_in(line);
           });
}

class Restoration {
public:
    Restoration(StateReader& state, const PathMoves& moves, int64_t changed_time)
        : state_(state), moves_(moves), changed_time_(changed_time) {}

    void write(const fs::path& path, const FileRecord& record) {
        if (record.kind == EntryKind::directory) {
            make_directories(path);
            fs::permissions(path, static_cast<fs::perms>((record.mode & 0777U) | 0700U));
        } else if (record.kind == EntryKind::symlink) {
            fs::remove(path);
            fs::create_symlink(moves_.applied_to(record.content), path);
        } else {
            write_regular(path, record);
        }
    }

private:
    void write_regular(const fs::path& path, const FileRecord& record) {
        StagedFile staged(path);
        state_.read_content(record, [&](std::string_view bytes) { staged.file().write(bytes); });
        int64_t mtime_ns = record.mtime_ns;
        if (!moves_.empty() && record.size > 0) {
            const Pages pages(staged.file(), 0, record.size);
            const std::string_view bytes = pages.view().substr(0, record.size);
            if (!is_object_code(bytes) &&
                (path.filename().native().starts_with(".ninja_") || moves_.is_named_in(bytes))) {
                const std::optional<std::string> moved = move(path, bytes);
                if (!moved) {
                    fs::remove(path);
                    return;
                }
                mtime_ns = changes_programs(path, bytes, moves_) ? changed_time_ : mtime_ns;
                StagedFile rewritten(path);
                rewritten.file().write(*moved);
                return commit(rewritten, path, record.mode, mtime_ns);
            }
        }
        commit(staged, path, record.mode, mtime_ns);
    }

    /// Nothing for a file that has to be made again.
    std::optional<std::string> move(const fs::path& path, std::string_view bytes) const {
        if (path.filename() == ".ninja_log") {
            return move_ninja_log(bytes, state_.manifest().ninja_commands, moves_);
        }
        if (path.filename() == ".ninja_deps") {
            return move_ninja_deps(bytes, moves_);
        }
        return bytes.contains('\0') ? std::nullopt : std::optional(moves_.applied_to(bytes));
    }

    static void commit(StagedFile& staged, const fs::path& path, uint32_t mode, int64_t mtime_ns) {
        staged.file().set_mode(mode & 0777U);
        set_mtime_ns(staged.file().name(), mtime_ns);
        staged.commit_as(path);
    }

    StateReader& state_;
    const PathMoves& moves_;
    int64_t changed_time_;
};

} // namespace

void restore_saved_files(StateReader& state, const fs::path& workdir, const Snapshot& present, const PathMoves& moves,
                         int64_t changed_time) {
    const Snapshot& saved = state.manifest().saved;
    Restoration restoration(state, moves, changed_time);
    std::vector<fs::path> created;
    try {
        for (const auto& [name, record] : saved) {
            const fs::path path = workdir / name;
            const auto existing = present.find(name);
            if (existing == present.end()) {
                if (status_of(path)) {
                    throw Error("{} is in the way", path.native());
                }
                make_directories(path.parent_path());
                restoration.write(created.emplace_back(path), record);
            } else if (record.kind == EntryKind::directory) {
                continue;
            } else if (!moves.empty() && existing->second.mtime_ns == record.mtime_ns) {
                // The build's own file, in a checkout that was moved or has a new prefix.
                restoration.write(path, record);
            } else if (record.kind == EntryKind::file) {
                state.read_content(record, [](std::string_view) {});
                set_mtime_ns(path, record.mtime_ns);
            }
        }
    } catch (const std::exception&) {
        for (const auto& path : created | std::views::reverse) {
            std::error_code ignored;
            fs::remove(path, ignored);
        }
        throw;
    }
    for (const auto& [name, record] : saved) {
        if (record.kind == EntryKind::directory && !present.contains(name)) {
            set_mtime_ns(workdir / name, record.mtime_ns);
        }
    }
}

} // namespace rigup
