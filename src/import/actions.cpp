#include "import/actions.hpp"

#include "import/commands.hpp"

#include <array>

namespace rigup::importing {
namespace {

struct ActionCall {
    Machine& machine;
    const Value& with;
    /// What follows the @.
    std::string version;

    std::string input(std::string_view name, const std::string& otherwise = "") const {
        const std::string text(trim(with.at(name).shown()));
        return text.empty() ? otherwise : text;
    }

    /// One that is not known is remarked on, and is off.
    bool is_on(std::string_view name, bool by_default) const {
        const std::string text = input(name, by_default ? "true" : "false");
        return (is_known(text) || machine.can_carry(text)) && lowercase(text) == "true";
    }

    /// The version in the input `name`, or in the file that `name-file` names.
    std::string version_in(const std::string& name) const {
        const std::string file = input(name + "-file");
        const Strings lines =
            split(input(name, file.empty() || file.ends_with(".toml") ? "" : machine.read(file)), "\n");
        if (lines.size() > 1) {
            machine.miss("of several versions, only the last is carried over");
        }
        return lines.empty() ? "" : lines.back();
    }

    void add_tool(const std::string& package, std::string_view wanted) const {
        consume(wanted, "v");
        const std::string number = leading_version(wanted);
        if (number.empty() && !wanted.empty() && !is_among(wanted, "latest stable current node lts/* master main")) {
            machine.miss(is_known(wanted) ? fmt::format("conda-forge has no {} `{}`", package, wanted)
                                          : "it depends on " + source_of(wanted));
        } else {
            add_conda_packages(machine, {number.empty() ? package : package + "=" + number}, {});
        }
    }
};

void setup_python(const ActionCall& call) {
    const std::string version = call.version_in("python-version");
    const bool is_free_threaded = call.is_on("freethreaded", false) && !version.ends_with('t');
    version.empty()
        ? (call.input("python-version-file").empty() ? call.machine.skip("it names no version")
                                                     : call.machine.miss("rigup finds no version in its file"))
        : set_python(call.machine, version + (is_free_threaded ? "t" : ""));
    call.machine.outputs["python-path"] = "python";
}

void setup_uv(const ActionCall& call) {
    call.add_tool("uv", call.input("version"));
    if (!call.input("python-version").empty()) {
        setup_python(call);
    }
}

void setup_conda(const ActionCall& call) {
    Machine& machine = call.machine;
    machine.conda_channels.append_range(split(call.input("channels", call.input("conda-channels")), ","));
    if (const std::string settings = call.input("condarc"); !settings.empty() && is_known(settings)) {
        const Strings lines = split(cut(settings, "channels:").second, "\n");
        for (auto line = lines.begin(); line != lines.end() && line->find_first_of("-[") == 0; ++line) {
            machine.conda_channels.append_range(split(line->substr(1), " ,]'\""));
        }
    }
    if (const std::string file = call.input("environment-file"); !file.empty() && file != "false") {
        add_conda_file(machine, file);
    }
    if (!call.input("python-version").empty()) {
        setup_python(call);
    }
    Strings words{"conda", "install"};
    for (const auto& word : split(call.input("create-args") + " " + call.input("extra-specs"), whitespace)) {
        words.emplace_back(trim(word, "'\""));
    }
    play_conda(machine, {words});
    if (!call.input("condarc-file").empty()) {
        machine.miss("rigup does not read `condarc-file`");
    }
}

void cuda_toolkit(const ActionCall& call) {
    Machine& machine = call.machine;
    if (call.input("cuda").empty()) {
        machine.miss("it names no version, and the action's default changes");
        return;
    }
    set_cuda(machine, call.input("cuda"));
    if (!machine.setup.has("cuda.version") || !machine.doubt.empty()) {
        return;
    }
    const auto names_in = [&](std::string_view input) {
        const std::string text = call.input(input, "[]");
        const auto list = machine.can_carry(text) ? Value::from_json(text) : Value();
        if (!list) {
            machine.miss(fmt::format("`{}` is not a JSON list", input));
        }
        return list ? list->texts() : Strings();
    };
    Strings names = names_in("sub-packages");
    for (auto& name : names) {
        name.insert(0, "cuda-");
    }
    // The action installs everything when no sub-package is named.
    names.append_range(names.empty() ? Strings{"cuda"} : names_in("non-cuda-sub-packages"));
    for (const auto& name : names) {
        if (name.contains("visual_studio")) {
            machine.skip("Visual Studio's integration is no part of a toolchain");
        } else if (!add_cuda_package(machine, name) && !add_vendor_package(machine, name, "apt")) {
            machine.miss(fmt::format("`cuda.packages` has no word for {}", name));
        }
    }
    machine.outputs["cuda"] = call.input("cuda");
    machine.outputs["CUDA_PATH"] = unknown("$CUDA_HOME");
    machine.next_environment["CUDA_PATH"] = {unknown("$CUDA_HOME")};
}

void free_disk_space(const ActionCall& call) {
    for (const auto& name : split("android dotnet haskell large-packages docker-images tool-cache", " ")) {
        if (call.is_on(name, name != "tool-cache")) {
            free_disk(call.machine, name);
        }
    }
    call.is_on("swap-storage", true) ? void(call.machine.set("host.swap", "0")) : call.machine.done();
}

void set_swap(const ActionCall& call, const std::string& size, const std::string& unit) {
    if (call.machine.can_carry(size)) {
        parse_size(size + unit) ? void(call.machine.set("host.swap", size + unit))
                                : call.machine.miss("the swap's size is not a number");
    }
}

void remove_software(const ActionCall& call) {
    for (const auto& name : split("android dotnet haskell codeql docker-images", " ")) {
        if (call.is_on("remove-" + name, false)) {
            free_disk(call.machine, name);
        }
    }
    call.machine.done();
}

void maximize_build_space(const ActionCall& call) {
    remove_software(call);
    set_swap(call, call.input("swap-size-mb", "4096"), "MiB");
    call.machine.skip("rigup does not join the runner's two disks");
}

void cibuildwheel(const ActionCall& call) {
    Command command{{"cibuildwheel", call.input("package-dir", ".")}};
    for (const std::string name : {"only", "config-file"}) {
        if (!call.input(name).empty()) {
            command.words.push_back("--" + name + "=" + call.input(name));
        }
    }
    play_cibuildwheel(call.machine, command,
                      call.version.starts_with('v') ? leading_version(call.version.substr(1)) : "");
}

void maturin(const ActionCall& call) {
    Machine& machine = call.machine;
    const std::string target = call.input("target");
    const std::string processor(machine.runner.platform.processor);
    if (!is_among(target, processor + " " + processor + "-*-gnu " + processor + "-*-darwin " + processor + "-*-msvc") &&
        !target.empty() && !(target == "x64" && processor == "x86_64")) {
        machine.miss("rigup does not cross-compile for " + target);
        return;
    }
    const std::string policy = call.input("manylinux", "auto");
    if (machine.runner.platform.is_linux() && is_among(policy, "auto 2014 2_17 2_2* 2_3*")) {
        const std::string name = is_among(policy, "auto 2014 2_17") ? "manylinux2014" : "manylinux_" + policy;
        machine.set("base", call.input("container", fmt::format("quay.io/pypa/{}_{}", name, processor)));
        play_shell(machine, {call.input("before-script-linux"), machine.here.origin});
    }
    call.add_tool("rust", call.input("rust-toolchain"));
    call.add_tool("maturin", call.input("maturin-version"));
    machine.process.folder = machine.path(call.input("working-directory"));
    play_shell(machine, {fmt::format("maturin {} {}", call.input("command", "build"),
                                     replace_all(call.input("args"), "\n", " ")),
                         machine.here.origin});
}

void docker_run(const ActionCall& call) {
    const std::string line = fmt::format("docker run {} {} sh -c {}", replace_all(call.input("options"), "\n", " "),
                                         shell_quote(call.input("image")), shell_quote(call.input("run")));
    play_shell(call.machine, {line, call.machine.here.origin});
}

struct KnownAction {
    std::string_view names;
    void (*play)(const ActionCall&);
};

constexpr std::array known_actions = std::to_array<KnownAction>({
    {"actions/setup-python deadsnakes/action quansight-labs/setup-python", setup_python},
    {"astral-sh/setup-uv", setup_uv},
    {"conda-incubator/setup-miniconda s-weigand/setup-conda  mamba-org/setup-micromamba "
     "mamba-org/provision-with-micromamba",
     setup_conda},
    {"*/cuda-toolkit", cuda_toolkit},
    {"jlumbroso/free-disk-space", free_disk_space},
    {"easimon/maximize-build-space", maximize_build_space},
    {"pierotofy/set-swap-space",
     [](const ActionCall& call) { set_swap(call, call.input("swap-size-gb", "10"), "GiB"); }},
    {"adityagarg8/remove-unwanted-software", remove_software},
    {"pyo3/maturin-action messense/maturin-action", maturin},
    {"addnab/docker-run-action", docker_run},
    {"docker/setup-qemu-action",
     [](const ActionCall& call) { call.machine.skip("each platform is built on its own processor"); }},
    {"pypa/cibuildwheel joerick/cibuildwheel", cibuildwheel},
    {"actions/setup-node", [](const ActionCall& call) { call.add_tool("nodejs", call.version_in("node-version")); }},
    {"actions/setup-go", [](const ActionCall& call) { call.add_tool("go", call.input("go-version")); }},
    {"actions/setup-java", [](const ActionCall& call) { call.add_tool("openjdk", call.input("java-version")); }},
    {"dtolnay/rust-toolchain",
     [](const ActionCall& call) {
         call.add_tool("rust", call.input("toolchain", call.version == "v1" ? "" : call.version));
     }},
    {"actions-rs/toolchain actions-rust-lang/setup-rust-toolchain",
     [](const ActionCall& call) { call.add_tool("rust", call.input("toolchain")); }},
    {"jwlawson/actions-setup-cmake",
     [](const ActionCall& call) { call.add_tool("cmake", call.input("cmake-version")); }},
    {"lukka/get-cmake",
     [](const ActionCall& call) {
         call.add_tool("cmake", trim(call.input("cmakeVersion"), "~^"));
         call.add_tool("ninja", trim(call.input("ninjaVersion"), "~^"));
     }},
    {"seanmiddleditch/gha-setup-ninja", [](const ActionCall& call) { call.add_tool("ninja", call.input("version")); }},
    {"bazelbuild/setup-bazelisk bazel-contrib/setup-bazel",
     [](const ActionCall& call) { call.add_tool("bazelisk", ""); }},
    {"hendrikmuhs/ccache-action", [](const ActionCall& call) { call.add_tool(call.input("variant", "ccache"), ""); }},
    {"mozilla-actions/sccache-action", [](const ActionCall& call) { call.add_tool("sccache", call.input("version")); }},
    {"awalsh128/cache-apt-pkgs-action",
     [](const ActionCall& call) {
         add_distro_packages(call.machine, split(call.input("packages"), whitespace), "apt");
     }},
    {"ilammy/msvc-dev-cmd microsoft/setup-msbuild",
     [](const ActionCall& call) { call.machine.miss("rigup does not provision Microsoft's compiler"); }},
    {"actions/cache* */rust-cache",
     [](const ActionCall& call) {
         // A toolchain is made from nothing, as on a cache miss.
         call.machine.outputs["cache-hit"] = "";
         call.machine.skip("it sets up no toolchain");
     }},
    {"actions/checkout *-artifact* *release* *publish* *upload* *login* *credentials* actions/github-script *attest* "
     "codecov/* step-security/* *slack* */paths-filter */changed-files *cancel*",
     [](const ActionCall& call) { call.machine.skip("it sets up no toolchain"); }},
});

} // namespace

void play_action(Machine& machine, const std::string& uses, const Value& with) {
    const auto [name, version] = cut(uses, "@");
    const auto* known = std::ranges::find_if(known_actions, [wanted = lowercase(name)](const KnownAction& action) {
        return is_among(wanted, action.names);
    });
    if (known == known_actions.end()) {
        machine.has_hidden_variables = true;
        machine.miss("rigup does not know this action");
    } else {
        known->play({machine, with, std::string(version)});
    }
}

} // namespace rigup::importing
