#include "base/reporter.hpp"

#include "base/text.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace rigup {
namespace {

using namespace std::chrono_literals;

constexpr int red = 31;
constexpr int yellow = 33;
constexpr int cyan = 36;
constexpr auto redraw_interval = 100ms;
constexpr auto plain_line_interval = 10s;

} // namespace

Reporter::Reporter(Style style)
    : style_(style),
      logger_(std::make_unique<spdlog::logger>("rigup", std::make_shared<spdlog::sinks::stderr_sink_st>())) {
    const bool verbose = style.verbosity == Verbosity::verbose;
    logger_->set_pattern(verbose ? "[%T.%e] %v" : "%v");
    logger_->set_level(verbose                               ? spdlog::level::debug
                       : style.verbosity == Verbosity::quiet ? spdlog::level::warn
                                                             : spdlog::level::info);
    style_.live = style.live && style.verbosity != Verbosity::quiet;
}

Reporter::~Reporter() = default;

std::string Reporter::label(std::string_view word, int color) const {
    return style_.color ? fmt::format("\x1b[1;{}m{}:\x1b[0m ", color, word) : fmt::format("{}: ", word);
}

void Reporter::say(Level level, const std::string& text) {
    const auto severity = static_cast<spdlog::level::level_enum>(spdlog::level::debug + std::to_underlying(level));
    if (!logger_->should_log(severity)) {
        return;
    }
    draw("");
    const std::scoped_lock lock(mutex_);
    logger_->log(severity, level == Level::warning ? label("warning", yellow) + text : text);
}

namespace {

/// A message may quote a user's text, of any length.
std::string with_short_lines(std::string_view text) {
    constexpr size_t half = 1000;
    Strings lines = lines_of(text);
    for (auto& line : lines) {
        if (line.size() > 2 * half) {
            line.replace(half, line.size() - (2 * half), " ... ");
        }
    }
    return join(lines, "\n");
}

} // namespace

void Reporter::report(const Error& error) {
    std::string text = label("error", red) + error.what();
    for (const auto& cause : error.causes()) {
        text += "\n  " + label("cause", red) + replace_all(trim(cause), "\n", "\n    ");
    }
    if (!error.hint().empty()) {
        text += "\n  " + label("hint", cyan) + error.hint();
    }
    say(Level::error, with_short_lines(text));
}

void Reporter::draw(const std::string& line) {
    const std::scoped_lock lock(mutex_);
    if (drawn_ || !line.empty()) {
        std::ignore = std::fputs(("\r\x1b[K" + line).c_str(), stderr);
    }
    drawn_ = !line.empty();
}

Progress::Progress(Reporter& reporter, std::string label, uint64_t total)
    : reporter_(reporter), label_(std::move(label)), total_(std::max<uint64_t>(total, 1)),
      due_(reporter.style_.live ? started_ : started_ + plain_line_interval) {}

Progress::~Progress() {
    reporter_.draw("");
}

void Progress::advance(uint64_t bytes) {
    const std::scoped_lock lock(mutex_);
    done_ = std::min(done_ + bytes, total_);
    const auto now = Clock::now();
    if (now < due_) {
        return;
    }
    const double seconds = std::max(std::chrono::duration<double>(now - started_).count(), 0.001);
    const std::string figures = fmt::format("{:3}% of {}, {}/s", done_ * 100 / total_, format_bytes(total_),
                                            format_bytes(static_cast<uint64_t>(static_cast<double>(done_) / seconds)));
    if (reporter_.style_.live) {
        constexpr size_t width = 30;
        reporter_.draw(fmt::format("{} [{:<{}}] {}", label_, std::string(done_ * width / total_, '='), width, figures));
        due_ = now + redraw_interval;
    } else {
        reporter_.info("{}: {}", label_, figures);
        due_ = now + plain_line_interval;
    }
}

} // namespace rigup
