#include "base/bulk_io.hpp"

#include "base/memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

namespace rigup {
namespace {

constexpr uint64_t direct_threshold = 16 * mebibyte;
constexpr size_t block_size = 2 * mebibyte;
constexpr size_t queue_depth = 4;
/// A disk that takes a block in this time is about as fast as the page cache, and leaves the processor free.
constexpr std::chrono::milliseconds patience(3);

/// Not open for a small file, or where the filesystem has no direct access.
File open_direct(const File& file, uint64_t size, int access) {
    return {size >= direct_threshold ? open(file.name().c_str(), access | O_DIRECT | O_CLOEXEC) : -1, file.name()};
}

bool is_in_page_cache(const File& file, uint64_t offset) {
    unsigned char state = 0;
    return mincore(Pages(file, offset, 1).data(), 1, &state) != 0 || (state & 1U) != 0;
}

} // namespace

class BulkWriter::DirectQueue {
public:
    DirectQueue(const File& cached, File direct) : cached_(cached), direct_(std::move(direct)) {}

    void append(uint64_t offset, std::string_view bytes) {
        while (!bytes.empty()) {
            const size_t count = std::min(bytes.size(), block_size - filled_);
            copy_past_cache(current_.data() + filled_, bytes.substr(0, count));
            bytes.remove_prefix(count);
            offset += count;
            filled_ += count;
            if (filled_ == block_size) {
                submit(offset - block_size);
            }
        }
    }

    void finish(uint64_t size) {
        writer_.request_stop();
        writer_.join();
        for (const auto& block : pending_) {
            cached_.write_at(block.offset, {block.memory.data(), block_size});
        }
        cached_.write_at(size - filled_, {current_.data(), filled_});
    }

private:
    struct Block {
        uint64_t offset;
        Pages memory;
    };

    void submit(uint64_t offset) {
        filled_ = 0;
        std::unique_lock lock(mutex_);
        const auto has_room = [&] { return pending_.size() < queue_depth; };
        is_worth_waiting_ = is_worth_waiting_ && drained_.wait_for(lock, patience, has_room);
        if (!has_room()) {
            lock.unlock();
            cached_.write_at(offset, {current_.data(), block_size});
            return;
        }
        pending_.push_back({offset, std::move(current_)});
        changed_.notify_one();
        if (spare_.empty()) {
            current_ = Pages(block_size);
        } else {
            current_ = std::move(spare_.back());
            spare_.pop_back();
        }
    }

    /// Stops at the first failure. What is pending then takes the ordinary way, which works or reports it.
    void write_pending(const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        while (changed_.wait(lock, stop, [&] { return !pending_.empty(); })) {
            Block& block = pending_.front();
            lock.unlock();
            if (pwrite(direct_.descriptor(), block.memory.data(), block_size, static_cast<off_t>(block.offset)) !=
                static_cast<ssize_t>(block_size)) {
                return;
            }
            lock.lock();
            spare_.push_back(std::move(block.memory));
            pending_.pop_front();
            drained_.notify_one();
        }
    }

    const File& cached_;
    File direct_;
    Pages current_{block_size};
    size_t filled_ = 0;
    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::condition_variable drained_;
    bool is_worth_waiting_ = true;
    std::deque<Block> pending_;
    std::vector<Pages> spare_;
    std::jthread writer_{[this](const std::stop_token& stop) { write_pending(stop); }};
};

BulkWriter::BulkWriter(const File& file, uint64_t expected_size) : file_(file) {
    if (File direct = open_direct(file, expected_size, O_WRONLY)) {
        queue_ = std::make_unique<DirectQueue>(file, std::move(direct));
    }
}

BulkWriter::~BulkWriter() = default;

void BulkWriter::write(std::string_view bytes) {
    if (queue_) {
        queue_->append(offset_, bytes);
    } else {
        file_.write_at(offset_, bytes);
    }
    offset_ += bytes.size();
}

void BulkWriter::finish() {
    if (queue_) {
        queue_->finish(offset_);
    }
}

void read_once(const File& file, const Sink& sink) {
    const uint64_t size = file.status().size;
    uint64_t offset = 0;
    if (const File direct = open_direct(file, size, O_RDONLY)) {
        const Pages block(block_size);
        for (; offset + block_size <= size; offset += block_size) {
            const bool was_read = !is_in_page_cache(file, offset) &&
                                  pread(direct.descriptor(), block.data(), block_size, static_cast<off_t>(offset)) ==
                                      static_cast<ssize_t>(block_size);
            sink(block.view().substr(0, was_read ? block_size : file.read_at(offset, block.data(), block_size)));
        }
    }
    FileSource rest(file, offset);
    pump(rest, sink);
}

void copy_file(const File& source, const File& target) {
    const uint64_t size = source.status().size;
    target.reserve(size);
    BulkWriter writer(target, size);
    read_once(source, [&](std::string_view bytes) { writer.write(bytes); });
    writer.finish();
}

} // namespace rigup
