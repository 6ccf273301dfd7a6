#include "provision/root_layers.hpp"

#include "base/record_file.hpp"
#include "lock/queries.hpp"
#include "outputs/layers.hpp"
#include "provision/install.hpp"
#include "system/installer.hpp"
#include "tree/system_links.hpp"

#include <unistd.h>

namespace rigup {
namespace {

/// Leaves room in an image for the base's layers and the prefix's.
constexpr size_t most_root_layers = 28;

using Layers = std::vector<oci::Layer>;

class RootLayers {
public:
    RootLayers(const Installables& installables, BaseImage* base, const RootOptions& options, Fetcher& fetcher)
        : installables_(installables), base_(base), options_(options), fetcher_(fetcher),
          installer_(installer_for(installables)), payloads_(installables.base.index()) {}

    /// The payloads, which are compressed while scripts run, and then a layer of all that differs from them.
    Layers build() {
        installer_->lay_out(payloads_);
        auto payload_layers = std::async(std::launch::async, [&] {
            // For this thread and those it starts: the scripts take longer, and can use only one core.
            std::ignore = nice(7);
            return write(payloads_, most_root_layers);
        });
        RootTree finished(payloads_.index());
        finish(finished);
        installer_->add_settings(finished);
        add_toolkit_links(installables_.toolchain, finished);
        const auto last = write(finished, 1);
        Layers layers = payload_layers.get();
        layers.append_range(last);
        return layers;
    }

private:
    std::vector<oci::Layer> write(const RootTree& root, size_t most) const {

        const Tree tree = root.tree();
        return LayerWriter(root.index(), options_.compression, fetcher_.blobs(), fetcher_.cache().layers())
            .write_all(plan_layers(tree, most), tree.placement, fetcher_.reporter());
    }

    /// Empty when the root's package manager can run here.
    std::string obstacle() const {
        if (installables_.toolchain.platform != Platform::host()) {
            return fmt::format("this machine can't run programs for {}", installables_.toolchain.platform.name);
        }
        const RootIndex& root = payloads_.index();
        for (const char* program : {"/bin/sh", installer_->program()}) {
            if (root.find(program) == nullptr) {
                return fmt::format("the root has no {}", program);
            }
        }
        return "";
    }

    void finish(RootTree& root) {
        const std::string why_not = obstacle();
        const bool runs_scripts = options_.run_scripts && why_not.empty();
        const bool is_recorded = !runs_scripts && installer_->record(root);
        if (!is_recorded && why_not.empty()) {
            fetcher_.reporter().info("Configuring {}", counted(installables_.packages.size(), "package"));
            auto workshop =
                std::make_unique<Workshop>(base_, options_.find_bubblewrap(), fetcher_.cache(), fetcher_.reporter());
            installer_->install(payloads_, runs_scripts, *workshop);
            workshop->capture(root);
            options_.tidying = std::async(std::launch::async, [used = std::move(workshop)]() mutable { used.reset(); });
            fetcher_.reporter().debug("the scripts changed {}", counted(root.changes().size(), "path"));
        } else if (!is_recorded && base_ != nullptr) {
            fetcher_.reporter().warn("the root's package database does not list the new packages: {}", why_not);
        }
        if (!runs_scripts) {
            add_alternatives(installables_.packages, root);
            warn_of_scripts(why_not);
        }
    }

    void warn_of_scripts(const std::string& why_not) {
        Strings skipped;
        for (const auto& package : installables_.packages) {
            if (!read_metadata(package, "preinst").empty() || !read_metadata(package, "postinst").empty()) {
                skipped.push_back(package.artifact->name);
            }
        }
        if (!skipped.empty()) {
            fetcher_.reporter().warn("skipped the install scripts of {}{}", join_some(skipped, 12),
                                     options_.run_scripts ? ": " + why_not : "");
        }
    }

    const Installables& installables_;
    BaseImage* base_;
    const RootOptions& options_;
    Fetcher& fetcher_;
    std::unique_ptr<Installer> installer_;
    RootTree payloads_;
};

} // namespace

std::vector<oci::Layer> root_layers(const Toolchain& toolchain, BaseImage* base, const RootOptions& options,
                                    Fetcher& fetcher) {
    const Artifacts artifacts = toolchain.root_packages();
    if (artifacts.empty()) {
        return {};
    }
    StringMap choices = toolchain.choices;
    choices.erase(torch_backend_choice);
    choices["modules"] = value_of(toolchain.inputs, "dnf.modules");
    const fs::path record =
        fetcher.cache().layers() /
        sha256_of(fmt::format("root {} {} {} {} {}", RIGUP_VERSION, identity_of(artifacts), variant_text(choices),
                              options.run_scripts, Compressor::settings(options.compression)));

    auto cached = load_record<Layers>(record);
    if (cached &&
        std::ranges::all_of(*cached, [&](const oci::Layer& layer) { return fetcher.blobs().has(layer.blob.digest); })) {
        return std::move(*cached);
    }
    auto files =
        std::async(std::launch::async, [&] { return base != nullptr ? base->system_files() : SystemFiles(); }).share();
    Layers built;
    fetcher.store().with_packages(installation_order(artifacts), [&](const std::vector<StoredPackage>& packages) {
        const Installables installables{toolchain, packages, files.get()};
        built = RootLayers(installables, base, options, fetcher).build();
    });

    save_record(record, built);
    return built;
}

} // namespace rigup
