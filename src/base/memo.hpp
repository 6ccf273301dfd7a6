#pragma once

#include "base/error.hpp"

#include <map>
#include <mutex>
#include <optional>

namespace rigup {

/// Computes each key's value once, however many threads ask. A failure is remembered too.
template <class Key, class Value>
class Memo {
public:
    /// The reference lives as long as the memo.
    const Value& get(const Key& key, const auto& compute) {
        std::unique_lock table_lock(mutex_);
        Slot& slot = slots_[key];
        table_lock.unlock();
        const std::scoped_lock slot_lock(slot.mutex);
        if (slot.failure) {
            throw Error(*slot.failure);
        }
        try {
            return slot.value ? *slot.value : slot.value.emplace(compute());
        } catch (const Error& error) {
            slot.failure = error;
            throw;
        }
    }

    /// Whether `get` has been called for the key.
    bool has(const Key& key) {
        const std::scoped_lock lock(mutex_);
        return slots_.contains(key);
    }

private:
    struct Slot {
        std::mutex mutex;
        std::optional<Value> value;
        std::optional<Error> failure;
    };
    std::mutex mutex_;
    std::map<Key, Slot> slots_;
};

} // namespace rigup
