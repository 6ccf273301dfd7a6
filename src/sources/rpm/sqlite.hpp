#pragma once

#include "base/file.hpp"
#include "base/text.hpp"

struct sqlite3;

namespace rigup::rpm {

class SqliteFile : Immovable {
public:
    /// `frozen` touches no file, and does not see what waits in a write-ahead log.
    enum class Access : uint8_t { frozen, writable };

    SqliteFile(const fs::path& path, Access access);
    ~SqliteFile();

    /// Runs one statement, whose parameters are blobs, and returns its rows.
    std::vector<Strings> query(const std::string& statement, const Strings& parameters = {});

private:
    Error failure() const;

    sqlite3* connection_ = nullptr;
};

} // namespace rigup::rpm
