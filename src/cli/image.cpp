#include "provision/image.hpp"
#include "cli/output.hpp"
#include "cli/session.hpp"
#include "oci/assemble.hpp"
#include "oci/layout.hpp"
#include "oci/push.hpp"

#include <list>

namespace rigup::cli {
namespace {

ImageOptions image_options(const Session& session, const Arguments& arguments) {
    // The last second of the year 9999.
    constexpr uint64_t latest_time = 253'402'300'799;
    const std::string epoch = value_of(session.variables(), "SOURCE_DATE_EPOCH");
    const auto created = parse_count(epoch.empty() ? "0" : epoch);
    if (!created || *created > latest_time) {
        throw Error("SOURCE_DATE_EPOCH must be a number of seconds since 1970, and is `{}`", epoch);
    }
    return {.compression = arguments.value("--compression") == "gzip" ? Compression::gzip : Compression::zstd,
            .created = static_cast<int64_t>(*created)};
}

/// Where an image goes. Checked before anything is built.
struct Destination {
    Destination(const Arguments& arguments, const std::string& name) : tags(arguments.values("--tag")) {
        if (arguments.value("--output").empty() == arguments.value("--push").empty()) {
            throw Error("`image` needs either -o or --push").with_hint("as in `rigup image -o image.tar`");
        }
        if (arguments.has("--push")) {
            registry = oci::Reference::parse(arguments.value("--push"));
            if (registry.kind != oci::Reference::Kind::registry || !registry.digest.empty()) {
                throw Error("--push takes REGISTRY/NAME[:TAG]");
            }
            if (!registry.tag.empty()) {
                tags.insert(tags.begin(), registry.tag);
            }
        } else {
            path = fs::weakly_canonical(fs::absolute(arguments.value("--output")));
        }
        if (tags.empty()) {
            tags.emplace_back("latest");
        }
        for (auto& tag : tags) {
            if (is_tar() && !tag.contains(':')) {
                tag.insert(0, name + ":");
            }
            oci::require_tag(is_tar() ? oci::Reference::parse(tag).tag : tag);
        }
    }

    bool is_tar() const { return path.extension() == ".tar"; }

    Strings tags;
    /// Empty for a push.
    fs::path path;
    oci::Reference registry;
};

std::string image_name(const Recipe& recipe) {
    std::string name = lowercase(recipe.name);
    std::ranges::replace_if(name, [](char c) { return !is_letter(c) && !is_digit(c); }, '-');
    return trim(name, "-").empty() ? "rigup" : std::string(trim(name, "-"));
}

int image(Session& session, const Arguments& arguments) {
    const bool wants_index = arguments.value("--platform") == "all";
    const auto recipes =
        wants_index ? session.selection().one_for_each_linux(session.project()) : std::vector{&session.recipe()};
    const Destination destination = [&] {
        try {
            return Destination(arguments, image_name(*recipes.front()));
        } catch (Error& error) {
            throw std::move(error).as_usage();
        }
    }();
    const ImageOptions options = image_options(session, arguments);
    if (!recipes.front()->platform.is_linux()) {
        throw Error("images are for Linux, and this toolchain is for {}", recipes.front()->platform.name);
    }
    oci::Registry registry(destination.registry, session.fetcher().http(), session.variables());
    if (destination.path.empty()) {
        registry.prepare_push({});
    } else if (!destination.is_tar()) {
        oci::require_layout_or_nothing(destination.path);
    }

    session.fetcher().store();
    const oci::BlobCache blobs(session.cache().blobs());
    std::list<BasedToolchain> toolchains;
    std::vector<oci::Image> images;
    std::map<std::string, oci::Borrowed> borrowed;
    for (const Recipe* recipe : recipes) {
        auto& toolchain = toolchains.emplace_back(*recipe, session.toolchain_for(*recipe), arguments.value("--engine"),
                                                  session.fetcher(), session.variables());
        images.push_back(build_image(toolchain, options, blobs));
        if (BaseImage* base = toolchain.base(); base != nullptr && !destination.path.empty()) {
            base->layer_files();
        } else if (base != nullptr) {
            for (const auto& layer : base->image().layers) {
                borrowed[layer.digest] = {&base->reference(), &base->source()};
            }
        }
    }

    const oci::Publication publication = oci::publish_together(std::move(images), wants_index, blobs);
    uint64_t uploaded = 0;
    if (destination.path.empty()) {
        uploaded = in_context("cannot push to " + arguments.value("--push"), [&] {
            return oci::push(publication, destination.tags, borrowed, blobs, registry, session.reporter());
        });
    } else {
        (destination.is_tar() ? oci::write_archive : oci::write_layout)(publication, destination.tags, blobs,
                                                                        destination.path);
    }
    uint64_t size = 0;
    size_t layers = 0;
    for (const auto& blob : publication.blobs()) {
        size += blob.size;
        layers += blob.media_type == oci::config_type ? 0 : 1;
    }
    session.reporter().info("The image has {} in {}{}", format_bytes(size), counted(layers, "layer"),
                            destination.path.empty() ? "; uploaded " + format_bytes(uploaded) : "");
    session.wants_json()
        ? print_json({{"digest", publication.top.digest}, {"size", size}, {"layers", layers}, {"uploaded", uploaded}})
        : print(publication.top.digest + "\n");
    return 0;
}

} // namespace

Subcommand image_command() {
    using enum Option::Takes;
    return {"image",
            "Build an OCI image, and print its digest; --platform all makes an index",
            {{"-o,--output", value, "An OCI layout, or a file that ends in .tar", "PATH"},
             {"--push", value, "A registry's repository", "REF"},
             {"--tag", values, "By default latest; NAME:TAG for a tar", "TAG"},
             {"--compression", value, "By default zstd", "KIND", {"zstd", "gzip"}},
             {"--engine", value, "The sandbox for install scripts", "NAME", {"bwrap", "podman", "docker"}}},
            image};
}

} // namespace rigup::cli
