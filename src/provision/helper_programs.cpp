#include "provision/helper_programs.hpp"

#include "base/record_file.hpp"
#include "lock/lock_file.hpp"
#include "provision/install.hpp"
#include "sources/conda/resolve.hpp"
#include "toolkits/requests.hpp"

#include <gnu/libc-version.h>

namespace rigup {

const fs::path& HelperPrograms::prefix_with(const std::string& spec) {
    return prefixes_.get(spec, [&] {
        const fs::path folder = fetcher_.cache().tools() / sha256_of(spec).substr(0, 16);
        const fs::path lock_file = folder.string() + ".lock";
        auto text = load_record<std::string>(lock_file);
        if (!text) {
            const Recipe host{.platform = Platform::host(), .glibc = {gnu_get_libc_version()}};
            const conda::Request request{.platform = host.platform,
                                         .channels = {"conda-forge"},
                                         .specs = {{spec, {spec, "helper"}}},
                                         .virtual_packages = plan_requests(host).virtual_packages};
            const Toolchain toolchain{.platform = host.platform, .packages = conda::resolve(request, channels_)};
            text = format_lock({{toolchain}});
            make_directories(folder.parent_path());
            save_record(lock_file, *text);
        }
        Prefix prefix(folder, fetcher_.reporter());
        install(parse_lock(*text).toolchains.at(0), prefix, {.run_scripts = false, .venue = {.prefix = prefix.path()}},
                fetcher_);
        return prefix.path();
    });
}

} // namespace rigup
