#pragma once

#include "handoff/snapshot.hpp"

// A state file is: one line that names the format; zstd frames; the SHA-256 of all that, in hexadecimal.
// The frames hold the manifest's size as 8 bytes, the manifest in MessagePack, and each saved file's bytes in order.

namespace rigup {

struct StateManifest {
    /// From each thing that must be the same to resume, such as `commit`, to its value.
    StringMap key;
    /// Where the checkout and the prefix were.
    StringMap places;
    /// Outermost `resume` folders, and what they held, relative to the workdir.
    Strings folders;
    Snapshot saved;
    /// The rest of the checkout, relative to its root. Only these records are kept, and no bytes.
    Snapshot sources;
    /// ninja's logs have only hashes of these.
    Strings ninja_commands;

    auto fields(this auto& self) {
        return std::tie(self.key, self.places, self.folders, self.saved, self.sources, self.ninja_commands);
    }
};

/// Replaces `file` in one step.
void write_state_file(const fs::path& file, const StateManifest& manifest, const fs::path& workdir);

class StateReader : Immovable {
public:
    /// Fails unless the whole file is intact, and each saved entry lies in a real folder within `folders`.
    explicit StateReader(const fs::path& file);
    ~StateReader();

    const StateManifest& manifest() const { return manifest_; }
    /// To be called for each saved file, in order.
    void read_content(const FileRecord& record, const Sink& sink);

private:
    struct Frames;

    File file_;
    std::unique_ptr<Frames> frames_;
    StateManifest manifest_;
};

} // namespace rigup
