#include "outputs/layer_plan.hpp"

#include "base/digest.hpp"

#include <set>
#include <unordered_set>

namespace rigup {
namespace {

constexpr uint64_t own_layer_size = 32'000'000;
constexpr size_t most_groups = 32;
/// Before compression; registries take 10 GB a layer.
constexpr uint64_t largest_layer = 9'000'000'000;

bool is_generated(const Node& node) {
    return node.package == nullptr || node.kind == EntryKind::directory ||
           (node.kind == EntryKind::file && node.entry == nullptr);
}

/// Layers are sorted by this: the big ones by name, then the groups, then the generated one.
using Slot = std::pair<int, std::string>;

std::vector<LayerNodes> split_into_slots(const Tree& tree, const std::set<const StoredPackage*>& alone, size_t groups) {
    std::unordered_set<std::string_view> has_content;
    for (const auto& node : tree.nodes) {
        has_content.insert(parent_of(node.path));
    }
    std::map<Slot, LayerNodes> slots;
    for (const auto& node : tree.nodes) {
        if (has_content.contains(node.path)) {
            continue;
        }
        const Slot slot = is_generated(node) || groups == 0 ? Slot(2, "")
                          : alone.contains(node.package)
                              ? Slot(0, node.package->artifact->name + " " + node.package->artifact->sha256)
                              : Slot(1, std::to_string(checksum_of(node.package->artifact->name) % groups));
        slots[slot].push_back(&node);
    }
    std::vector<LayerNodes> layers;
    for (const auto& [slot, nodes] : slots) {
        uint64_t size = largest_layer;
        for (const Node* node : nodes) {
            const uint64_t added = 1 + (node->entry != nullptr ? node->entry->content.size : 0);
            if (size + added > largest_layer) {
                layers.emplace_back();
                size = 0;
            }
            size += added;
            layers.back().push_back(node);
        }
    }
    return layers;
}

} // namespace

bool deserves_own_layer(const Artifact& artifact) {
    return artifact.size >= own_layer_size;
}

std::vector<LayerNodes> plan_layers(const Tree& tree, size_t most) {
    std::set<const StoredPackage*> alone;
    for (const auto& node : tree.nodes) {
        if (node.package != nullptr && deserves_own_layer(*node.package->artifact)) {
            alone.insert(node.package);
        }
    }
    // Groups are given up first, and then the smallest packages' own layers.
    for (size_t groups = most_groups;;) {
        auto layers = split_into_slots(tree, alone, groups);
        if (layers.size() <= most) {
            return layers;
        }
        if (groups > 1 || (groups == 1 && alone.empty())) {
            groups /= 2;
        } else if (!alone.empty()) {
            alone.erase(std::ranges::min_element(alone, {}, [](const StoredPackage* package) {
                return std::tie(package->artifact->size, package->artifact->sha256);
            }));
        } else {
            throw Error("the base leaves room for {}, and the toolchain needs {}", counted(most, "layer"),
                        layers.size())
                .because("an image may have at most 127 layers")
                .with_hint("choose a base with fewer layers");
        }
    }
}

} // namespace rigup
