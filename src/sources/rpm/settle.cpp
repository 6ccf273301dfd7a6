#include "base/error.hpp"
#include "sources/rpm/berkeley_db.hpp"
#include "sources/rpm/database.hpp"
#include "sources/rpm/header.hpp"
#include "sources/rpm/rpm.hpp"
#include "sources/rpm/sqlite.hpp"

#include <fcntl.h>

namespace rigup::rpm {
namespace {

/// Scripts made this root, and a symlink in it could lead anywhere on this machine.
bool is_inside_root(const fs::path& root, const fs::path& path, FileStatus::Type type) {
    if (path.has_parent_path() && !is_inside_root(root, path.parent_path(), FileStatus::Type::directory)) {
        return false;
    }
    const auto status = status_of(root / path);
    return status && status->type == type;
}

bool is_new_header(const Header& header, uint32_t started) {
    return header.number(Tag::install_time) >= started || header.number(Tag::transaction_id) >= started;
}

/// In place, so that the file keeps its mode and its owner.
void rewrite_database_file(const fs::path& path, std::string_view bytes) {
    File::open(path, O_WRONLY | O_TRUNC | O_NOFOLLOW).write(bytes);
}

void settle_sqlite(const fs::path& path, uint32_t started, uint32_t time) {
    const TemporaryDirectory temporary(path.parent_path());
    const fs::path compact = temporary.path() / sqlite_file_name;
    {
        SqliteFile database(path, SqliteFile::Access::writable);
        database.query("PRAGMA synchronous = OFF");
        database.query("BEGIN");
        for (auto& row : database.query("SELECT CAST(hnum AS INTEGER), blob FROM Packages")) {
            if (Header header(std::move(row[1])); is_new_header(header, started)) {
                header.replace_number(Tag::install_time, time);
                header.replace_number(Tag::transaction_id, time);
                database.query("UPDATE Packages SET blob = ? WHERE hnum = " + row[0], {header.bytes()});
                database.query("UPDATE Installtid SET key = ? WHERE hnum = " + row[0],
                               {std::string(reinterpret_cast<const char*>(&time), sizeof(time))});
            }
        }
        database.query("COMMIT");
        // A new file has no trace of the old values, no count of changes, and no need of a log to be read.
        database.query("VACUUM INTO CAST(? AS TEXT)", {fs::absolute(compact).string()});
    }
    rewrite_database_file(path, read_file(compact));
}

void settle_berkeley(const fs::path& folder, uint32_t started, uint32_t time) {
    std::map<std::string, BerkeleyFile> files;
    for (const auto& path : list_directory(folder)) {
        if (is_inside_root(folder, path.filename(), FileStatus::Type::file)) {
            if (std::string bytes = read_file(path); BerkeleyFile::recognises(bytes)) {
                files.emplace(path.filename(), BerkeleyFile(std::move(bytes)));
            }
        }
    }
    const auto packages = files.find(berkeley_file_name);
    const auto index = files.find("Installtid");
    if (packages == files.end()) {
        return;
    }
    // A header keeps its transaction's number unless the index of those numbers can follow.
    const auto numbers =
        index != files.end() ? index->second.renumber_keys(started, time) : std::map<uint32_t, uint32_t>();
    for (const auto& [key, value] : packages->second.values()) {
        if (key == 0) {
            continue;
        }
        if (Header header(packages->second.read(value)); is_new_header(header, started)) {
            header.replace_number(Tag::install_time, time);
            if (const auto changed = numbers.find(header.number(Tag::transaction_id)); changed != numbers.end()) {
                header.replace_number(Tag::transaction_id, changed->second);
            }
            packages->second.overwrite(value, header.bytes());
        }
    }
    for (auto& [name, file] : files) {
        file.clear_unused_space();
        if (file.bytes() != read_file(folder / name)) {
            rewrite_database_file(folder / name, file.bytes());
        }
    }
}

void remove_working_files(const fs::path& folder) {
    for (const auto& path : list_directory(folder)) {
        const std::string name = path.filename();
        if (name.starts_with("__db.") || name.ends_with(".lock") || name.ends_with("-wal") || name.ends_with("-shm")) {
            remove_tree(path);
        }
    }
}

} // namespace

void settle_database(const fs::path& root, int64_t started, int64_t time) {
    in_context("cannot make the rpm database reproducible", [&] {
        for (const fs::path folder : database_folders) {
            if (is_inside_root(root, folder / sqlite_file_name, FileStatus::Type::file)) {
                settle_sqlite(root / folder / sqlite_file_name, static_cast<uint32_t>(started),
                              static_cast<uint32_t>(time));
                remove_working_files(root / folder);
            } else if (is_inside_root(root, folder / berkeley_file_name, FileStatus::Type::file)) {
                settle_berkeley(root / folder, static_cast<uint32_t>(started), static_cast<uint32_t>(time));
                remove_working_files(root / folder);
            }
        }
    });
}

} // namespace rigup::rpm
