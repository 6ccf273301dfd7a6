#pragma once

#include "base/stream.hpp"

#include <cstdio>
#include <cstdlib>
#include <span>

// libsolv names a member `requires`, which C++ reserves.
#pragma GCC diagnostic push
#ifdef __clang__
#pragma clang diagnostic ignored "-Wkeyword-macro"
#endif
#define requires requirements
#include <solv/evr.h>
#include <solv/pool.h>

#include <solv/conda.h>
#include <solv/problems.h>
#include <solv/repo.h>
#include <solv/solver.h>
#undef requires
#pragma GCC diagnostic pop

namespace rigup {

class IdQueue : Immovable {
public:
    IdQueue() { queue_init(&queue_); }
    ~IdQueue() { queue_free(&queue_); }

    Queue* get() { return &queue_; }
    std::span<const Id> ids() const { return {queue_.elements, static_cast<size_t>(queue_.count)}; }

private:
    Queue queue_{};
};

} // namespace rigup
