#include "net/libcurl.hpp"

#include "base/error.hpp"

#include <dlfcn.h>

namespace rigup {
namespace {

Libcurl load_libcurl() {
    void* library = dlopen("libcurl.so.4", RTLD_LAZY);
    if (library == nullptr) {
        throw Error("cannot load libcurl").because(dlerror()); // NOLINT(concurrency-mt-unsafe): glibc's is per thread
    }
    Libcurl calls{};
    const auto find = [&]<class Call>(Call& call, const char* name) {
        call = reinterpret_cast<Call>(dlsym(library, name));
        if (call == nullptr) {
            throw Error("libcurl is too old: it lacks {}", name);
        }
    };
    find(calls.easy_cleanup, "curl_easy_cleanup");
    find(calls.easy_getinfo, "curl_easy_getinfo");
    find(calls.easy_header, "curl_easy_header");
    find(calls.easy_init, "curl_easy_init");
    find(calls.easy_perform, "curl_easy_perform");
    find(calls.easy_reset, "curl_easy_reset");
    find(calls.easy_setopt, "curl_easy_setopt");
    find(calls.easy_strerror, "curl_easy_strerror");
    find(calls.free, "curl_free");
    find(calls.slist_append, "curl_slist_append");
    find(calls.slist_free_all, "curl_slist_free_all");
    find(calls.url, "curl_url");
    find(calls.url_cleanup, "curl_url_cleanup");
    find(calls.url_get, "curl_url_get");
    find(calls.url_set, "curl_url_set");
    return calls;
}

} // namespace

const Libcurl& libcurl() {
    static const Libcurl calls = load_libcurl();
    return calls;
}

} // namespace rigup
