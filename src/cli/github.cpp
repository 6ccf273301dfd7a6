#include "cli/github.hpp"

#include "handoff/checkout.hpp"
#include "handoff/formats.hpp"

#include <fcntl.h>

#include <cstdio>

namespace rigup::cli {
namespace {

bool is_on_github(const Variables& variables) {
    return is_enabled(variables, "GITHUB_ACTIONS");
}

std::string escape_command_data(std::string_view text) {
    return replace_all(replace_all(replace_all(text, "%", "%25"), "\r", "%0D"), "\n", "%0A");
}

std::string escape_command_property(std::string_view text) {
    return replace_all(replace_all(escape_command_data(text), ":", "%3A"), ",", "%2C");
}

void send_workflow_command(std::string_view command, std::string_view data) {
    std::ignore = std::fputs(fmt::format("::{}::{}\n", command, escape_command_data(data)).c_str(), stderr);
}

/// For a message that starts with `FILE:LINE: `, the properties that put it beside that line.
std::string annotation_place(std::string_view message, const Variables& variables) {
    const std::string_view origin = cut(message, ": ").first;
    const size_t colon = origin.rfind(':');
    const auto line = parse_count(origin.substr(colon + 1));
    std::error_code ignored;
    const fs::path file = fs::canonical(origin.substr(0, colon), ignored);
    const fs::path workspace = fs::canonical(value_of(variables, "GITHUB_WORKSPACE"), ignored);
    if (!line || file.empty() || workspace.empty() || !lies_within(file, workspace)) {
        return "";
    }
    return fmt::format(",file={},line={}", escape_command_property(file.lexically_relative(workspace).native()), *line);
}

std::string markdown_text(std::string_view text) {
    std::string escaped;
    for (const char c : text) {
        if (std::string_view("\\`*_[]<>|&~$#!@:").contains(c)) {
            escaped += '\\';
        }
        escaped += c == '\n' || c == '\r' ? ' ' : c;
    }
    return escaped;
}

std::string step_summary(const Toolchain& toolchain, const StepReport& report) {
    Strings requested;
    uint64_t size = 0;
    for (const auto& package : toolchain.packages) {
        size += package->size;
        if (toolchain.requested.contains(package->name)) {
            requested.push_back(package->title());
        }
    }
    auto rows = report.rows;
    rows.emplace_back("Packages", fmt::format("{}, in {} of archives", toolchain.packages.size(), format_bytes(size)));
    rows.emplace_back("Asked for", join_some(requested, 30));
    std::string text = fmt::format("\n### {}\n\n| Variant | {} |\n| --- | --- |\n", report.heading,
                                   markdown_text(target_text(toolchain.platform, toolchain.variant)));
    for (const auto& [name, value] : rows) {
        if (!value.empty()) {
            text += fmt::format("| {} | {} |\n", name, markdown_text(value));
        }
    }
    return text + "\n";
}

} // namespace

LogGroup::LogGroup(Session& session, const Arguments& arguments)
    : is_open_(is_on_github(session.variables()) && !arguments.has("--quiet")) {
    if (is_open_) {
        const Recipe& recipe = session.recipe();
        send_workflow_command("group", "Install the toolchain for " + target_text(recipe.platform, recipe.variant));
    }
}

LogGroup::~LogGroup() {
    if (is_open_) {
        std::ignore = std::fputs("::endgroup::\n", stderr);
    }
}

void annotate_for_github(const Error& error, const Variables& variables) {
    if (!is_on_github(variables)) {
        return;
    }
    Strings lines{error.what()};
    lines.append_range(error.causes());
    if (!error.hint().empty()) {
        lines.push_back(error.hint());
    }
    send_workflow_command("error title=rigup" + annotation_place(error.what(), variables), join(lines, "\n"));
}

void append_to_runner_file(const fs::path& file, std::string_view text) {
    File::open(file, O_WRONLY | O_APPEND | O_CREAT).write(text);
}

void report_to_github(Session& session, const StepReport& report) {
    const auto append = [&](const char* variable, std::string_view text) {
        try {
            if (const std::string file = value_of(session.variables(), variable); !file.empty()) {
                append_to_runner_file(file, text);
            }
        } catch (const Error& error) {
            session.reporter().warn("{}: {}", variable, error.what());
        }
    };
    std::string outputs;
    for (const auto& [name, value] : report.outputs) {
        outputs += github_assignment(name, value);
    }
    append("GITHUB_OUTPUT", outputs);
    append("GITHUB_STEP_SUMMARY", step_summary(session.toolchain(), report));
}

} // namespace rigup::cli
