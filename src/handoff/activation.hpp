#pragma once

#include "base/file.hpp"
#include "base/machine.hpp"
#include "base/reporter.hpp"

namespace rigup {

struct EnvironmentChange {
    StringMap set;
    Strings unset;

    Variables applied_to(Variables variables) const;

    auto fields(this auto& self) { return std::tie(self.set, self.unset); }
};

/// PATH, the packages' declared variables, and the effect of their activation scripts (CEP 32).
EnvironmentChange activate(const fs::path& prefix, const Variables& caller, Reporter& reporter);

} // namespace rigup
