#include "recipe/fields.hpp"

namespace rigup {
namespace {

Field one(std::string_view key, std::string_view description, Values values = Values::any,
          std::string_view words = "") {
    return {key, description, Shape::text, values, words};
}

Field choice(std::string_view key, std::string_view description, std::string_view words) {
    return one(key, description, Values::words, words);
}

Field group(std::string_view key, std::string_view description, std::string_view short_form, std::vector<Field> fields,
            Shape shape = Shape::section) {
    return {
        .key = key, .description = description, .shape = shape, .fields = std::move(fields), .short_form = short_form};
}

Field cuda_fields() {
    return group(
        "cuda", "The CUDA toolkit. A bare value is its version.", "version",
        {one("version", "Such as 12.9 or 12.9.1; none or cpu for no toolkit.", Values::release, "none cpu"),
         {"packages", "Such as nvcc, cublas-dev or cudnn 9; toolkit for all. By default nvcc.", Shape::packages},
         {"arch", "The GPU architectures to build for, such as 8.9 or 9.0+PTX.", Shape::list},
         choice("from", "Where the toolkit comes from; nvidia means NVIDIA's redist archives.",
                "conda nvidia apt dnf")});
}

Field rocm_fields() {
    return group("rocm", "The ROCm toolkit. A bare value is its version.", "version",
                 {one("version", "Such as 6.2 or 6.2.4; system for the distribution's own; none or cpu for no toolkit.",
                      Values::release, "system none cpu"),
                  {"packages", "Such as hip-dev or rocblas-dev; sdk for all.", Shape::packages},
                  {"arch", "The GPU architectures to build for, such as gfx90a.", Shape::list},
                  choice("from", "Where the toolkit comes from. By default what suits the base.", "apt dnf conda")});
}

Field torch_fields() {
    return group(
        "torch", "PyTorch, in the build that suits the toolkit. A bare value is its version.", "version",
        {one("version", "A version or a range; latest; none for no torch."),
         one("backend", "Such as cpu, cu128 or rocm6.4. By default the highest that the toolkit can build for."),
         choice("channel", "By default stable.", "stable test nightly"),
         choice("from", "The index that torch comes from.", "pytorch pypi"),
         {"with", "Packages of the same backend, such as torchvision.", Shape::packages}});
}

Field conda_fields() {
    return group("conda", "Conda packages. A bare list means packages.", "packages",
                 {{"channels", "Names or URLs, the preferred first. By default conda-forge.", Shape::list},
                  {"packages", "Specifications such as `ninja >=1.11` or `CHANNEL::NAME`.", Shape::packages},
                  {"file", "An environment.yml whose channels and packages are added.", Shape::packages}});
}

Field pip_fields() {
    return group("pip", "Python packages. A bare list means packages.", "packages",
                 {{"packages", "Requirements, also as `name @ URL`.", Shape::packages},
                  {"requirements", "Files in the format of requirements.txt.", Shape::packages},
                  one("index", "The index to use in place of the pypi source."),
                  {"extra-indexes", "Indexes that are asked first.", Shape::list},
                  {"find-links", "Pages or folders of wheels.", Shape::list},
                  {"allow-source", "Only these packages may be built from an sdist.", Shape::packages}});
}

Field repository_fields(std::vector<Field> own) {
    std::vector<Field> fields{one("url", "A URL, a folder, or a path under a named source such as nvidia."),
                              {"mirrors", "Other addresses of the same repository.", Shape::list},
                              {"key", "The files or URLs of the keys that sign it.", Shape::list},
                              one("unsigned", "Accept the repository without a signature.", Values::flag)};
    fields.append_range(own);
    return group("repos", "Repositories besides the base's own.", "url", std::move(fields), Shape::sections);
}

Field apt_fields() {
    return group("apt", "Debs, for the base or else the prefix. A bare list means packages.", "packages",
                 {{"packages", "Names, with a version if wanted.", Shape::packages},
                  repository_fields({one("suite", "Such as stable. Left out for a flat repository."),
                                     {"components", "Such as main.", Shape::list},
                                     one("priority", "As in apt: the higher wins.", Values::priority)})});
}

Field dnf_fields() {
    return group("dnf", "Rpms, for the base or else the prefix. A bare list means packages.", "packages",
                 {{"packages", "Names, with a version if wanted.", Shape::packages},
                  {"modules", "Module streams to enable, each as name:stream.", Shape::packages},
                  repository_fields({one("priority", "As in dnf: the lower wins.", Values::priority),
                                     one("module-hotfixes", "Modules hide none of its packages.", Values::flag)})});
}

Field archive_fields() {
    return group("archives", "Tarballs, zips or single files to put into the prefix.", "url",
                 {one("url", "A URL or a local path."),
                  one("sha256", "Pinned by the lock when left out.", Values::sha256),
                  one("strip", "How many leading folders to drop from each path.", Values::count),
                  one("into", "A folder inside the prefix.")},
                 Shape::sections);
}

Field host_fields() {
    return group("host", "What `rigup host` does to the machine.", "",
                 {{"free-disk", "What may be removed, such as android or dotnet.", Shape::packages},
                  one("min-free", "Remove only until this much is free, such as 40GB.", Values::size, "0"),
                  one("swap", "At least this much swap; 0 turns it off.", Values::size, "0")});
}

Field build_fields() {
    return group("build", "What `rigup build` runs. A bare value is the script.", "run",
                 {one("run", "A script for bash -euo pipefail."),
                  one("workdir", "By default the recipe's folder."),
                  one("timeout", "Such as 5h or 90m.", Values::duration, "none 0"),
                  {"resume", "Folders that are saved at a timeout and restored on the next try.", Shape::list},
                  one("memory-per-job", "What MAX_JOBS: auto divides the memory by, such as 6GB.", Values::size)});
}

Field image_fields() {
    return group("image", "Settings of `rigup image`.", "",
                 {one("prefix", "Where the toolchain lies. By default /opt/rigup.", Values::absolute_path),
                  {"labels", "Added to the base's.", Shape::table},
                  one("user", "By default the base's."),
                  one("workdir", "By default the base's.")});
}

} // namespace

const Field& recipe_fields() {
    static const Field recipe = group(
        "", "A build toolchain for rigup. Every key is optional.", "",
        {one("name", "Names the prefix, the image and the bill of materials."),
         {"extends", "Shipped recipes or files. Later values win, and package lists add up.", Shape::list},
         {"platforms", "By default linux-x86_64.", Shape::list, Values::platform},
         one("base", "An image to build on: REGISTRY/NAME[:TAG], oci:DIR[:TAG], oci-archive:FILE or scratch."),
         one("glibc", "The oldest glibc that outputs must run on. By default the base's, else 2.28.", Values::release),
         {"matrix", "Variants by GitHub Actions' rules. ${{ matrix.KEY }} gives a value.", Shape::table, Values::axes},
         one("python", "A version or a range; 3.13t is free-threaded; system is the base's or the host's."),
         one("gcc", "A version; auto for the newest that CUDA accepts; toolset for the base's; system only checks."),
         cuda_fields(),
         rocm_fields(),
         torch_fields(),
         conda_fields(),
         pip_fields(),
         apt_fields(),
         dnf_fields(),
         archive_fields(),
         choice("scripts", "Whether packages' install scripts run. By default they do.", "run skip"),
         {"env", "Variables to set. They may use ${{ prefix }} and ${{ env.NAME }}.", Shape::table, Values::variables},
         host_fields(),
         build_fields(),
         image_fields(),
         {"when", "Keys for some platforms or matrix values only, merged as by extends.", Shape::conditionals}});
    return recipe;
}

const Field& conditional_fields() {
    static const Field conditional = [] {
        Field entry = group(
            "when", "Conditions, and the keys that apply where all of them hold.", "",
            {{"platform", "Any of these.", Shape::list, Values::platform, "linux macos windows"},
             {"matrix", "For each key a value, a range such as >=12.9, or a list.", Shape::table, Values::conditions}});
        const Strings only_at_the_top{"name", "extends", "platforms", "matrix", "when"};
        for (const auto& field : recipe_fields().fields) {
            if (!std::ranges::contains(only_at_the_top, field.key)) {
                entry.fields.push_back(field);
            }
        }
        return entry;
    }();
    return conditional;
}

} // namespace rigup
