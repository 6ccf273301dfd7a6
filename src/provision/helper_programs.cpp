#include "provision/helper_programs.hpp"

#include "base/digest.hpp"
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
        if (!status_of(lock_file)) {
            const Recipe host{.platform = Platform::host(), .glibc = {gnu_get_libc_version()}};
            const conda::Request request{.platform = host.platform,
                                         .channels = {"conda-forge"},
                                         .specs = {{spec, {spec, "helper"}}},
                                         .virtual_packages = plan_requests(host).virtual_packages};
            const Toolchain toolchain{.platform = host.platform, .packages = conda::resolve(request, channels_)};
            const std::string text = format_lock({{toolchain}});
            parse_lock(text); // Refuses an index that gives no hashes.
            make_directories(folder.parent_path());
            write_file(lock_file, text);
        }
        Prefix prefix(folder, fetcher_.reporter());
        install(load_lock(lock_file).toolchains.at(0), prefix,
                {.run_scripts = false, .venue = {.prefix = prefix.path()}}, fetcher_);
        return prefix.path();
    });
}

} // namespace rigup
