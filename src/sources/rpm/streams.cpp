#include "base/ini.hpp"
#include "sources/rpm/modules.hpp"

namespace rigup::rpm {
namespace {

constexpr size_t most_stream_trials = 100'000;
constexpr size_t longest_module_chain = 64;

bool allows_stream(const Strings& streams, const std::string& stream) {
    const auto is_refusal = [](const std::string& text) { return text.starts_with('-'); };
    return !std::ranges::contains(streams, "-" + stream) &&
           (std::ranges::contains(streams, stream) || std::ranges::all_of(streams, is_refusal));
}

class StreamChooser {
public:
    explicit StreamChooser(const std::vector<const Modules*>& repositories) {
        for (const Modules* modules : repositories) {
            for (const auto& build : modules->builds) {
                builds_[build.name].push_back(&build);
            }
            defaults_.insert(modules->default_streams.begin(), modules->default_streams.end());
        }
        for (auto& [name, builds] : builds_) {
            std::ranges::stable_sort(builds, std::greater(), &ModuleBuild::version);
        }
    }

    void read_base(const SystemFiles& base) {
        platform_ = cut(value_of(base.os_release(), "PLATFORM_ID"), ":").second;
        for (const auto& file : base.list("etc/dnf/modules.d")) {
            for (const auto& [name, fields] : parse_ini(file.ends_with(".module") ? base.read(file) : "")) {
                const std::string state = value_of(fields, "state");
                if (state == "enabled" || state == "disabled") {
                    fixed_[name] = state == "enabled" ? value_of(fields, "stream") : "";
                }
            }
        }
    }

    void choose(const std::vector<Written>& wanted) {
        StringMap asked;
        for (const auto& module : wanted) {
            const auto [name, stream] = stream_named(module);
            if (asked.try_emplace(name, stream).first->second != stream) {
                throw module.origin.error("only one stream of the module `{}` can be enabled", name);
            }
            fixed_[name] = stream;
        }
        for (const auto& module : wanted) {
            if (const auto [name, stream] = stream_named(module); !activate(name, {stream}, 0)) {
                throw module.origin.error("the module stream `{}` can't be enabled", module.text)
                    .because("it is for another release, or needs a stream that is missing or ruled out by another");
            }
        }
        for (const StringMap* streams : {&fixed_, &defaults_}) {
            for (const auto& [name, stream] : *streams) {
                activate(name, {stream}, 0);
            }
        }
    }

    ModuleFilter filter() const {
        ModuleFilter result;
        for (const auto& [name, builds] : builds_) {
            for (const ModuleBuild* build : builds) {
                result.modular.insert_range(build->packages);
                if (value_of(active_, name) == build->stream && fits(*build)) {
                    result.active.insert_range(build->packages);
                    result.claimed_names.insert_range(build->claimed_names);
                }
            }
        }
        return result;
    }

private:
    std::pair<std::string, std::string> stream_named(const Written& module) const {
        const std::string name(cut(module.text, ":").first);
        const std::string stream(module.text.contains(':') ? cut(module.text, ":").second : value_of(defaults_, name));
        if (!builds_.contains(name)) {
            throw module.origin.error("no repository has the module `{}`", name)
                .with_hint(suggestion(name, keys_of(builds_)));
        }
        Strings streams;
        for (const ModuleBuild* build : builds_.at(name)) {
            streams.push_back(build->stream);
        }
        sort_unique(streams);
        if (!std::ranges::contains(streams, stream)) {
            throw module.origin
                .error("the module `{}` has no {}", name, stream.empty() ? "default stream" : "stream `" + stream + "`")
                .with_hint("its streams are " + join(streams, ", "));
        }
        return {name, stream};
    }

    bool is_met(const std::string& name, const Strings& streams) const {
        if (name == "platform") {
            return platform_.empty() || allows_stream(streams, platform_);
        }
        return active_.contains(name) && allows_stream(streams, active_.at(name));
    }

    bool fits(const ModuleBuild& build) const {
        return std::ranges::any_of(build.needs, [&](const auto& needs) {
            return std::ranges::all_of(needs, [&](const auto& need) { return is_met(need.first, need.second); });
        });
    }

    /// How many default streams would have to give way.
    size_t departures(const ModuleBuild& build, const ModuleBuild::Needs& needs) const {
        const auto departs = [&](const std::string& name, const Strings& streams) {
            return !fixed_.contains(name) && defaults_.contains(name) && !allows_stream(streams, defaults_.at(name));
        };
        return (departs(build.name, {build.stream}) ? 1 : 0) +
               std::ranges::count_if(needs, [&](const auto& need) { return departs(need.first, need.second); });
    }

    /// Makes one of the streams active with all that it needs, or else changes nothing.
    bool activate(const std::string& name, const Strings& streams, size_t depth) {
        if (name == "platform" || active_.contains(name) || !builds_.contains(name)) {
            return is_met(name, streams);
        }
        std::multimap<size_t, std::pair<const ModuleBuild*, const ModuleBuild::Needs*>> choices;
        for (const ModuleBuild* build : builds_.at(name)) {
            if (allows_stream(streams, build->stream) && (!fixed_.contains(name) || fixed_.at(name) == build->stream)) {
                for (const auto& needs : build->needs) {
                    choices.emplace(departures(*build, needs), std::pair(build, &needs));
                }
            }
        }
        const StringMap before = active_;
        for (const auto& [cost, choice] : choices) {
            if (++trials_ > most_stream_trials || depth > longest_module_chain) {
                throw Error("the dependencies of the module `{}` are too tangled to follow", name);
            }
            active_[name] = choice.first->stream;
            if (std::ranges::all_of(*choice.second,
                                    [&](const auto& need) { return activate(need.first, need.second, depth + 1); })) {
                return true;
            }
            active_ = before;
        }
        return false;
    }

    /// The newest first.
    std::map<std::string, std::vector<const ModuleBuild*>> builds_;
    StringMap defaults_;
    /// What the recipe and the base say; empty for a disabled module.
    StringMap fixed_;
    StringMap active_;
    /// Such as `el8`. Empty stands for any.
    std::string platform_;
    size_t trials_ = 0;
};

} // namespace

ModuleFilter choose_streams(const std::vector<const Modules*>& repositories, const SystemFiles& base,
                            const std::vector<Written>& wanted) {
    StreamChooser chooser(repositories);
    chooser.read_base(base);
    chooser.choose(wanted);
    return chooser.filter();
}

} // namespace rigup::rpm
