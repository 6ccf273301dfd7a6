#include "net/downloads.hpp"

#include "base/digest.hpp"
#include "base/parallel.hpp"
#include "net/range_queue.hpp"

#include <atomic>
#include <set>

namespace rigup {
namespace {

/// Each reader holds a decompressor's window and write buffers.
constexpr size_t most_readers = 8;
/// Small enough to still be in the processor's cache when the decompressor follows the hash.
constexpr size_t slice_size = 512 * kibibyte;

class VerifiedSource final : public Source {
public:
    VerifiedSource(RangeQueue& queue, RangeQueue::Ticket ticket, const std::string& expected)
        : queue_(queue), ticket_(std::move(ticket)), expected_(expected) {}
    ~VerifiedSource() override { queue_.abandon(ticket_); }

    /// Throws what stopped the transfer.
    void await_bytes() {
        if (range_.empty() && actual_.empty()) {
            range_ = queue_.next_range(ticket_);
            actual_ = range_.empty() ? hash_.finish() : "";
        }
    }

    std::string_view read() override {
        await_bytes();
        if (is_wrong()) {
            throw hash_mismatch(expected_, actual_);
        }
        const auto slice = range_.substr(0, slice_size);
        range_.remove_prefix(slice.size());
        hash_.update(slice);
        return slice;
    }

    bool is_wrong() const { return !actual_.empty() && actual_ != expected_; }

private:
    RangeQueue& queue_;
    RangeQueue::Ticket ticket_;
    const std::string& expected_;
    std::string_view range_;
    Sha256 hash_;
    std::string actual_;
};

/// Damage usually upsets the decompressor before the hash is known, so the hash is asked what the cause was.
void consume_blaming_damage(const Download& download, VerifiedSource& source) {
    try {
        download.consume(source);
    } catch (const Error& error) {
        if (error.system_code() == 0) {
            drain(source);
        }
        throw;
    }
}

void consume_first_sound_copy(Http& http, RangeQueue& queue, RangeQueue::Ticket ticket, const Download& download) {
    std::set<std::string> tried;
    for (size_t attempt = 1;; ++attempt) {
        VerifiedSource source(queue, std::move(ticket), download.sha256);
        Strings urls;
        try {
            consume_blaming_damage(download, source);
            return;
        } catch (const HttpError&) {
            // Mirrors that give their own links to a file are tried one by one.
            tried.insert_range(download.urls(attempt - 1));
            urls = download.urls(attempt);
            if (std::ranges::all_of(urls, [&](const auto& url) { return tried.contains(url); })) {
                throw;
            }
        } catch (const Error&) {
            if (!source.is_wrong() || !tried.insert(download.urls(attempt - 1).front()).second) {
                throw;
            }
            http.reporter().warn("{} arrived with the wrong hash; fetching it again", download.name);
            urls = download.urls(attempt);
        }
        ticket = queue.add([urls = std::move(urls)] { return urls; }, download.size);
    }
}

using FirstUrls = std::function<Strings(const Download&)>;
using Consumer = std::function<void(RangeQueue&, RangeQueue::Ticket, const Download&)>;

void consume_all(Http& http, std::vector<Download> downloads, const Sender& send, const FirstUrls& urls,
                 const Consumer& consume_one) {
    std::ranges::stable_sort(downloads, std::greater(), &Download::size);
    uint64_t total = 0;
    for (const auto& download : downloads) {
        total += download.size;
    }
    Progress progress(http.reporter(), "Fetching", total);
    RangeQueue queue(http, progress, send);
    std::vector<RangeQueue::Ticket> tickets;
    tickets.reserve(downloads.size());
    for (const auto& download : downloads) {
        tickets.push_back(queue.add([&] { return urls(download); }, download.size));
    }
    std::atomic<bool> has_failed = false;
    const auto consume = [&](size_t i) {
        try {
            in_context(fmt::format("cannot {} {}", downloads[i].purpose, downloads[i].name),
                       [&] { consume_one(queue, tickets[i], downloads[i]); });
        } catch (...) {
            if (!has_failed.exchange(true)) {
                queue.abandon_all();
                throw;
            }
        }
    };
    // One reader more than cores keeps them busy while another waits for its next range.
    parallel_for(downloads.size(), consume, std::min(core_count() + 1, most_readers));
}

} // namespace

void download_all(Http& http, std::vector<Download> downloads) {
    consume_all(
        http, std::move(downloads), {}, [](const Download& download) { return download.urls(0); },
        std::bind_front(consume_first_sound_copy, std::ref(http)));
}

std::vector<Download> download_copies(Http& http, std::vector<Download> downloads, const Copies& copies) {
    std::mutex mutex;
    std::vector<Download> missing;
    const auto consume_or_pass = [&](RangeQueue& queue, RangeQueue::Ticket ticket, const Download& download) {
        VerifiedSource source(queue, std::move(ticket), download.sha256);
        try {
            // A miss is usual here, and should not cost what the consumer sets up.
            source.await_bytes();
            consume_blaming_damage(download, source);
        } catch (const Error& error) {
            if (!source.is_wrong() && dynamic_cast<const HttpError*>(&error) == nullptr) {
                throw;
            }
            copies.on_failure(download, error);
            const std::scoped_lock lock(mutex);
            missing.push_back(download);
        }
    };
    consume_all(
        http, std::move(downloads), copies.send,
        [&](const Download& download) { return Strings{copies.url(download)}; }, consume_or_pass);
    return missing;
}

} // namespace rigup
