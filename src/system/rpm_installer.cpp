#include "tree/render.hpp"
#include "base/path.hpp"
#include "sources/rpm/rpm.hpp"
#include "system/installer.hpp"

#include <fcntl.h>

#include <ctime>
#include <set>

namespace rigup {
namespace {

/// rpm runs scripts and triggers only for files that it writes itself, so it gets the whole archives. The layers
/// still come from the store, and are compressed meanwhile.
class RpmInstaller final : public Installer {
public:
    explicit RpmInstaller(const Installables& installables) : installables_(installables) {}

    void lay_out(RootTree& root) override {
        std::set<std::string> dropped;
        const auto installed = rpm::installed_packages(installables_.base);
        for (const bool is_replaced : {true, false}) {
            for (const auto& record : installed) {
                for (const auto& file : installables_.is_replaced(record.artifact.name) == is_replaced ? record.files : Strings()) {
                    // Packages may share a file.
                    is_replaced ? void(dropped.insert(file)) : void(dropped.erase(file));
                }
            }
        }
        for (const auto& file : dropped) {
            if (!file.starts_with("/etc/")) {
                root.remove_file(file);
            }
        }
        for (const auto& package : installables_.packages) {
            root.add(package);
        }
    }

    const char* program() const override { return "usr/bin/rpm"; }
    bool record(RootTree& /*root*/) override { return false; }

    void install(const RootTree& planned, bool runs_scripts, Workshop& workshop) override {
        // The lock's hashes stand for the signatures, which were checked when it was made.
        Strings command{"rpm", "--upgrade", "--oldpackage", "--nosignature", "--ignoresize"};
        if (!runs_scripts) {
            workshop.write(planned, [](const Node&) { return true; });
            command.insert(command.end(), {"--justdb", "--noscripts", "--notriggers"});
        }
        for (const auto& package : installables_.packages) {
            const std::string name = fmt::format("{}.rpm", package.artifact->sha256);
            const auto archive = std::ranges::find_if(package.package.entries, [](const Entry& entry) {
                return entry.anchor == Anchor::metadata && entry.path == rpm::archive_entry;
            });
            const Node node{.package = &package, .entry = &*archive};
            NodeReader reader;
            File::open(workshop.inbox() / name, O_WRONLY | O_CREAT).write(reader.read(node));
            command.push_back(join_path(Workshop::inbox_path, name));
        }
        const int64_t started = std::time(nullptr) - 1;
        // rpm only warns of a script that fails after its package's files are in place.
        if (const Outcome outcome = workshop.run(command); outcome.status != 0 || outcome.output.contains("scriptlet failed")) {
            const std::string_view before = cut(outcome.output, ") scriptlet failed").first;
            throw script_failure(before.size() < outcome.output.size() ? before.substr(before.rfind('(') + 1) : "", outcome);
        }
        rpm::settle_database(workshop.root(), started, generated_mtime);
    }

private:
    const Installables& installables_;
};

} // namespace

std::unique_ptr<Installer> rpm_installer(const Installables& installables) {
    return std::make_unique<RpmInstaller>(installables);
}

} // namespace rigup
