// `host` and `build`: the keys that are about the machine, and leave no trace in a lock.
#include "base/path.hpp"
#include "recipe/reader.hpp"

namespace rigup {

std::optional<uint64_t> RecipeReader::size(const Yaml& value, std::string key) const {
    const Written written = text(value, std::move(key));
    const auto bytes = parse_size(written.text);
    if (written && (!bytes || (*bytes > 0 && is_digit(written.text.back())))) {
        throw written.origin.error("`{}` takes a size with its unit, such as 10GB, and not `{}`", written.key,
                                   written.text);
    }
    return bytes;
}

void RecipeReader::read_host(const Yaml& host) {
    for (const auto& item : host["free-disk"].items) {
        Written written = text(item, "host.free-disk");
        if (!written.text.contains('/')) {
            written.text = lowercase(written.text);
        }
        if (written) {
            recipe_.host.free_disk.push_back(std::move(written));
        }
    }
    recipe_.host.min_free = size(host["min-free"], "host.min-free");
    recipe_.host.swap = size(host["swap"], "host.swap");
}

void RecipeReader::read_build(const Yaml& build) {
    Recipe::Build& result = recipe_.build;
    result.run = expand(build["run"], Env::keep_with_prefix);
    if (const Yaml& workdir = build["workdir"]; !workdir.is_null()) {
        result.workdir = path(workdir);
    }
    if (const Written timeout = word(build["timeout"], "build.timeout"); timeout && timeout.text != "none") {
        const auto seconds = parse_duration(timeout.text);
        if (!seconds) {
            throw timeout.origin.error("`build.timeout` takes a time with its unit, such as 5h or 90m, and not `{}`",
                                       timeout.text);
        }
        result.timeout = *seconds;
    }
    for (const auto& item : build["resume"].items) {
        const Written folder = text(item, "build.resume");
        result.resume.push_back(
            in_context(folder.origin.describe() + ": `build.resume` takes folders inside the workdir",
                       [&] { return safe_relative_path(folder.text); }));
    }
    result.memory_per_job = size(build["memory-per-job"], "build.memory-per-job").value_or(result.memory_per_job);
    if (result.memory_per_job == 0) {
        throw build["memory-per-job"].origin.error("`build.memory-per-job` must be more than 0");
    }
}

} // namespace rigup
