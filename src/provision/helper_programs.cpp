#include "provision/helper_programs.hpp"

#include "base/record_file.hpp"
#include "lock/lock_file.hpp"
#include "provision/install.hpp"
#include "sources/conda/resolve.hpp"
#include "toolkits/requests.hpp"

#include <gnu/libc-version.h>

namespace rigup {

Artifacts pinned_helper(std::string_view spec, const Platform& platform) {
    // conda-forge builds bubblewrap for this platform only. It links libcap and glibc 2.17, and nothing else.
    if (spec != "bubblewrap" || platform.name != "linux-x86_64") {
        return {};
    }
    const auto pin = [](const char* name, const char* version, const char* build, const char* sha256, uint64_t size) {
        return std::make_shared<const Artifact>(
            Artifact{.name = name,
                     .version = version,
                     .build = build,
                     .location = {"conda", fmt::format("conda-forge/linux-64/{}-{}-{}.conda", name, version, build)},
                     .sha256 = sha256,
                     .size = size});
    };
    return {pin("bubblewrap", "0.11.1", "h008f793_0",
                "63cba44b69dc6c5685d393b9a9354c775519f9dc5cbf3429e1c5a31350479133", 51188),
            pin("libcap", "2.77", "hd0affe5_1", "37c41b1024d0c75da76822e3c079aabaf121618a32fe05e53a897b35a88008fc",
                124432)};
}

fs::path HelperPrograms::install_in(const fs::path& folder, const Toolchain& toolchain) {
    Prefix prefix(folder, fetcher_.reporter());
    install(toolchain, prefix, {.run_scripts = false, .venue = {.prefix = prefix.path()}}, fetcher_);
    return prefix.path();
}

Toolchain HelperPrograms::resolve_once(const std::string& spec, const fs::path& lock_file) {
    auto text = load_record<std::string>(lock_file);
    if (!text) {
        const Recipe host{.platform = Platform::host(), .glibc = {gnu_get_libc_version()}};
        const conda::Request request{.platform = host.platform,
                                     .channels = {"conda-forge"},
                                     .specs = {{spec, {spec, "helper"}}},
                                     .virtual_packages = plan_requests(host).virtual_packages};
        text = format_lock({{{.platform = host.platform, .packages = conda::resolve(request, channels_)}}});
        make_directories(lock_file.parent_path());
        save_record(lock_file, *text);
    }
    return parse_lock(*text).toolchains.at(0);
}

const fs::path& HelperPrograms::prefix_with(const std::string& spec) {
    return prefixes_.get(spec, [&] {
        const fs::path folder = fetcher_.cache().tools() / sha256_of(spec).substr(0, 16);
        const fs::path lock_file = folder.string() + ".lock";
        const Artifacts pinned = pinned_helper(spec, Platform::host());
        if (!pinned.empty() && !status_of(lock_file)) {
            try {
                return install_in(folder, {.platform = Platform::host(), .packages = pinned});
            } catch (const HttpError& error) {
                // A mirror may carry other builds only.
                if (error.kind != HttpError::Kind::absent) {
                    throw;
                }
            }
        }
        return install_in(folder, resolve_once(spec, lock_file));
    });
}

} // namespace rigup
