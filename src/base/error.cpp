#include "base/error.hpp"

#include <system_error>

namespace rigup {

Error Error::because(std::string cause) && {
    causes_.push_back(std::move(cause));
    return std::move(*this);
}

Error Error::with_hint(std::string hint) && {
    hint_ = std::move(hint);
    return std::move(*this);
}

Error Error::as_usage() && {
    usage_ = true;
    return std::move(*this);
}

void Error::wrap(std::string message) {
    causes_.insert(causes_.begin(), std::exchange(message_, std::move(message)));
}

Error explain_errno(Error error, int code) {
    error.system_code_ = code;
    error.causes_.push_back(std::generic_category().message(code));
    if (code == ENOSPC || code == EDQUOT) {
        return std::move(error).with_hint("free some disk space, for example with `rigup cache prune`");
    }
    return error;
}

} // namespace rigup
