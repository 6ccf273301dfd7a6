#include "system/installer.hpp"

namespace rigup {

bool Installables::is_replaced(std::string_view name) const {
    return toolchain.find(packages.front().artifact->kind, name) != nullptr ||
           std::ranges::contains(split(value_of(toolchain.choices, removed_packages_choice), " "), name);
}

std::unique_ptr<Installer> installer_for(const Installables& installables) {
    return (installables.packages.front().artifact->kind == Artifact::Kind::deb ? dpkg_installer
                                                                                : rpm_installer)(installables);
}

} // namespace rigup
