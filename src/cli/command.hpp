#pragma once

#include "base/text.hpp"

namespace rigup::cli {

class Session;

struct Option {
    enum class Takes : uint8_t { nothing, value, values, optional_values };

    /// `--prefix`, `-o,--output`, or a word in capitals for what stands by itself.
    std::string names;
    Takes takes = Takes::nothing;
    std::string help;
    std::string value_name;
    Strings choices;
    bool is_required = false;
};

/// What was typed, by each option's last name.
class Arguments {
public:
    void add(const std::string& name, Strings values) { values_[name] = std::move(values); }

    bool has(const std::string& name) const { return values_.contains(name); }
    Strings values(const std::string& name) const { return has(name) ? values_.at(name) : Strings(); }
    std::string value(const std::string& name, const std::string& otherwise = "") const {
        return values(name).empty() ? otherwise : values(name).back();
    }

private:
    std::map<std::string, Strings> values_;
};

struct Subcommand {
    std::string name;
    std::string summary;
    std::vector<Option> options;
    /// Returns the exit status.
    std::function<int(Session&, const Arguments&)> run;
    /// Everything from the first word that is no option is the argument COMMAND.
    bool takes_command = false;
};

/// In the order of `rigup --help`.
std::vector<Subcommand> all_commands();
/// Accepted before or after any command.
std::vector<Option> shared_options();
Option prefix_option();

Subcommand build_command();
Subcommand bundle_command();
Subcommand cache_command();
Subcommand completions_command();
Subcommand diff_command();
Subcommand doctor_command();
Subcommand env_command();
Subcommand export_command();
Subcommand host_command();
Subcommand image_command();
Subcommand import_command();
Subcommand init_command();
Subcommand install_command();
Subcommand licenses_command();
Subcommand list_command();
Subcommand lock_command();
Subcommand matrix_command();
Subcommand run_command();
Subcommand sbom_command();
Subcommand schema_command();
Subcommand shell_command();
Subcommand sysroot_command();
Subcommand verify_command();
Subcommand why_command();

} // namespace rigup::cli
