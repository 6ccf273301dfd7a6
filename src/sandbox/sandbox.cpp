#include "sandbox/engines.hpp"

namespace rigup {
namespace {

/// Where NVIDIA's own images expect the driver.
constexpr const char* driver_folder = "/usr/local/nvidia";

void append_to_search_path(Variables& variables, const std::string& name, const std::string& folder) {
    std::string& value = variables[name];
    value += (value.empty() ? "" : ":") + folder;
}

void pass_nvidia_driver(Confined& confined) {
    const std::string multiarch = fmt::format("/usr/lib/{}-linux-gnu", Platform::host().processor);
    for (const fs::path folder :
         {multiarch.c_str(), "/usr/lib64", "/usr/lib", "/usr/local/nvidia/lib64", "/usr/lib/wsl/lib"}) {
        if (!fs::exists(folder / "libcuda.so.1")) {
            continue;
        }
        for (const auto& file : list_directory(folder)) {
            const std::string name = file.filename();
            if ((name.starts_with("libcuda.so.") || name.starts_with("libnvidia-")) && fs::is_regular_file(file)) {
                confined.mounts.push_back({fs::canonical(file), fmt::format("{}/lib64/{}", driver_folder, name), true});
            }
        }
        // The folder has only the driver, so it hides none of torch's libraries.
        append_to_search_path(confined.command.variables, "LD_LIBRARY_PATH", fmt::format("{}/lib64", driver_folder));
        break;
    }
    if (const auto tool = find_program("nvidia-smi", {{"PATH", "/usr/bin:/usr/local/nvidia/bin:/usr/lib/wsl/lib"}})) {
        confined.mounts.push_back({fs::canonical(*tool), fmt::format("{}/bin/nvidia-smi", driver_folder), true});
        append_to_search_path(confined.command.variables, "PATH", fmt::format("{}/bin", driver_folder));
    }
}

} // namespace

Mount Mount::parse(const std::string& text) {
    const auto [source, rest] = cut(text, ":");
    const auto [target, mode] = cut(rest, ":");
    if (source.empty() || !target.starts_with('/') || trim(target, "/").empty() ||
        (!mode.empty() && mode != "ro" && mode != "rw")) {
        throw Error("--mount takes SRC:DST[:ro], where DST is an absolute path, and not `{}`", text).as_usage();
    }
    if (!fs::exists(source)) {
        throw Error("cannot mount {}: there is no such file or folder", source);
    }
    return {fs::canonical(source), std::string(target), mode == "ro"};
}

void pass_gpus(Confined& confined) {
    bool has_nvidia = false;
    for (const auto& device : list_directory("/dev")) {
        const std::string name = device.filename();
        if (name.starts_with("nvidia") || name == "kfd" || name == "dri" || name == "dxg") {
            confined.devices.push_back(device);
            has_nvidia |= name == "nvidiactl" || name == "dxg";
        }
    }
    if (has_nvidia) {
        pass_nvidia_driver(confined);
    }
}

std::unique_ptr<Sandbox> open_sandbox(const std::string& engine, BaseImage& base, const FindBubblewrap& find_bubblewrap,
                                      const Cache& cache, const Variables& host) {
    Error failure("no sandbox works on this machine");
    for (const auto& name : engine.empty() ? Strings{"bwrap", "podman", "docker"} : Strings{engine}) {
        try {
            return name == "bwrap" ? open_bubblewrap(find_bubblewrap(), base)
                                   : open_container_engine(name, base, cache, host);
        } catch (const Error& error) {
            failure = std::move(failure).because(fmt::format("{}: {}", name, error.what()));
        }
    }
    throw std::move(failure).with_hint(
        "allow unprivileged user namespaces (sysctl user.max_user_namespaces; on Ubuntu also "
        "kernel.apparmor_restrict_unprivileged_userns=0), install podman or docker, or run the prefix on the host with "
        "--engine none");
}

} // namespace rigup
