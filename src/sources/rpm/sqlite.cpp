#include "sources/rpm/sqlite.hpp"

#include "base/shared_library.hpp"
#include "base/url.hpp"

#include <sqlite3.h>

namespace rigup::rpm {
namespace {

struct SqliteCalls {
    SqliteCalls() {
        const SharedLibrary library("libsqlite3.so.0");
        library.find(bind_blob64, "sqlite3_bind_blob64");
        library.find(close, "sqlite3_close");
        library.find(column_blob, "sqlite3_column_blob");
        library.find(column_bytes, "sqlite3_column_bytes");
        library.find(column_count, "sqlite3_column_count");
        library.find(db_config, "sqlite3_db_config");
        library.find(errmsg, "sqlite3_errmsg");
        library.find(errstr, "sqlite3_errstr");
        library.find(finalize, "sqlite3_finalize");
        library.find(open_v2, "sqlite3_open_v2");
        library.find(prepare_v2, "sqlite3_prepare_v2");
        library.find(step, "sqlite3_step");
    }

    decltype(&sqlite3_bind_blob64) bind_blob64 = nullptr;
    decltype(&sqlite3_close) close = nullptr;
    decltype(&sqlite3_column_blob) column_blob = nullptr;
    decltype(&sqlite3_column_bytes) column_bytes = nullptr;
    decltype(&sqlite3_column_count) column_count = nullptr;
    decltype(&sqlite3_db_config) db_config = nullptr;
    decltype(&sqlite3_errmsg) errmsg = nullptr;
    decltype(&sqlite3_errstr) errstr = nullptr;
    decltype(&sqlite3_finalize) finalize = nullptr;
    decltype(&sqlite3_open_v2) open_v2 = nullptr;
    decltype(&sqlite3_prepare_v2) prepare_v2 = nullptr;
    decltype(&sqlite3_step) step = nullptr;
};

const SqliteCalls& sqlite() {
    static const SqliteCalls calls;
    return calls;
}

} // namespace

SqliteFile::SqliteFile(const fs::path& path, Access access) {
    const bool is_frozen = access == Access::frozen;
    const std::string uri = "file:" + percent_encode(fs::absolute(path).string()) + (is_frozen ? "?immutable=1" : "");
    const int flags = SQLITE_OPEN_URI | (is_frozen ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE);
    if (const int result = sqlite().open_v2(uri.c_str(), &connection_, flags, nullptr); result != SQLITE_OK) {
        sqlite().close(connection_);
        throw Error("{}", sqlite().errstr(result));
    }
    // rpm has neither, and they would run what the file says.
    sqlite().db_config(connection_, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    sqlite().db_config(connection_, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has loaded the library
SqliteFile::~SqliteFile() {
    sqlite().close(connection_);
}

Error SqliteFile::failure() const {
    return Error("{}", sqlite().errmsg(connection_));
}

std::vector<Strings> SqliteFile::query(const std::string& statement, const Strings& parameters) {
    sqlite3_stmt* prepared = nullptr;
    if (sqlite().prepare_v2(connection_, statement.c_str(), -1, &prepared, nullptr) != SQLITE_OK) {
        throw failure();
    }
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(prepared, sqlite().finalize);
    for (int place = 0; const auto& parameter : parameters) {
        sqlite().bind_blob64(prepared, ++place, parameter.data(), parameter.size(), nullptr);
    }
    std::vector<Strings> rows;
    for (int result = sqlite().step(prepared); result != SQLITE_DONE; result = sqlite().step(prepared)) {
        if (result != SQLITE_ROW) {
            throw failure();
        }
        Strings& row = rows.emplace_back();
        for (int column = 0; column < sqlite().column_count(prepared); ++column) {
            const auto* bytes = static_cast<const char*>(sqlite().column_blob(prepared, column));
            row.emplace_back(bytes, bytes + sqlite().column_bytes(prepared, column));
        }
    }
    return rows;
}

} // namespace rigup::rpm
