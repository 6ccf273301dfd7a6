#include "net/libcurl.hpp"

#include "base/shared_library.hpp"

namespace rigup {
namespace {

Libcurl load_libcurl() {
    const SharedLibrary library("libcurl.so.4");
    Libcurl calls{};
    library.find(calls.easy_cleanup, "curl_easy_cleanup");
    library.find(calls.easy_getinfo, "curl_easy_getinfo");
    library.find(calls.easy_header, "curl_easy_header");
    library.find(calls.easy_init, "curl_easy_init");
    library.find(calls.easy_perform, "curl_easy_perform");
    library.find(calls.easy_reset, "curl_easy_reset");
    library.find(calls.easy_setopt, "curl_easy_setopt");
    library.find(calls.easy_strerror, "curl_easy_strerror");
    library.find(calls.free, "curl_free");
    library.find(calls.slist_append, "curl_slist_append");
    library.find(calls.slist_free_all, "curl_slist_free_all");
    library.find(calls.url, "curl_url");
    library.find(calls.url_cleanup, "curl_url_cleanup");
    library.find(calls.url_get, "curl_url_get");
    library.find(calls.url_set, "curl_url_set");
    return calls;
}

} // namespace

const Libcurl& libcurl() {
    static const Libcurl calls = load_libcurl();
    return calls;
}

} // namespace rigup
