#include "cli/command.hpp"
#include "cli/completion_scripts.hpp"
#include "cli/output.hpp"
#include "recipe/fields.hpp"
#include "recipe/shipped.hpp"

namespace rigup::cli {
namespace {

Completion completion_for(const Option& option) {
    const bool stands_alone = !option.names.starts_with('-');
    Completion completion{.flags = stands_alone ? Strings() : split(option.names, ","),
                          .help = option.help,
                          .takes_value = option.takes != Option::Takes::nothing,
                          .words = option.choices};
    const std::string& value = stands_alone ? option.names : option.value_name;
    if (value == "DIR") {
        completion.paths = Completion::Paths::folders;
    } else if (value == "FILE" || value == "PATH" || value == "OLD" || value == "NEW") {
        completion.paths = Completion::Paths::files;
    }
    if (value == "RECIPE" || option.names.ends_with("--file")) {
        completion.words = keys_of(shipped_recipes());
    } else if (option.names == "--platform") {
        completion.words = split(platform_names, " ");
    }
    return completion;
}

int print_completions(Session& /*session*/, const Arguments& arguments) {
    std::vector<Subcommand> commands{{.options = shared_options()}};
    commands.front().options.push_back({.names = "-h,--help", .help = "Print the help"});
    commands.append_range(all_commands());
    std::vector<CommandCompletion> completions;
    for (const auto& command : commands) {
        auto& completion = completions.emplace_back(CommandCompletion{
            .name = command.name, .summary = command.summary, .takes_command = command.takes_command});
        std::ranges::transform(command.options, std::back_inserter(completion.options), completion_for);
    }
    const std::string shell = arguments.value("SHELL");
    print((shell == "bash" ? bash_completions : shell == "zsh" ? zsh_completions : fish_completions)(completions));
    return 0;
}

} // namespace

Subcommand completions_command() {
    return {"completions",
            "Print a shell's completion script",
            {{.names = "SHELL",
              .takes = Option::Takes::value,
              .help = "The shell",
              .choices = {"bash", "zsh", "fish"},
              .is_required = true}},
            print_completions};
}

} // namespace rigup::cli
