#pragma once

#include "base/error.hpp"

#include <dlfcn.h>

namespace rigup {

/// A library that is loaded when it is needed, because it and those behind it would slow every start. It stays loaded.
class SharedLibrary {
public:
    explicit SharedLibrary(const char* name) : name_(name), handle_(dlopen(name, RTLD_LAZY)) {
        if (handle_ == nullptr) {
            throw Error("cannot load {}", name)
                .because(dlerror()); // NOLINT(concurrency-mt-unsafe): glibc's is per thread
        }
    }

    template <class Call>
    void find(Call& call, const char* symbol) const {
        call = reinterpret_cast<Call>(dlsym(handle_, symbol));
        if (call == nullptr) {
            throw Error("{} is too old: it lacks {}", name_, symbol);
        }
    }

private:
    const char* name_;
    void* handle_;
};

} // namespace rigup
