#include "base/parallel.hpp"

#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace rigup {

void parallel_for(size_t count, const std::function<void(size_t)>& work, size_t threads) {
    std::atomic<size_t> next = 0;
    std::mutex mutex;
    std::exception_ptr failure;
    size_t failed_item = count;
    const auto take_items = [&] {
        for (size_t item = next++; item < count; item = next++) {
            try {
                work(item);
            } catch (...) {
                next = count;
                const std::scoped_lock lock(mutex);
                if (item < failed_item) {
                    failed_item = item;
                    failure = std::current_exception();
                }
            }
        }
    };
    {
        std::vector<std::jthread> helpers;
        for (size_t started = 1; started < std::min(threads, count) && next < count; ++started) {
            helpers.emplace_back(take_items);
        }
        take_items();
    }
    if (failure) {
        std::rethrow_exception(failure);
    }
}

} // namespace rigup
