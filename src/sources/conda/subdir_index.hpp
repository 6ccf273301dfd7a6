#pragma once

#include "net/documents.hpp"
#include "sources/conda/record.hpp"

namespace rigup::conda {

/// One platform's folder of a channel, from which records are read a name at a time. Safe from any thread.
class SubdirIndex : Immovable {
public:
    virtual ~SubdirIndex() = default;
    /// Each record's location has only its file name.
    virtual Records read(const std::string& name) const = 0;
    virtual Strings names() const = 0;
    /// Where the index says that its packages are (CEP 15); usually empty.
    virtual std::string base_url() const = 0;
};

/// repodata_shards.msgpack.zst (CEP 16).
std::unique_ptr<SubdirIndex> open_sharded_index(Documents& documents, const Location& folder, const Document& index);

/// repodata.json, compressed or not.
std::unique_ptr<SubdirIndex> open_flat_index(Documents& documents, const Location& folder, const Document& index);

} // namespace rigup::conda
