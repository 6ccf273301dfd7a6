#include "import/commands.hpp"

#include "base/path.hpp"

#include <array>

namespace rigup::importing {
namespace {

/// A program that runs its operands as a command, and its options that take a value.
struct Wrapper {
    std::string_view names;
    std::string_view valued;
    size_t own_operands = 0;
};

constexpr std::array wrappers = std::to_array<Wrapper>({{"sudo", "-u -g --user"},
                                                        {"env", "-u --unset"},
                                                        {"time nohup exec retry builtin call xvfb-run", ""},
                                                        {"nice ionice stdbuf", "-n -c -o -e"},
                                                        {"timeout", "-s -k --signal --kill-after", 1}});

constexpr std::string_view programs_that_only_report =
    "ls ll dir df du free pwd printenv env whoami id date sleep nvidia-smi rocm-smi rocminfo lscpu lsblk ldd tree wc "
    "sha256sum shasum md5sum file stat hostname sw_vers ldconfig hash set shopt trap wait sync ulimit umask which "
    "where whereis type grep egrep sort uniq head tail less jq diff readelf objdump nm sysctl nvcc getconf find cat "
    "sed awk tr cut printf dirname basename realpath readlink mktemp read getopts uname xargs deactivate top ps "
    "write-host write-error write-warning get-* select-* format-* where-object test-path set-psdebug";

std::string program_of(const Command& command) {
    std::string name = lowercase(name_of(replace_all(command.words.front(), "\\", "/")));
    name = fill_unknowns(name, {{"$CONDA_EXE", "conda"}, {"$MAMBA_EXE", "mamba"}});
    name.resize(name.size() - (is_among(name, "*.exe *.bat") ? 4 : 0));
    const std::string bare(trim(name, "0123456789."));
    return is_among(bare, "python pip") ? bare : name == "py" ? "python" : name;
}

/// What a remark calls the command. Arguments may be private, so only a subcommand or a script is named.
std::string subject_of(const Command& command, const std::string& program) {
    const std::string second = Options(command.words, "").operand(0);
    const bool has_subcommand =
        is_among(program, "bash sh source . python pip uv conda mamba micromamba apt* yum dnf npm "
                          "git docker brew choco cargo rustup poetry pipx");
    const bool is_plain =
        std::ranges::all_of(second, [](char c) { return is_word_character(c) || c == '/' || c == '.' || c == '-'; });
    if (!is_known(command.words.front())) {
        return "a command";
    }
    return "`" +
           printable(command.words.front() +
                     (has_subcommand && is_plain
                          ? (command.words.size() > 1 && command.words[1] == "-m" ? " -m " : " ") + second
                          : "")) +
           "`";
}

/// Drops the first of the command's words if that only starts another command.
bool unwrap(Command& command, const std::string& program) {
    const auto* wrapper =
        std::ranges::find_if(wrappers, [&](const Wrapper& row) { return is_among(program, row.names); });
    Strings inner;
    if (wrapper != wrappers.end()) {
        const Options options(command.words, wrapper->valued, true);
        inner = options.operands_from(wrapper->own_operands);
        command.timeout = program == "timeout" ? options.operand(0) : command.timeout;
    } else if (program == "scl" && command.words.size() > 4 && command.words[3] == "--") {
        inner.assign(command.words.begin() + 4, command.words.end());
    } else if (program == "python") {
        const Options options(command.words, "-W -X", true);
        inner = options.has("-m") ? options.operands : Strings();
        if (!inner.empty() && is_among(inner.front(), "build venv virtualenv")) {
            return false;
        }
    } else if (is_among(program, "conda mamba micromamba uv poetry pdm") && command.words.size() > 2 &&
               command.words[1] == "run") {
        inner = Options({command.words.begin() + 1, command.words.end()},
                        "-n --name -p --prefix --cwd -r --root-prefix --python --with", true)
                    .operands;
    }
    while (!inner.empty() && inner.front().contains('=') && is_identifier(cut(inner.front(), "=").first)) {
        const auto [name, value] = cut(inner.front(), "=");
        command.assignments[std::string(name)] = value;
        inner.erase(inner.begin());
    }
    if (inner.empty()) {
        return false;
    }
    command.words = std::move(inner);
    return true;
}

/// `source FILE` for the files that switch a tool on.
bool play_activation(Machine& machine, const std::string& file) {
    if (is_among(file, "/opt/rh/*toolset-*/enable *scl_source")) {
        machine.set("gcc", "toolset");
    } else if (file == "/etc/os-release" && !machine.runner.ubuntu.empty()) {
        const Runner& runner = machine.runner;
        for (const auto& [name, value] : StringMap{{"ID", "ubuntu"},
                                                   {"VERSION_ID", runner.ubuntu},
                                                   {"VERSION_CODENAME", runner.codename},
                                                   {"UBUNTU_CODENAME", runner.codename}}) {
            machine.assign(name, value, false);
        }
    } else if (is_among(file, "/etc/bashrc /etc/profile */activate activate */conda.sh */mamba.sh */.bashrc "
                              "*/.bash_profile */.cargo/env")) {
        machine.done();
    } else {
        return false;
    }
    return true;
}

/// Reads a script that is in the repository, or that the job wrote or downloaded. False when there is none.
bool play_script(Machine& machine, const Command& command, const Strings& words, bool is_sourced, Result& result) {
    const std::string text = words.empty() || words.front() == "-" ? command.input : machine.read(words.front());
    const Strings arguments(words.begin() + (words.empty() ? 0 : 1), words.end());
    if (const std::string url = download_of(text); !url.empty()) {
        use_download(machine, text);
        play_installer(machine, url, arguments);
        return true;
    }
    const std::string file = words.empty() ? "" : machine.path(words.front());
    const bool is_powershell = file.ends_with(".ps1");
    const bool is_shell = text.starts_with("#!") ? cut(text, "\n").first.contains("sh") : !file.ends_with(".py");
    if (text.empty() || !is_known(text.substr(0, 1)) || text.contains('\0') || !(is_shell || is_powershell)) {
        return false;
    }
    Script script{text, machine.here.origin};
    if (!file.empty() && !machine.files.contains(file)) {
        script.origin = machine.checkout->origin(file);
        for (int line = 0, last = static_cast<int>(std::ranges::count(text, '\n')); line <= last; ++line) {
            script.offsets.push_back(line);
        }
    }
    machine.spend(machine.process.variables.size() * 16);
    Machine::Process caller = machine.process;
    for (const auto& [name, value] : command.assignments) {
        machine.assign(name, value, true);
    }
    if (!file.empty()) {
        machine.process.variables[is_sourced ? "BASH_SOURCE" : "0"] =
            machine.process.variables["BASH_SOURCE"] = {Machine::absolute(file)};
    }
    is_powershell ? play_powershell(machine, script) : void(result = play_shell(machine, script, arguments));
    if (!is_sourced) {
        machine.process = std::move(caller);
    }
    return true;
}

void miss_script(Machine& machine, const Command& command, const std::string& file) {
    machine.has_hidden_variables = true;
    if (!is_known(file)) {
        machine.miss("it depends on " + source_of(file));
    } else if (is_among(lowercase(name_of(file)), "build* *wheel* *_build.* *-build.*")) {
        record_build(machine, command, false);
    } else {
        machine.miss("the script is not in the repository");
    }
}

void play_interpreter(Machine& machine, const Command& command, const std::string& program, Result& result) {
    const Options options(command.words, "-o -O --rcfile", true);
    const bool is_sourced = program == "source" || program == ".";
    if (options.has("-c") && is_known(options.operand(0).substr(0, 1))) {
        const Scoped process(machine.process, machine.process);
        result = play_shell(machine, {options.operand(0), machine.here.origin}, options.operands_from(2));
    } else if (options.has("-c") && !download_of(options.operand(0)).empty()) {
        play_installer(machine, use_download(machine, options.operand(0)), options.operands_from(1));
    } else if (!is_sourced || !play_activation(machine, options.operand(0))) {
        Strings words = options.operands;
        if (options.has("-s")) {
            words.insert(words.begin(), "-");
        }
        if (!play_script(machine, command, words, is_sourced, result)) {
            miss_script(machine, command, options.operand(0));
        }
    }
}

/// `pipx run TOOL`, `uvx TOOL` and `uv tool install TOOL`.
void play_tool_runner(Machine& machine, Command command, const std::string& program) {
    const size_t own_words = program == "uvx" ? 0 : program == "uv" ? 2 : 1;
    const bool installs = own_words > 0 && command.words[own_words] == "install";
    const Options options({command.words.begin() + static_cast<ptrdiff_t>(own_words), command.words.end()},
                          "--spec --from --with --python -p", !installs);
    const std::string tool = options.has("--spec --from") ? options.value("--spec --from") : options.operand(0);
    add_requirement(machine, tool.contains("://") ? tool : replace_all(replace_all(tool, "@latest", ""), "@", "=="));
    if (!installs && !options.operands.empty()) {
        command.words = options.operands;
        command.words[0].resize(std::min(command.words[0].find_first_of("=<>@["), command.words[0].size()));
        if (command.words[0] == "build") {
            command.words.insert(command.words.begin(), {"python", "-m"});
        }
        play_command(machine, std::move(command));
    }
}

bool play_python_tool(Machine& machine, const Command& command, const std::string& program) {
    const Options options(command.words, "-p --python --directory --project");
    const std::string action = options.operand(0);
    if (program == "pip" || (program == "uv" && action == "pip")) {
        play_pip(machine, command);
    } else if (program == "uvx" || (program == "pipx" && is_among(action, "run install")) ||
               (program == "uv" && action == "tool" && is_among(options.operand(1), "run install"))) {
        play_tool_runner(machine, command, program);
    } else if (program == "uv" && action == "python" && is_among(options.operand(1), "install pin")) {
        set_python(machine, options.operand(2));
    } else if (is_among(program, "uv python pipx") && is_among(action, "venv virtualenv ensurepath ensurepip")) {
        options.has("-p --python") ? set_python(machine, options.value("-p --python")) : machine.done();
    } else if (is_among(program, "ensurepip virtualenv")) {
        machine.done();
    } else if (program == "cibuildwheel") {
        play_cibuildwheel(machine, command,
                          leading_version(cut(machine.setup.value("pip.packages", program), "==").second));
    } else {
        return false;
    }
    return true;
}

/// For a command that makes `gcc-12` the system's `gcc`.
bool choose_gcc(Machine& machine, const Strings& words) {
    for (const auto& word : words) {
        const auto [name, version] = cut(name_of(word), "-");
        if (is_among(name, "gcc g++") && parse_count(version)) {
            machine.set("gcc", std::string(version));
            return true;
        }
    }
    return false;
}

void play_program(Machine& machine, const Command& command, const std::string& program, Result& result) {
    const Options options(command.words, "");
    if (is_among(program, "cd pushd set-location push-location")) {
        if (program.starts_with("push")) {
            machine.assign("DIRSTACK", machine.process.folder, false);
        }
        const std::string to =
            options.operand(0) == "-" ? machine.variable("OLDPWD") : machine.path(options.operand(0));
        machine.assign("OLDPWD", machine.process.folder, false);
        machine.process.folder = machine.doubt.empty() ? to : unknown(machine.doubt);
        result = {};
    } else if (is_among(program, "popd pop-location")) {
        machine.process.folder = machine.variable("DIRSTACK");
    } else if (is_among(program, "bash sh zsh dash source . pwsh powershell") && !options.has("--version")) {
        play_interpreter(machine, command, program, result);
    } else if (play_build(machine, command) || play_python_tool(machine, command, program) ||
               (is_among(program, "update-alternatives ln") && choose_gcc(machine, command.words))) {
        result.status = {};
    } else if (is_among(program, "conda mamba micromamba")) {
        play_conda(machine, command);
        result.status = {};
    } else if (is_among(program, "apt apt-get aptitude apt-fast apt-key apt-cache apt-mark add-apt-repository "
                                 "apt-add-repository dpkg amdgpu-install yum dnf microdnf yum-config-manager rpm")) {
        play_package_manager(machine, command, is_among(program, "*apt* dpkg amdgpu-install") ? "apt" : "dnf");
        result.status = options.has("-l -s -q --list --status") ? result.status : Truth();
    } else if (is_among(program, "docker podman") && command.words.size() > 1 && command.words[1] == "run") {
        play_docker_run(machine, command);
    } else if (program == "python" && std::ranges::contains(command.words, "-c")) {
        if (is_among(options.operand(0), "*open(* *write* *subprocess* *system(* *shutil*")) {
            machine.miss("rigup does not read Python");
        }
    } else if (play_host_command(machine, command) || play_file_command(machine, command, result) ||
               is_among(program, programs_that_only_report) || options.has("--version --help") ||
               (options.operands.empty() && options.has("-V -v"))) {
        return;
    } else if (program == "git" && options.operand(0) == "clone") {
        machine.miss("a recipe can't hold a Git repository");
    } else if (is_among(program,
                        "git gh twine auditwheel delocate-* delvewheel pytest unittest aws scp ssh ccache sccache") ||
               (program == "docker" && is_among(options.operand(0), "pull login images info ps version"))) {
        machine.skip("it sets up no toolchain");
    } else if (!command.words.front().contains('/') && is_known(program)) {
        machine.has_hidden_variables |= program == "python";
        machine.miss("rigup does not know what it does");
    } else if (!play_script(machine, command, command.words, false, result)) {
        miss_script(machine, command, command.words.front());
    }
}

} // namespace

Result play_command(Machine& machine, Command command) {
    const auto level = deeper(machine);
    if (command.words.empty()) {
        return {};
    }
    std::string program;
    std::string interpreter;
    do {
        machine.spend(command.words.size() * 16);
        program = program_of(command);
        interpreter =
            is_among(command.words.front(), "/opt/python/cp*/bin/* python3.*") ? command.words.front() : interpreter;
        if (program == "scl") {
            machine.set("gcc", "toolset");
        }
    } while (unwrap(command, program));
    const Scoped what(machine.here.what, subject_of(command, program));
    if (!interpreter.empty()) {
        set_python(machine, interpreter);
    }
    // From here on a program is called by its plain name, unless it is a script.
    if (is_among(program, "python pip conda mamba micromamba uv cmake rm tee cat echo")) {
        command.words.front() = program;
    }
    if (auto computed = compute(machine, command)) {
        return *computed;
    }
    const std::string source = "the outcome of " + machine.here.what;
    Result result{{true, command.is_tested ? source : ""}, unknown(source)};
    play_program(machine, command, program, result);
    return result;
}

} // namespace rigup::importing
