#pragma once

#include "base/file.hpp"

namespace rigup {

/// Says which entries of a folder are in use. Any number of holders may pin an entry, or one may own it, as it must
/// to remove it. Each object is a holder of its own, and lets go of everything when it or its process ends.
class Pins {
public:
    explicit Pins(const fs::path& folder);

    /// Pin before looking at the entry: an owner may have removed it while this waited.
    void pin(std::string_view name) const;
    void own(std::string_view name) const;
    bool try_own(std::string_view name) const;
    void release(std::string_view name) const;

private:
    bool change(std::string_view name, short type, bool wait) const;

    File file_;
};

/// Records a use for pruning, in the access time. That only orders removals, so a failure is ignored.
void note_use(const fs::path& path);
/// In nanoseconds; 0 when there is no such file.
int64_t last_use_of(const fs::path& path);

} // namespace rigup
