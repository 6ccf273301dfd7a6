#include "base/digest.hpp"
#include "base/path.hpp"
#include "net/settings.hpp"
#include "sources/deb/control.hpp"
#include "system/dpkg_database.hpp"
#include "system/installer.hpp"

#include <ranges>
#include <set>

namespace rigup {
namespace {

using DebSet = std::set<const DebPackage*>;

/// Most packages are only files: those are written at once, and entered as unpacked. dpkg itself unpacks the ones
/// that have a preinst or take another's place, and then configures all.
class DpkgInstaller final : public Installer {
public:
    explicit DpkgInstaller(const Installables& installables)
        : installables_(installables), database_(installables.base),
          packages_(installables.packages.begin(), installables.packages.end()) {
        for (const auto& package : packages_) {
            by_name_[package.name()] = &package;
        }
    }

    void lay_out(RootTree& root) override {
        if (is_bootstrap()) {
            merge_usr(root);
        }
        std::set<std::string> edited;
        for (const auto& old : database_.installed()) {
            if (installables_.is_replaced(old.name)) {
                withdraw(old, root, edited);
            }
        }
        for (const auto& package : packages_) {
            const auto is_removed = [&](const std::string& name) {
                return installables_.is_replaced(name) && !by_name_.contains(name);
            };
            if (!read_metadata(*package.stored, "preinst").empty() ||
                std::ranges::any_of(names_in(package, "Replaces"), is_removed)) {
                for_dpkg_.insert(&package);
            }
            for (const auto& entry : package.stored->package.entries) {
                const std::string path =
                    entry.anchor == Anchor::root ? database_.destination_of(entry, package.name()) : "";
                if (path.empty() || edited.contains(path)) {
                    continue;
                }
                const bool was_vacated = !vacated_.empty() && vacated_.contains(root.index().place_of(path));
                if (const auto displaced = root.add(entry, path, *package.stored); displaced || was_vacated) {
                    taken_over_.insert(root.index().place_of(path));
                    for_dpkg_.insert({&package, displaced && *displaced != nullptr
                                                    ? by_name_.at((*displaced)->artifact->name)
                                                    : &package});
                }
            }
        }
        remove_emptied_folders(root);
    }

    const char* program() const override { return "/usr/bin/dpkg"; }

    bool record(RootTree& root) override {
        for (const auto& old : database_.installed()) {
            for (const auto& path : installables_.is_replaced(old.name) ? database_.records_of(old) : Strings()) {
                root.remove(path);
            }
            if (!installables_.is_replaced(old.name) && !taken_over_.empty()) {
                Strings files = database_.files_of(old);
                if (std::erase_if(files, [&](const auto& file) {
                        return taken_over_.contains(root.index().place_of(file));
                    }) > 0) {
                    root.put({.path = DpkgDatabase::list_path(old)}, join(files, "\n") + "\n");
                }
            }
        }
        for (auto& [path, text, mode] : database_.with(in_order([](const DebPackage*) { return true; }), "installed",
                                                       std::bind_front(&Installables::is_replaced, &installables_))) {
            root.put({.path = path, .mode = mode}, std::move(text));
        }
        return true;
    }

    void install(const RootTree& planned, bool /*runs_scripts*/, Workshop& workshop) override {
        workshop_ = &workshop;
        // dpkg and its scripts run on the essential packages, so an empty root gets all of those first.
        const DebSet core = is_bootstrap() ? with_needs(essential_names()) : DebSet();
        workshop.write(planned, [&](const Node& node) {
            const DebPackage* owner = node.package != nullptr ? by_name_.at(node.package->artifact->name) : nullptr;
            return owner == nullptr ? node.kind != EntryKind::whiteout
                                    : !for_dpkg_.contains(owner) || core.contains(owner);
        });
        const auto written = in_order([&](const DebPackage* package) { return !for_dpkg_.contains(package); });
        for (const auto& [path, text, mode] :
             database_.with(written, "unpacked", [](std::string_view) { return false; })) {
            workshop.write_file(path, text, mode);
        }
        if (planned.find("usr/sbin/policy-rc.d") == nullptr) {
            workshop.write_file("usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n", 0755);
        }
        fire_triggers(written);

        finish(core);
        for (const auto& package : packages_) {
            if (for_dpkg_.contains(&package) && !unpacked_.contains(&package)) {
                finish(with_needs(names_in(package, "Pre-Depends")));
                queued_.insert(&package);
            }
        }
        unpack_queued();
        dpkg({"--configure", "--pending"});
    }

    void add_settings(RootTree& root) const override {
        const std::string line = value_of(installables_.toolchain.choices, apt_source_choice);
        const auto [address, rest] = cut(line, " ");
        // The default address, never this machine's mirror, so that the image is the same everywhere.
        const Strings defaults = default_addresses()[std::string(address)];
        if (!defaults.empty() || address.starts_with("http")) {
            root.put({.path = "etc/apt/sources.list"},
                     fmt::format("deb {} {}\n", defaults.empty() ? address : defaults.front(), rest));
        }
    }

private:
    bool is_bootstrap() const { return database_.installed().empty() && by_name_.contains("dpkg"); }

    std::vector<const DebPackage*> in_order(const std::function<bool(const DebPackage*)>& is_wanted) const {
        std::vector<const DebPackage*> chosen;
        for (const auto& package : packages_) {
            if (is_wanted(&package)) {
                chosen.push_back(&package);
            }
        }
        return chosen;
    }

    void merge_usr(RootTree& root) const {
        for (const std::string folder : {"bin", "sbin", "lib", "lib64"}) {
            if (root.find(folder) == nullptr &&
                (folder != "lib64" || installables_.toolchain.platform.processor == "x86_64")) {
                root.put({.path = "usr/" + folder, .kind = EntryKind::directory, .mode = 0755});
                root.add_link(folder, "usr/" + folder);
            }
        }
    }

    /// Removes an old version's files. Its configuration stays, and where it was edited it also wins.
    void withdraw(const DpkgDatabase::Installed& old, RootTree& root, std::set<std::string>& edited) {
        if (by_name_.contains(old.name)) {
            for_dpkg_.insert(by_name_.at(old.name));
        }
        for (const auto& file : database_.files_of(old)) {
            if (old.conffiles.contains(file)) {
                if (md5_of(installables_.base.read(file)) != old.conffiles.at(file)) {
                    edited.insert(file);
                }
            } else if (const std::string path = database_.destination_of({.path = file.substr(1)}, old.name);
                       !path.empty()) {
                root.remove_file(path);
                if (root.find(path) == nullptr) {
                    vacated_.insert(root.index().place_of(path));
                } else if (root.find(path)->kind == EntryKind::directory) {
                    old_folders_.insert(root.index().place_of(path));
                }
            }
        }
    }

    /// The old versions' folders, unless they hold something or a package still lists them.
    void remove_emptied_folders(RootTree& root) {
        if (old_folders_.empty()) {
            return;
        }
        for (const auto& package : database_.installed()) {
            for (const auto& file : installables_.is_replaced(package.name) ? Strings() : database_.files_of(package)) {
                old_folders_.erase(root.index().resolve(file));
            }
        }
        for (const auto& package : packages_) {
            for (const auto& entry : package.stored->package.entries) {
                if (entry.kind == EntryKind::directory) {
                    old_folders_.erase(root.index().resolve(entry.path));
                }
            }
        }
        for (const auto& folder : old_folders_ | std::views::reverse) {
            if (root.index().children_of(folder).empty()) {
                root.remove(folder);
            }
        }
    }

    Strings essential_names() const {
        // Debian counts awk as essential, and gives it no package of its own.
        Strings names{"mawk"};
        for (const auto& package : packages_) {
            if (Stanza(package.control)["Essential"] == "yes") {
                names.push_back(package.name());
            }
        }
        return names;
    }

    static Strings names_in(const DebPackage& package, std::string_view field) {
        Strings names;
        for (const auto& dependency : deb::parse_relations(Stanza(package.control)[field])) {
            for (const auto& relation : dependency.any_of) {
                names.push_back(relation.name);
            }
        }
        return names;
    }

    DebSet with_needs(Strings names) const {
        DebSet packages;
        while (!names.empty()) {
            const auto found = by_name_.find(names.back());
            names.pop_back();
            if (found != by_name_.end() && !configured_.contains(found->second) &&
                packages.insert(found->second).second) {
                names.append_range(found->second->stored->artifact->depends);
            }
        }
        return packages;
    }

    /// Tells the base's packages of the files that dpkg did not see arrive.
    void fire_triggers(const std::vector<const DebPackage*>& written) {
        Strings command{"sh", "-ec", R"(for path; do dpkg-trigger --no-await "$path"; done)", "rigup"};
        const size_t fixed_words = command.size();
        for (const auto& path : database_.watched_paths()) {
            const std::string inside = std::string(trim(path, "/")) + "/";
            const auto is_watched = [&](const Entry& entry) {
                return entry.anchor == Anchor::root && (entry.path + "/").starts_with(inside);
            };
            if (std::ranges::any_of(written, [&](const DebPackage* package) {
                    return std::ranges::any_of(package->stored->package.entries, is_watched);
                })) {
                command.push_back(path);
            }
        }
        if (const Outcome outcome = command.size() > fixed_words ? workshop_->run(command) : Outcome();
            outcome.status != 0) {
            throw script_failure("", outcome);
        }
    }

    void dpkg(const Strings& arguments) {
        Strings command{program(), "--abort-after=1", "--force-confdef", "--force-confold", "--force-bad-path"};
        command.append_range(arguments);
        if (const Outcome outcome = workshop_->run(command); outcome.status != 0) {
            const Strings words = split(cut(cut(outcome.output, "dpkg: error processing ").second, "\n").first, " ");
            const std::string name = words.size() < 2        ? ""
                                     : words[0] == "archive" ? fs::path(words[1]).stem().string()
                                                             : words[1];
            throw script_failure(name, outcome);
        }
    }

    void unpack_queued() {
        auto packages = in_order(
            [&](const DebPackage* package) { return queued_.contains(package) && !unpacked_.contains(package); });
        // Its script makes the users that others' scripts name.
        std::ranges::stable_partition(packages,
                                      [](const DebPackage* package) { return package->name() == "base-passwd"; });
        Strings arguments{"--unpack", "--force-depends", "--force-breaks", "--force-downgrade", "--no-triggers"};
        for (const DebPackage* package : packages) {
            write_plain_deb(*package->stored, workshop_->inbox() / (package->name() + ".deb"));
            arguments.push_back(join_path(Workshop::inbox_path, package->name() + ".deb"));
            unpacked_.insert(package);
        }
        if (!packages.empty()) {
            dpkg(arguments);
        }
    }

    /// Unpacks and configures packages that others need before they can be unpacked.
    void finish(const DebSet& packages) {
        if (packages.empty()) {
            return;
        }
        std::ranges::set_intersection(packages, for_dpkg_, std::inserter(queued_, queued_.end()));
        unpack_queued();
        Strings arguments{"--configure", "--force-depends", "--force-breaks", "--no-triggers"};
        for (const DebPackage* package : in_order([&](const DebPackage* other) { return packages.contains(other); })) {
            arguments.push_back(package->key);
            configured_.insert(package);
        }
        dpkg(arguments);
    }

    const Installables& installables_;
    DpkgDatabase database_;
    std::vector<DebPackage> packages_;
    std::map<std::string, const DebPackage*> by_name_;
    /// The places of the old versions' files.
    std::set<std::string> vacated_;
    std::set<std::string> old_folders_;
    /// The places of files that were another package's.
    std::set<std::string> taken_over_;
    DebSet for_dpkg_;
    Workshop* workshop_ = nullptr;
    DebSet queued_;
    DebSet unpacked_;
    DebSet configured_;
};

} // namespace

std::unique_ptr<Installer> dpkg_installer(const Installables& installables) {
    return std::make_unique<DpkgInstaller>(installables);
}

} // namespace rigup
