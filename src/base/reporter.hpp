#pragma once

#include "base/error.hpp"
#include "base/stream.hpp"

#include <chrono>
#include <memory>
#include <mutex>

namespace spdlog {
class logger;
}

namespace rigup {

/// Everything that rigup says on stderr. Safe to use from any thread.
class Reporter : Immovable {
public:
    enum class Verbosity : uint8_t { quiet, normal, verbose };
    struct Style {
        Verbosity verbosity = Verbosity::normal;
        bool color = false;
        /// Whether a line can be redrawn.
        bool live = false;
    };

    explicit Reporter(Style style);
    ~Reporter();

    template <class... Args>
    void debug(fmt::format_string<Args...> format, Args&&... args) {
        say(Level::debug, fmt::format(format, std::forward<Args>(args)...));
    }
    template <class... Args>
    void info(fmt::format_string<Args...> format, Args&&... args) {
        say(Level::info, fmt::format(format, std::forward<Args>(args)...));
    }
    template <class... Args>
    void warn(fmt::format_string<Args...> format, Args&&... args) {
        say(Level::warning, fmt::format(format, std::forward<Args>(args)...));
    }
    void report(const Error& error);

private:
    friend class Progress;
    enum class Level : uint8_t { debug, info, warning, error };

    void say(Level level, const std::string& text);
    /// Replaces the line that is being redrawn.
    void draw(const std::string& line);
    std::string label(std::string_view word, int color) const;

    Style style_;
    std::unique_ptr<spdlog::logger> logger_;
    std::mutex mutex_;
    bool drawn_ = false;
};

/// Bytes done out of a total: a bar on a terminal, and a plain line now and then elsewhere.
class Progress : Immovable {
public:
    Progress(Reporter& reporter, std::string label, uint64_t total);
    ~Progress();
    void advance(uint64_t bytes);

private:
    using Clock = std::chrono::steady_clock;
    Reporter& reporter_;
    std::string label_;
    uint64_t total_;
    uint64_t done_ = 0;
    std::mutex mutex_;
    Clock::time_point started_ = Clock::now();
    Clock::time_point due_;
};

} // namespace rigup
