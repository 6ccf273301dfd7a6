#include "tree/render.hpp"

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/path.hpp"

namespace rigup {
namespace {

/// Linux before 5.1 cuts a longer one off.
constexpr size_t longest_shebang = 127;

void render_text(const Entry& entry, std::string_view stored, const std::string& prefix, const Sink& sink) {
    size_t done = 0;
    const std::string_view first_line = cut(stored, "\n").first;
    if (std::string_view command = first_line; consume(command, "#!")) {
        command = trim(command, " \t");
        if (consume(command, entry.placeholder)) {
            const auto [program, arguments] = cut(command, " ");
            const std::string line =
                shebang_for(prefix + std::string(program), replace_all(arguments, entry.placeholder, prefix));
            sink(line.starts_with("#!" + prefix) ? replace_all(first_line, entry.placeholder, prefix) : line);
            done = first_line.size();
        }
    }
    for (const uint64_t offset : entry.placeholder_offsets) {
        if (offset >= done) {
            sink(stored.substr(done, offset - done));
            sink(prefix);
            done = offset + entry.placeholder.size();
        }
    }
    sink(stored.substr(done));
}

/// Code refers to strings by address, so each keeps its length: what a shorter prefix frees is padded at its end.
void render_binary(const Entry& entry, std::string_view stored, const std::string& prefix, const Sink& sink) {
    size_t done = 0;
    for (const uint64_t offset : entry.placeholder_offsets) {
        if (offset >= done) {
            const std::string_view old = stored.substr(offset, stored.find('\0', offset) - offset);
            std::string replaced = replace_all(old, entry.placeholder, prefix);
            replaced.resize(old.size());
            sink(stored.substr(done, offset - done));
            sink(replaced);
            done = offset + old.size();
        }
    }
    sink(stored.substr(done));
}

std::string interpreter_of(const Placement& placement) {
    return join_path(placement.prefix, placement.python ? placement.python->interpreter : "bin/python");
}

} // namespace

std::string_view NodeReader::read(const Node& node) {
    if (node.entry == nullptr) {
        return {};
    }
    const Content& content = node.entry->content;
    std::string_view bytes;
    if (content.blob != 0) {
        big_ = Pages(File::read_only(node.package->blob_path(content.blob)), 0, content.size);
        bytes = big_.view();
    } else {
        if (std::exchange(pack_owner_, node.package) != node.package) {
            pack_ = File::read_only(node.package->blob_path(0));
        }
        buffer_.resize(std::max<size_t>(buffer_.size(), content.size));
        bytes = {buffer_.data(), pack_.read_at(content.offset, buffer_.data(), content.size)};
    }
    if (checksum_of(bytes) != content.checksum) {
        throw DamagedPackage(*node.package);
    }
    return bytes;
}

std::string shebang_for(const std::string& interpreter, std::string_view arguments) {
    const std::string tail = arguments.empty() ? "" : fmt::format(" {}", arguments);
    if (2 + interpreter.size() + tail.size() <= longest_shebang && !interpreter.contains(' ')) {
        return "#!" + interpreter + tail;
    }
    if (name_of(interpreter).starts_with("python")) {
        // The second line is a command to the shell, and a string to Python.
        return fmt::format("#!/bin/sh\n'''exec' \"{}\"{} \"$0\" \"$@\" #'''", interpreter, tail);
    }
    return fmt::format("#!/usr/bin/env {}{}{}", tail.empty() ? "" : "-S ", name_of(interpreter), tail);
}

void render(const Node& node, std::string_view stored, const Placement& placement, const Sink& sink) {
    if (node.entry == nullptr) {
        sink(node.text);
        return;
    }
    switch (node.entry->relocation) {
    case Relocation::none: sink(stored); return;
    case Relocation::text: render_text(*node.entry, stored, placement.prefix, sink); return;
    case Relocation::binary: render_binary(*node.entry, stored, placement.prefix, sink); return;
    case Relocation::python_shebang:
        const std::string_view first_line = cut(stored, "\n").first;
        sink(shebang_for(interpreter_of(placement), trim(cut(first_line, " ").second)));
        sink(stored.substr(first_line.size()));
        return;
    }
}

std::string rendered_text(const Node& node, const Placement& placement) {
    std::string text;
    render(node, NodeReader().read(node), placement, [&](std::string_view bytes) { text.append(bytes); });
    return text;
}

uint64_t fingerprint_of(const Node& node, const Placement& placement) {
    const std::array<uint64_t, 5> parts{std::to_underlying(node.kind), node.mode, static_cast<uint64_t>(node.mtime),
                                        node.entry != nullptr ? node.entry->content.checksum : checksum_of(node.text),
                                        !is_relocated(node)
                                            ? 0
                                            : checksum_of(node.entry->relocation == Relocation::python_shebang
                                                              ? interpreter_of(placement)
                                                              : placement.prefix)};
    return checksum_of({reinterpret_cast<const char*>(parts.data()), sizeof(parts)});
}

} // namespace rigup
