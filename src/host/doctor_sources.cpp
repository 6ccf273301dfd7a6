#include "base/parallel.hpp"
#include "base/path.hpp"
#include "base/url.hpp"
#include "host/doctor.hpp"
#include "net/http.hpp"
#include "oci/authorizer.hpp"
#include "provision/remote_cache.hpp"
#include "sources/conda/channels.hpp"
#include "toolkits/requests.hpp"
#include "toolkits/torch.hpp"

#include <condition_variable>
#include <thread>

namespace rigup::host {
namespace {

constexpr std::chrono::seconds patience(10);

/// One question to each address of a source.
struct Probe {
    /// The source must have one of these. With none, any answer from `folder` will do.
    std::vector<Location> files;
    Location folder;
    bool is_used = true;
    /// A signed repository, which may be on plain HTTP.
    bool is_signed = false;
    /// A registry asks even anonymous users to log in.
    bool is_registry = false;
};

using Probes = std::map<std::string, Probe>;

void add_locked_sources(const Toolchain& toolchain, Probes& probes) {
    for (const auto& package : toolchain.packages) {
        const auto& [source, path] = package->location;
        Probe probe{.folder = {source}, .is_signed = package->is_system_package()};
        if (source == "conda") {
            probe.folder.path = parent_of(parent_of(path));
        }
        // A wheel's address is on its project's page.
        const bool is_on_a_page = package->kind == Artifact::Kind::wheel || package->kind == Artifact::Kind::sdist;
        probe.files.push_back(is_on_a_page && !path.empty() ? Location{source, std::string(parent_of(path)) + "/"}
                                                            : package->location);
        // A superseded deb or rpm moves to one of its other addresses.
        if (!package->mirrors.empty()) {
            probe.files.clear();
        }
        probes.emplace(probe.folder.text(), probe);
    }
}

void add_recipe_sources(const Recipe& recipe, Http& http, Probes& probes) {
    const Sources& sources = http.sources();
    Documents never_read(http, {});
    const conda::Channels channels(never_read);
    const auto add = [&](const Location& folder) { probes.emplace(folder.text(), Probe{.folder = folder}); };
    const Requests requests = plan_requests(recipe);
    for (const auto& channel : recipe.conda.channels.empty() ? Strings{"conda-forge"} : recipe.conda.channels) {
        const Location folder = channels.locate(channel);
        Probe probe{.folder = folder};
        for (const std::string_view subdir : {std::string_view("noarch"), recipe.platform.conda_subdir}) {
            for (const char* index : {"repodata.json", "repodata.json.zst", "repodata_shards.msgpack.zst"}) {
                probe.files.push_back(folder / subdir / index);
            }
        }
        if (!requests.conda.empty()) {
            probes.emplace(folder.text(), probe);
        }
    }
    if (!requests.redist.empty()) {
        add({"nvidia"});
    }
    if (!recipe.pip.packages.empty() || recipe.torch.version) {
        add(recipe.pip.index.empty() ? Location{"pypi"} : sources.named(recipe.pip.index));
        for (const auto& index : recipe.pip.extra_indexes) {
            add(sources.named(index));
        }
    }
    if (recipe.torch.version && !torch_comes_from_pypi(recipe, std::bind_front(&Sources::is_named, &sources))) {
        add({"pytorch"});
    }
    for (const auto& archive : recipe.archives) {
        const Location file = sources.named(archive.url.text);
        probes.emplace(file.text(), Probe{{file}, file});
    }
    for (const auto* distro : {&recipe.apt, &recipe.dnf}) {
        for (const auto& repository : distro->repos) {
            probes.emplace(repository.location.text(), Probe{.folder = repository.location, .is_signed = true});
        }
    }
}

void add_base_registry(const Recipe& recipe, Probes& probes) {
    if (recipe.base_reference.empty() || recipe.is_from_scratch) {
        return;
    }
    if (const auto base = oci::Reference::parse(recipe.base_reference); base.kind == oci::Reference::Kind::registry) {
        probes.emplace(base.registry,
                       Probe{.folder = {fmt::format("https://{}/v2/", oci::api_host(base))}, .is_registry = true});
    }
}

/// Nothing when the address will do.
std::optional<HttpError> ask(Http& http, const std::string& url, const Probe& probe, const std::stop_token& stop) {
    try {
        if (probe.is_signed) {
            http.allow_plain_http(url);
        }
        http.send({.url = url, .method = "HEAD", .is_for_registry = probe.is_registry, .stop = stop});
        return std::nullopt;
    } catch (const HttpError& error) {
        const long status = error.response.status;
        if (status == 0 && probe.is_registry && url.starts_with("https:") && is_loopback(url)) {
            return ask(http, "http:" + std::string(cut(url, ":").second), probe, stop);
        }
        const bool refuses_only_head = status == 405 || status == 501;
        const bool hides_listing = probe.files.empty() && (status == 403 || status == 404);
        if (refuses_only_head || hides_listing || (probe.is_registry && status == 401)) {
            return std::nullopt;
        }
        return status == 0 && stop.stop_requested()
                   ? HttpError(Error("no answer in {} seconds", patience.count()), HttpError::Kind::transient)
                   : error;
    }
}

struct Trial {
    std::string source;
    const Probe* probe = nullptr;
    size_t mirror = 0;
    std::string address;
    std::optional<HttpError> failure;
};

void run_trial(Trial& trial, Http& http) {
    std::stop_source deadline;
    const std::jthread timer([&](const std::stop_token& done) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any().wait_for(lock, done, patience, [] { return false; });
        deadline.request_stop();
    });
    const Probe& probe = *trial.probe;
    for (const auto& file : probe.files.empty() ? std::vector{probe.folder} : probe.files) {
        trial.failure = ask(http, http.sources().urls(file, trial.mirror).front(), probe, deadline.get_token());
        if (!trial.failure || trial.failure->kind != HttpError::Kind::absent) {
            return;
        }
    }
}

Finding judge_remote_cache(const std::string& address, Http& http, const Variables& variables) {
    RemoteCache remote(address, http, variables);
    try {
        remote.registry().probe(patience);
        return {"sources", Finding::Level::ok, fmt::format("the remote cache {} answers", remote.name())};
    } catch (Error& error) {
        error.wrap("the remote cache " + remote.name());
        return Finding::of("sources", Finding::Level::warning, error,
                           "check the setting `remote-cache`; until then all comes from the sources");
    }
}

} // namespace

Findings check_sources(const Needs& needs, const Settings& settings, const Variables& variables, Reporter& reporter) {
    using enum Finding::Level;
    StringMap aliases;
    for (const auto& variant : needs.variants) {
        aliases.insert_range(variant.recipe->addresses);
    }
    Http http(Sources(settings, aliases), variables, false, reporter);
    Probes probes;
    for (const auto& [recipe, toolchain] : needs.variants) {
        toolchain == nullptr ? add_recipe_sources(*recipe, http, probes) : add_locked_sources(*toolchain, probes);
        add_base_registry(*recipe, probes);
    }
    for (const auto& name : settings.named) {
        if (std::ranges::none_of(
                probes, [&](const auto& each) { return each.second.is_used && each.first.starts_with(name + "/"); })) {
            probes.emplace(name, Probe{.folder = {name}, .is_used = needs.variants.empty()});
        }
    }

    Findings findings;
    std::vector<Trial> trials;
    for (const auto& [name, probe] : probes) {
        try {
            const Strings addresses = http.sources().urls(probe.folder);
            for (size_t mirror = 0; mirror < addresses.size(); ++mirror) {
                trials.push_back({name, &probe, mirror, http.sources().display(addresses[mirror])});
            }
        } catch (const Error& error) {
            findings.push_back(Finding::of("sources", problem, error, ""));
        }
    }
    parallel_for(trials.size(), [&](size_t i) { run_trial(trials[i], http); }, connection_count);

    for (const auto& trial : trials) {
        const std::string subject =
            is_url(trial.source) ? trial.address : fmt::format("{} at {}", trial.source, trial.address);
        if (!trial.failure) {
            findings.push_back({"sources", ok, subject + " answers"});
            continue;
        }
        const bool has_other_mirror = std::ranges::any_of(
            trials, [&](const Trial& other) { return other.probe == trial.probe && !other.failure; });
        Error error = *trial.failure;
        error.wrap(subject);
        findings.push_back(
            Finding::of("sources", trial.probe->is_used && !has_other_mirror ? problem : warning, error,
                        "check the address and the proxy, or name a mirror under `sources:` in rigup's settings"));
    }
    if (!settings.remote_cache.empty()) {
        findings.push_back(judge_remote_cache(settings.remote_cache, http, variables));
    }
    return findings;
}

} // namespace rigup::host
