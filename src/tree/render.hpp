#pragma once

#include "base/memory.hpp"
#include "tree/tree.hpp"

namespace rigup {

/// Reads nodes' stored content, keeping a package's pack open from one to the next.
class NodeReader {
public:
    /// Valid until the next call. Empty for a generated node.
    std::string_view read(const Node& node);

private:
    const StoredPackage* pack_owner_ = nullptr;
    File pack_;
    std::string buffer_;
    Pages big_;
};

/// Gives `sink` what a file holds in its place. `stored` is the content that its entry names, if it has one.
void render(const Node& node, std::string_view stored, const Placement& placement, const Sink& sink);

/// The same as one string, read from the store.
std::string rendered_text(const Node& node, const Placement& placement);

/// Changes whenever the node's result would, and is cheap to compute.
uint64_t fingerprint_of(const Node& node, const Placement& placement);

/// The first line of a script, or two where the kernel could not take it as one.
std::string shebang_for(const std::string& interpreter, std::string_view arguments);

inline bool is_relocated(const Node& node) {
    return node.entry != nullptr && node.entry->relocation != Relocation::none;
}

} // namespace rigup
