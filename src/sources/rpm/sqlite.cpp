#include "sources/rpm/sqlite.hpp"

#include "base/error.hpp"
#include "base/url.hpp"

#include <sqlite3.h>

namespace rigup::rpm {

SqliteFile::SqliteFile(const fs::path& path, Access access) {
    const bool is_frozen = access == Access::frozen;
    const std::string uri = "file:" + percent_encode(fs::absolute(path).string()) + (is_frozen ? "?immutable=1" : "");
    const int flags = SQLITE_OPEN_URI | (is_frozen ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE);
    if (const int result = sqlite3_open_v2(uri.c_str(), &connection_, flags, nullptr); result != SQLITE_OK) {
        sqlite3_close(connection_);
        throw Error("{}", sqlite3_errstr(result));
    }
    // rpm has neither, and they would run what the file says.
    sqlite3_db_config(connection_, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    sqlite3_db_config(connection_, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
}

SqliteFile::~SqliteFile() {
    sqlite3_close(connection_);
}

Error SqliteFile::failure() const {
    return Error("{}", sqlite3_errmsg(connection_));
}

std::vector<Strings> SqliteFile::query(const std::string& statement, const Strings& parameters) {
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v2(connection_, statement.c_str(), -1, &prepared, nullptr) != SQLITE_OK) {
        throw failure();
    }
    const Handle<sqlite3_stmt, sqlite3_finalize> owner(prepared);
    for (int place = 0; const auto& parameter : parameters) {
        sqlite3_bind_blob64(prepared, ++place, parameter.data(), parameter.size(), nullptr);
    }
    std::vector<Strings> rows;
    for (int result = sqlite3_step(prepared); result != SQLITE_DONE; result = sqlite3_step(prepared)) {
        if (result != SQLITE_ROW) {
            throw failure();
        }
        Strings& row = rows.emplace_back();
        for (int column = 0; column < sqlite3_column_count(prepared); ++column) {
            const auto* bytes = static_cast<const char*>(sqlite3_column_blob(prepared, column));
            row.emplace_back(bytes, bytes + sqlite3_column_bytes(prepared, column));
        }
    }
    return rows;
}

} // namespace rigup::rpm
