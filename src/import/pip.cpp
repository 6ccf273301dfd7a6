// pip and uv pip.
#include "base/path.hpp"
#include "base/url.hpp"
#include "base/version_spec.hpp"
#include "import/commands.hpp"

namespace rigup::importing {
namespace {

constexpr std::string_view pip_valued_options =
    "-r --requirement --requirements -c --constraint -i --index-url --default-index --extra-index-url --index -f "
    "--find-links -e --editable -t --target --prefix --root --python -p --timeout --default-timeout --retries "
    "--progress-bar --trusted-host --cache-dir --only-binary --no-binary --upgrade-strategy -C --config-settings "
    "--root-user-action --index-strategy --torch-backend --platform --python-version --proxy --group --extra --log "
    "--exists-action --use-feature --use-deprecated --global-option --build-option --prerelease --link-mode --cert";

std::string project_of(std::string_view requirement) {
    const auto* end =
        std::ranges::find_if_not(requirement, [](char c) { return is_word_character(c) || c == '-' || c == '.'; });
    return replace_all(lowercase({requirement.begin(), end}), "_", "-");
}

/// Whether pip leaves an installed package as it is. `version` is its pin, if it has one.
bool meets(std::string_view version, std::string_view range) {
    try {
        return range.empty() || (version == leading_version(version) && VersionSpec(range).matches(version));
    } catch (const Error&) {
        return false;
    }
}

/// A folder of PyTorch's index, such as `whl/nightly/cu128`.
struct TorchIndex {
    bool is_used = false;
    std::string channel;
    std::string backend;

    bool read(const std::string& url) {
        if (!url.contains("download.pytorch.org/whl")) {
            return false;
        }
        is_used = true;
        for (const auto& part : split(cut(url, "/whl").second, "/")) {
            if (is_among(part, "nightly test")) {
                channel = part;
            } else if (!is_among(part, "*.html *.whl torch")) {
                backend = part;
            }
        }
        return true;
    }
};

void add_torch(Machine& machine, const std::string& requirement, const TorchIndex& index) {
    const std::string wanted = replace_all(requirement.substr(5), " ", "");
    const auto [range, local] = cut(wanted, "+");
    const bool is_exact = range.starts_with("==") && !range.contains(',');
    if (!index.is_used && machine.setup.has("torch.version") && meets(machine.setup.value("torch.version"), range)) {
        machine.done();
        return;
    }
    // To pip 2.1 is 2.1.0, and to a recipe any 2.1.
    const char* last_number =
        is_exact && is_known(range) && !range.contains('*') && std::ranges::count(range, '.') == 1 ? ".0" : "";
    if (!machine.set("torch.version",
                     range.empty() ? "latest" : std::string(range.substr(is_exact ? 2 : 0)) + last_number)) {
        return;
    }
    machine.setup.erase_if(
        [](const Setup::Name& name) { return is_among(name.first, "torch.backend torch.channel torch.from"); });
    if (const std::string backend = local.empty() ? index.backend : std::string(local); !backend.empty()) {
        if (!is_known(backend)) {
            machine.miss(
                fmt::format("torch's backend depends on {}; rigup picks one for the toolkit", source_of(backend)));
        } else if (backend != "auto") {
            machine.set("torch.backend", backend);
        }
    } else if (!index.is_used) {
        machine.set("torch.from", "pypi");
    }
    if (!index.channel.empty()) {
        machine.set("torch.channel", index.channel);
    }
}

/// A URL, or a folder as the recipe must name it.
std::string index_address(Machine& machine, const std::string& url) {
    return is_url(url) || !is_known(url) ? public_address(machine, url)
                                         : machine.checkout->from_recipe(machine.path(url));
}

void add_link(Machine& machine, const std::string& requirement) {
    const std::string file = file_name_of(requirement);
    const Strings parts = split(file, "-");
    TorchIndex index;
    if (requirement.contains("git+")) {
        machine.miss("a lock can't hold a Git repository");
    } else if (file.ends_with(".whl") && parts.size() > 2 && parts[0] == "torch" && index.read(requirement)) {
        add_torch(machine, "torch==" + parts[1], index);
    } else if (const auto [name, url] = cut(requirement, "@"); !url.empty() && !name.contains("://")) {
        const std::string link = public_address(machine, std::string(trim(url)));
        machine.add("pip.packages", project_of(name), fmt::format("{} @ {}", trim(name), link));
    } else if (file.ends_with(".whl")) {
        machine.add("pip.packages", project_of(parts[0]), public_address(machine, requirement));
    } else {
        machine.miss(is_known(requirement) ? "a link needs its package's name"
                                           : "it depends on " + source_of(requirement));
    }
}

/// The indexes of one command. Returns PyTorch's, if that is among them.
TorchIndex add_indexes(Machine& machine, const Command& command, const Options& options) {
    const auto given = [&](std::string_view names, std::string_view variables) {
        Strings all;
        for (const auto& name : split(variables, " ")) {
            all.append_range(split(machine.setting(name, command), whitespace));
        }
        all.append_range(options.values(names));
        return all;
    };
    TorchIndex torch;
    const Strings main = given("-i --index-url --default-index", "PIP_INDEX_URL UV_INDEX_URL UV_DEFAULT_INDEX");
    const std::string index = main.empty() || torch.read(main.back()) ? "" : index_address(machine, main.back());
    if (!torch.is_used && (index.empty() || machine.can_carry(index))) {
        machine.pip_indexes.push_back(index);
        machine.add_line("pip.extra-indexes", index);
    }
    for (const auto& url : given("--extra-index-url --index", "PIP_EXTRA_INDEX_URL UV_EXTRA_INDEX_URL")) {
        machine.add_line("pip.extra-indexes", torch.read(url) ? "" : index_address(machine, url));
    }
    for (const auto& url : given("-f --find-links", "PIP_FIND_LINKS")) {
        machine.add_line("pip.find-links", torch.read(url) ? "" : index_address(machine, url));
    }
    for (const auto& backend : given("--torch-backend", "UV_TORCH_BACKEND")) {
        torch = {.is_used = true, .backend = backend};
    }
    return torch;
}

void add_requirements_file(Machine& machine, const std::string& written) {
    const std::string file = machine.path(written);
    if (!machine.can_carry(file)) {
        return;
    }
    const std::string& why = machine.checkout->objection("pip", "requirements", file);
    why.empty() ? void(machine.add("pip.requirements", file, machine.checkout->from_recipe(file))) : machine.miss(why);
}

void play_pip_install(Machine& machine, const Command& command, const Options& options, Strings wanted) {
    // A requirements file that the job wrote is not there for a recipe to name.
    Strings files;
    for (const auto& file : options.values("-r --requirement*")) {
        if (!machine.files.contains(machine.path(file))) {
            files.push_back(file);
            continue;
        }
        for (const auto& line : split(machine.read(file), "\n")) {
            if (line.starts_with('-')) {
                machine.miss("it has options in a file that the job writes");
            } else if (!line.starts_with('#')) {
                wanted.emplace_back(trim(cut(line, " #").first));
            }
        }
    }
    const auto is_local = [](const std::string& word) {
        return !word.contains("://") && (word.starts_with('.') || is_among(cut(word, ";").first, "*/* *.whl *.tar.gz"));
    };
    if (options.has("-e --editable") || std::ranges::any_of(wanted, is_local)) {
        std::ranges::any_of(wanted, [](const auto& word) { return is_among(word, "*.whl *.tar.gz"); })
            ? machine.miss("it installs a file that the job makes or fetches")
            : record_build(machine, command, false);
    }
    if (options.has("-t --target --prefix --root")) {
        machine.miss("it installs into a folder of its own");
        return;
    }
    if (!options.has("-r --requirement*") && std::ranges::all_of(wanted, is_local) && !options.has("--group")) {
        return;
    }
    const TorchIndex torch = add_indexes(machine, command, options);
    bool has_torch = false;
    for (const auto& requirement : wanted) {
        const std::string project = project_of(requirement);
        if (project == "torch" && requirement.find_first_of("@[;") == std::string::npos) {
            add_torch(machine, requirement, torch);
            has_torch = true;
        } else if (is_among(project, "torchvision torchaudio") && torch.is_used) {
            if (!machine.setup.has("torch.version") && !std::ranges::contains(wanted, "torch", project_of)) {
                add_torch(machine, "torch", torch);
            }
            machine.setup.has("torch.version")
                ? void(machine.add("torch.with", project, replace_all(cut(requirement, "+").first, "==", " ")))
                : machine.miss(project + " needs the torch that was not carried over");
            has_torch = true;
        } else if (!is_local(requirement)) {
            add_requirement(machine, requirement);
        }
    }
    for (const auto& file : files) {
        add_requirements_file(machine, file);
    }
    if (torch.is_used && !has_torch && !machine.setup.has("torch.version") && !torch.backend.empty() &&
        (options.has("-r --requirement*") || options.has("-i --index-url --extra-index-url"))) {
        machine.add_line("pip.extra-indexes",
                         "https://download.pytorch.org/whl/" + join_path(torch.channel, torch.backend));
    }
    for (const auto& name : split(join(options.values("--no-binary"), ","), ",")) {
        name.starts_with(':') ? machine.miss("`pip.allow-source` takes names")
                              : void(machine.add("pip.allow-source", name, name));
    }
    for (const char* option : {"-c", "--constraint", "--group", "--no-deps", "--pre"}) {
        if (options.has(option) && !(has_torch && is_among(option, "--pre --no-deps"))) {
            machine.miss(fmt::format("a recipe has nothing like {}", option));
        }
    }
}

} // namespace

void set_python(Machine& machine, const std::string& version) {
    std::string_view rest = trim(version);
    std::string text;
    if (consume(rest, "/opt/python/cp") || (rest.starts_with("cp3") && consume(rest, "cp"))) {
        const std::string digits = leading_version(rest);
        text = fmt::format("{}.{}{}", digits.substr(0, 1), digits.substr(digits.empty() ? 0 : 1),
                           rest.contains(digits + "t") ? "t" : "");
    } else {
        consume(rest, "python");
        text = is_among(rest, "*.x *.*.* *-dev") && !is_digit(rest.back()) && !rest.ends_with('t')
                   ? leading_version(rest)
                   : rest;
    }
    if (!machine.can_carry(version)) {
        return;
    }
    if (text.empty() || text.find_first_not_of("0123456789.<>=!~,* t") != std::string::npos) {
        machine.miss(fmt::format("rigup has no Python `{}`", version));
    } else {
        // A version that is already more exact stays.
        machine.setup.value("python").starts_with(text + ".")
            ? machine.done()
            : void(machine.set("python", replace_all(replace_all(text, ", ", ","), " <", ",<")));
    }
}

void add_requirement(Machine& machine, const std::string& requirement) {
    const std::string project = project_of(requirement);
    const std::string earlier = machine.setup.value("pip.packages", project);
    if (requirement.contains("://")) {
        add_link(machine, requirement);
    } else if (!machine.can_carry(requirement)) {
        return;
    } else if (project.empty() || requirement.contains('\n') || requirement.contains('$')) {
        machine.miss(fmt::format("`{}` is not a requirement", requirement));
    } else if (requirement == "pip" ||
               (!earlier.empty() && meets(cut(earlier, "==").second, requirement.substr(project.size())))) {
        machine.done();
    } else {
        machine.add("pip.packages", project + std::string(cut(requirement, ";").second), requirement);
    }
}

void play_pip(Machine& machine, const Command& command) {
    const Options options(command.words, pip_valued_options);
    const size_t first = command.words.front() == "uv" ? 1 : 0;
    const std::string action = options.operand(first);
    if (action == "install") {
        play_pip_install(machine, command, options, options.operands_from(first + 1));
    } else if (action == "sync") {
        for (const auto& file : options.operands_from(first + 1)) {
            add_requirements_file(machine, file);
        }
    } else if (action == "uninstall" && machine.can_carry(join(options.operands, " "))) {
        for (const auto& name : options.operands_from(first + 1)) {
            machine.setup.erase_if([project = project_of(name)](const Setup::Name& fact) {
                return fact == Setup::Name("pip.packages", project) || fact == Setup::Name("torch.with", project) ||
                       (project == "torch" && fact.first.starts_with("torch."));
            });
        }
        machine.done();
    } else if (action == "config" && is_among(options.operand(2), "*.index-url *.extra-index-url")) {
        const std::string name = options.operand(2).contains("extra") ? "PIP_EXTRA_INDEX_URL" : "PIP_INDEX_URL";
        machine.process.variables[name] = machine.next_environment[name] = machine.made(name, options.operand(3));
        machine.done();
    } else if (!action.empty() && !is_among(action, "list show freeze check cache debug uninstall config")) {
        machine.miss("rigup does not know what it does");
    }
}

} // namespace rigup::importing
