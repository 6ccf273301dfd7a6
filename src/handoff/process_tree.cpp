#include "handoff/process_tree.hpp"

#include "base/error.hpp"
#include "base/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

namespace rigup {
namespace {

/// Empty for a process that has just ended, or is another user's.
std::string process_file(const fs::path& path) {
    try {
        return read_file(path);
    } catch (const Error&) {
        return "";
    }
}

struct ProcessStatus {
    pid_t parent = 0;
    uint64_t started = 0;
};

std::map<pid_t, ProcessStatus> living_processes() {
    std::map<pid_t, ProcessStatus> processes;
    for (const auto& folder : list_directory("/proc")) {
        const auto id = parse_count(folder.filename().native());
        const std::string text = id ? process_file(folder / "stat") : "";
        // The name, in brackets, may hold anything. See proc_pid_stat(5) for the fields after it.
        const Strings fields = split(text.substr(text.rfind(')') + 1), " ");
        if (id && fields.size() > 19 && fields[0] != "Z") {
            processes[static_cast<pid_t>(*id)] = {static_cast<pid_t>(parse_count(fields[1]).value_or(0)),
                                                  parse_count(fields[19]).value_or(0)};
        }
    }
    return processes;
}

bool has_variable(pid_t process, const std::string& assignment) {
    return ('\0' + process_file(fmt::format("/proc/{}/environ", process))).contains('\0' + assignment + '\0');
}

} // namespace

std::vector<pid_t> ProcessTree::members() {
    auto processes = living_processes();
    const ProcessStatus own = processes[getpid()];
    std::multimap<pid_t, pid_t> children;
    std::vector<pid_t> pending;
    for (const auto& [id, status] : processes) {
        children.emplace(status.parent, id);
        const bool is_younger = status.started >= own.started && id != getpid();
        if (known_.contains({status.started, id}) ||
            (mark_.empty() ? status.parent == getpid() : is_younger && has_variable(id, mark_))) {
            pending.push_back(id);
        }
    }
    known_.clear();
    while (!pending.empty()) {
        const pid_t id = pending.back();
        pending.pop_back();
        if (known_.emplace(processes[id].started, id).second) {
            for (auto [child, end] = children.equal_range(id); child != end; ++child) {
                pending.push_back(child->second);
            }
        }
    }
    std::vector<pid_t> ids;
    ids.reserve(known_.size());
    for (const auto& [started, id] : known_) {
        ids.push_back(id);
    }
    return ids;
}

std::vector<pid_t> ProcessTree::freeze() {
    std::set<pid_t> frozen;
    for (;;) {
        std::vector<pid_t> ids = members();
        const size_t count = frozen.size();
        for (const pid_t id : ids) {
            if (!frozen.contains(id) && kill(id, SIGSTOP) == 0) {
                frozen.insert(id);
            }
        }
        if (frozen.size() == count) {
            return ids;
        }
    }
}

std::set<FileIdentity> files_being_written(pid_t process) {
    std::set<FileIdentity> files;
    const fs::path folder = fmt::format("/proc/{}", process);
    std::error_code gone;
    for (fs::directory_iterator entry(folder / "fd", gone); entry != fs::directory_iterator(); entry.increment(gone)) {
        const std::string info = process_file(folder / "fdinfo" / entry->path().filename());
        const auto flags = std::strtol(std::string(cut(info, "flags:").second).c_str(), nullptr, 8);
        if (struct stat file{};
            (flags & O_ACCMODE) != O_RDONLY && (flags & O_APPEND) == 0 && stat(entry->path().c_str(), &file) == 0) {
            files.emplace(file.st_dev, file.st_ino);
        }
    }
    return files;
}

} // namespace rigup
