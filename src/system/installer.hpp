#pragma once

#include "system/workshop.hpp"

namespace rigup {

/// What putting packages into a root takes, for one package manager.
class Installer : Immovable {
public:
    virtual ~Installer() = default;

    /// Adds the payloads to the base, and removes the files of the packages that they replace.
    virtual void lay_out(RootTree& root) = 0;
    /// The package manager, which the root may or may not have.
    virtual const char* program() const = 0;
    /// Enters the packages in the root's database with no program run. False where only its own program can.
    virtual bool record(RootTree& root) = 0;
    /// Has the root's own package manager finish what `lay_out` planned.
    virtual void install(const RootTree& planned, bool runs_scripts, Workshop& workshop) = 0;
    /// What apt or dnf must know to go on from the root.
    virtual void add_settings(RootTree& root) const = 0;
};

/// What all of an installer's steps work from. It must outlive the installer.
struct Installables {
    const Toolchain& toolchain;
    /// In installation order; never empty.
    std::span<const StoredPackage> packages;
    SystemFiles base;

    /// Of the base's packages that are upgraded or removed.
    bool is_replaced(std::string_view name) const;
};

std::unique_ptr<Installer> dpkg_installer(const Installables& installables);
std::unique_ptr<Installer> rpm_installer(const Installables& installables);
/// The one for the packages' kind.
std::unique_ptr<Installer> installer_for(const Installables& installables);

} // namespace rigup
