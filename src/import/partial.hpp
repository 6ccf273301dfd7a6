#pragma once

#include "base/text.hpp"

// Much of a workflow is decided only when it runs. Such a part travels inside ordinary text as a mark that names its
// source. A mark has no spaces, quotes or punctuation, so it passes through any splitting in one piece.

namespace rigup::importing {

/// `source` is for messages: "github.ref", "$HOME", "the output of `date`".
std::string unknown(std::string_view source);
bool is_known(std::string_view text);
/// The source of the first unknown part; empty when there is none.
std::string source_of(std::string_view text);
/// Replaces the unknown parts whose sources are in `values`.
std::string fill_unknowns(std::string_view text, const StringMap& values);

/// What a condition comes to.
struct Truth {
    bool holds = true;
    /// What it depends on, when it is not known.
    std::string doubt;

    bool is(bool wanted) const { return doubt.empty() && holds == wanted; }
    Truth operator!() const { return {!holds, doubt}; }
    Truth both(const Truth& other) const { return is(false) || (!is(true) && !other.is(false)) ? *this : other; }
    Truth either(const Truth& other) const { return !(!*this).both(!other); }
};

/// Whether a variable, an input or an option of this name would hold a credential.
bool is_secret_name(std::string_view name);
/// Drops the login and the query of every URL in `text`.
std::string without_logins(std::string_view text);
/// Whether `text` has a URL with a login, a `password=...`, or a token of a well-known form.
bool has_credentials(std::string_view text);
/// One line with no credentials, for a message or a comment.
std::string printable(std::string_view text);

/// Whether `word` matches one of the space-separated `patterns`, in which `*` is a wildcard.
bool is_among(std::string_view word, std::string_view patterns);
/// The digits and dots that `text` starts with, less a last dot.
std::string leading_version(std::string_view text);

} // namespace rigup::importing
