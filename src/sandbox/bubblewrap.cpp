#include "base/path.hpp"
#include "sandbox/engines.hpp"
#include "sandbox/supervisor.hpp"

#include <set>

namespace rigup {
namespace {

/// The options for a sandbox's namespaces and files.
///
/// Mount points can't be made in the read-only root. So the root is a fresh tmpfs, as is each folder on the way to a
/// mount point, and the base's other files are bound into those one by one.
class RootBuilder {
public:
    RootBuilder(const RootIndex& index, fs::path root) : index_(index), root_(std::move(root)) {}

    Strings build(const Confined& confined) && {
        std::vector<Mount> mounts = confined.mounts;
        for (const char* file : {"/etc/resolv.conf", "/etc/hosts"}) {
            if (fs::exists(file)) {
                mounts.push_back({file, file, true});
            }
        }
        for (auto& mount : mounts) {
            mount.target = index_.resolve(mount.target);
            open_folder(parent_of(mount.target));
            covered_.insert(mount.target);
        }
        open_folder("tmp");
        open_folder(index_.resolve(value_of(confined.command.variables, "HOME")));
        open_folder(index_.resolve(confined.command.directory.native()));
        for (const auto& folder : opened_) {
            fill(folder);
        }
        add({"--proc", "/proc", "--dev", "/dev", "--ro-bind-try", "/sys", "/sys"});
        for (const auto& device : confined.devices) {
            add({"--dev-bind", device, device});
        }
        std::ranges::stable_sort(mounts, {}, &Mount::target);
        for (const auto& mount : mounts) {
            add({mount.is_read_only ? "--ro-bind" : "--bind", mount.source, "/" + mount.target});
        }
        return std::move(options_);
    }

private:
    void add(std::initializer_list<std::string> words) { options_.append_range(words); }

    void open_folder(std::string_view folder) {
        while (opened_.emplace(folder).second) {
            folder = parent_of(folder);
        }
    }

    void fill(const std::string& folder) {
        add({"--dir", "/" + folder});
        for (const auto& path : index_.children_of(folder)) {
            const Entry& entry = index_.items.at(path).entry;
            if (entry.kind == EntryKind::symlink) {
                add({"--symlink", entry.link_target, "/" + path});
            } else if (!opened_.contains(path) && !covered_.contains(path)) {
                add({"--ro-bind", root_ / path, "/" + path});
            }
        }
    }

    const RootIndex& index_;
    fs::path root_;
    std::set<std::string> opened_;
    std::set<std::string> covered_{"proc", "dev", "sys"};
    Strings options_;
};

/// The caller is root inside, as in a container, and still owns what the command writes.
Strings identity_options() {
    return is_root() ? Strings() : Strings{"--unshare-user", "--uid", "0", "--gid", "0"};
}

class Bubblewrap final : public Sandbox {
public:
    Bubblewrap(fs::path program, BaseImage& base) : program_(std::move(program)), base_(base) {}

    Outcome run(const Confined& confined) override {
        const File options = options_file(confined, {"--die-with-parent"});
        return run_command(command_for(confined, options));
    }

    int hand_off(const Confined& confined) override {
        Pipe info;
        info.writer.keep_across_exec();
        const File options = options_file(confined, {"--info-fd", std::to_string(info.writer.descriptor())});
        return supervise_bubblewrap(command_for(confined, options), info);
    }

private:
    /// Variables may be secret, and every user can read a command line.
    File options_file(const Confined& confined, Strings options) {
        options.append_range(identity_options());
        options.append_range(RootBuilder(base_.index(), base_.root()).build(confined));
        for (const auto& [name, value] : confined.command.variables) {
            options.insert(options.end(), {"--setenv", name, value});
        }
        options.insert(options.end(), {"--chdir", confined.command.directory});
        File file = nameless_file(join(options, std::string_view("\0", 1)) + '\0');
        file.keep_across_exec();
        return file;
    }

    Command command_for(const Confined& confined, const File& options) {
        Command command{{program_, "--args", std::to_string(options.descriptor()), "--"}};
        if (base_.index().find("bin/sh") != nullptr) {
            // A shell gives a missing command the usual status and message.
            command.arguments.insert(command.arguments.end(), {"/bin/sh", "-c", R"(exec "$@")", "rigup"});
        }
        command.arguments.append_range(confined.command.arguments);
        return command;
    }

    fs::path program_;
    BaseImage& base_;
};

} // namespace

std::string bubblewrap_refusal(const fs::path& program) {
    Command probe{{program}};
    probe.arguments.append_range(identity_options());
    // In an empty root, it works if all that fails is the program. Binding the machine's would race with its mounts.
    probe.arguments.insert(probe.arguments.end(), {"--proc", "/proc", "/nothing"});
    const Outcome outcome = run_command(probe);
    return outcome.status == 0 || outcome.errors.contains("execvp /nothing")
               ? ""
               : fmt::format("it can't make a namespace: {}", trim(outcome.errors));
}

std::unique_ptr<Sandbox> open_bubblewrap(const fs::path& program, BaseImage& base) {
    if (const std::string refusal = bubblewrap_refusal(program); !refusal.empty()) {
        throw Error("{}", refusal);
    }
    return std::make_unique<Bubblewrap>(program, base);
}

} // namespace rigup
