#include "sources/rpm/capabilities.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace rigup::rpm {
namespace {

/// In the kernel's order.
constexpr std::string_view capability_names =
    "chown dac_override dac_read_search fowner fsetid kill setgid setuid setpcap linux_immutable net_bind_service "
    "net_broadcast net_admin net_raw ipc_lock ipc_owner sys_module sys_rawio sys_chroot sys_ptrace sys_pacct sys_admin "
    "sys_boot sys_nice sys_resource sys_time sys_tty_config mknod lease audit_write audit_control setfcap mac_override "
    "mac_admin syslog wake_alarm block_suspend audit_read perfmon bpf checkpoint_restore";

uint64_t capability_bits(std::string_view list) {
    const Strings known = split(capability_names, " ");
    if (list.empty() || list == "all") {
        return (uint64_t{1} << known.size()) - 1;
    }
    uint64_t bits = 0;
    for (const auto& name : split(list, ",")) {
        const auto found = std::ranges::find(known, cut(name, "cap_").second);
        if (found == known.end()) {
            throw Error("`{}` is not a known capability", name);
        }
        bits |= uint64_t{1} << static_cast<size_t>(found - known.begin());
    }
    return bits;
}

} // namespace

std::string encode_capabilities(std::string_view text) {
    // Effective, inheritable and permitted.
    std::map<char, uint64_t> sets;
    for (const auto& clause : split(lowercase(text), whitespace)) {
        const size_t actions = std::min(clause.find_first_of("=+-"), clause.size());
        const uint64_t bits = capability_bits(clause.substr(0, actions));
        bool adds = true;
        for (const char action : clause.substr(actions)) {
            if (is_letter(action)) {
                sets[action] = adds ? sets[action] | bits : sets[action] & ~bits;
                continue;
            }
            adds = action != '-';
            for (auto& [letter, set] : sets) {
                set &= action == '=' ? ~bits : ~uint64_t{0};
            }
        }
    }
    if ((sets['p'] | sets['i']) == 0) {
        return "";
    }
    constexpr uint64_t second_revision = 0x02000000;
    std::string attribute;
    for (const uint64_t word :
         {second_revision + (sets['e'] != 0 ? 1 : 0), sets['p'], sets['i'], sets['p'] >> 32U, sets['i'] >> 32U}) {
        for (const unsigned shift : {0U, 8U, 16U, 24U}) {
            attribute += static_cast<char>((word >> shift) & 0xFFU);
        }
    }
    return attribute;
}

} // namespace rigup::rpm
