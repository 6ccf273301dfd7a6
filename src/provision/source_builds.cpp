#include "provision/source_builds.hpp"

#include "base/digest.hpp"
#include "base/url.hpp"

namespace rigup {
namespace {

constexpr size_t shown_output = 4 * kibibyte;

} // namespace

void build_wheel(const StoredPackage& sdist, const PythonLayout& python, const Venue& venue, const fs::path& output,
                 const Cache& cache, Reporter& reporter) {
    reporter.info("Building {} from source", sdist.artifact->title());
    const TemporaryDirectory work(cache.temporary());
    const fs::path source = work.path() / safe_relative_path(sdist.artifact->file_name());
    write_file(source, sdist.read(sdist.package.entries.front().content));
    Variables variables = venue.variables;
    // The times of a wheel's files become those of the installed ones.
    variables.emplace("SOURCE_DATE_EPOCH", "315532800");
    const Outcome outcome = venue.run({{join_path(venue.prefix, python.interpreter), "-I", "-m", "pip", "--isolated",
                                        "wheel", "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir",
                                        "--disable-pip-version-check", "--wheel-dir", work.path() / "wheel", source},
                                       variables,
                                       work.path()});
    if (outcome.status != 0 || list_directory(work.path() / "wheel").size() != 1) {
        const std::string printed = outcome.output + outcome.errors;
        throw Error("cannot build {} from source", sdist.artifact->title())
            .because(printed.substr(printed.size() - std::min(printed.size(), shown_output)));
    }
    make_directories(output.parent_path());
    // Another process may have built it meanwhile.
    if (!status_of(output)) {
        rename_path(work.path() / "wheel", output);
    }
}

ArtifactPtr built_wheel(const Artifact& sdist, const fs::path& output) {
    const File file = File::read_only(list_directory(output).at(0));
    FileSource bytes(file);
    Artifact wheel = sdist;
    wheel.kind = Artifact::Kind::wheel;
    wheel.location = {file_url(file.name()), ""};
    wheel.sha256 = sha256_of(bytes);
    wheel.size = file.status().size;
    return std::make_shared<const Artifact>(std::move(wheel));
}

} // namespace rigup
