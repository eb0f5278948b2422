#include "ascendc/print.h"

#include <cstdio>
#include <cstdlib>

#include "lanes.h"

namespace ascendc {
namespace {

constexpr size_t kMostOutputBytes = 1 << 20;  // of a core, as on the chip

template <class T>
std::string formatted(const std::string& format, T value) {
    std::string result(std::snprintf(nullptr, 0, format.c_str(), value), ' ');
    std::snprintf(result.data(), result.size() + 1, format.c_str(), value);
    return result;
}

// The chip sends each value with its type, so a length such as `l` means nothing.
std::string format_all(const char* format, Printed values) {
    std::string result;
    const PrintedValue* value = values.begin();
    for (const char* at = format; *at; ++at) {
        if (*at != '%' || *++at == '%') {
            result += *at;
            continue;
        }
        const std::string head = "%" + std::string(at, std::strspn(at, "-+ #0123456789."));
        at += head.size() - 1;
        at += std::strspn(at, "hlLzjt");
        if (!*at || value == values.end()) return result + head + at;
        if (*at == 's' && value->words) {
            result += formatted(head + 's', value->words);
        } else if (std::strchr("fFeEgGaA", *at)) {
            result += formatted(head + *at, value->real);
        } else if (*at == 'c') {
            result += formatted(head + 'c', int(value->whole));
        } else {
            result += formatted(std::strchr("diuxXo", *at) ? head + "ll" + *at : "%#llx", static_cast<long long>(value->whole));
        }
        ++value;
    }
    return result;
}

void add_output(Core& core, const std::string& more) {
    if (core.output.size() >= kMostOutputBytes) return;
    core.output += more;
    if (core.output.size() >= kMostOutputBytes) core.output += text({"\n[block ", core.block(), " printed more than 1 MiB]\n"});
}

void dump_values(Core& core, const Dump& dump, const char* place, const uint8_t* values) {
    std::string lines = text({"DumpTensor: desc=", dump.label, ", block=", core.block(), ", data_type=", name_of(dump.type),
                              ", position=", place, ", dump_size=", dump.count, "\n["});
    for (uint32_t index = 0; index < dump.count; ++index) {
        if (index > 0) lines += dump.row_length && index % dump.row_length == 0 ? ",\n " : ", ";
        lines += dump.type == Type::int64    ? std::to_string(load_as<int64_t>(values, index))
                 : dump.type == Type::uint64 ? std::to_string(load_as<uint64_t>(values, index))
                                             : formatted(is_float(dump.type) ? "%g" : "%.0f", load_number(dump.type, values, index));
    }
    add_output(core, lines + "]\n");
}

}  // namespace

bool print_in_kernel(const char* format, Printed values) {
    if (running_core && running_core->is_checked) add_output(*running_core, format_all(format, values));
    return running_core;
}

// A dump orders nothing here, so that adding one hides no hazard.
void dump_tensor(const Call& call, const Local& tensor, const Dump& dump) {
    const Instruction instruction(call, Pipe::s);
    const uint64_t bytes = (uint64_t{dump.count} * bits_of(dump.type) + 7) / 8;
    Core& core = instruction.core;
    if (!core.is_checked || !core.owns(tensor)) return;
    LocalMemory& memory = core.is_cube ? core.cube->memory(GetPhyType(tensor.position)) : instruction.memory_of({tensor, 0});
    if (tensor.address + bytes > memory.kind.bytes) {
        core.stop(Kind::local_bounds, call, {" reaches byte ", tensor.address + bytes, " of ", memory.kind.name, ". Dump fewer elements."});
    }
    memory.reach(tensor.address + bytes);
    dump_values(core, dump, memory.kind.name, memory.at(tensor.address));
}

void dump_tensor(const Call& call, const Global& tensor, const Dump& dump) {
    const Instruction instruction(call, Pipe::s);
    Core& core = instruction.core;
    if (!core.is_checked) return;
    const Region& region = core.gm.log.regions[core.gm.region_of(instruction, tensor, 0)].region;
    const uint64_t left = region.holds(uintptr_t(tensor.address)) ? region.end - uintptr_t(tensor.address) : 0;
    Dump inside = dump;
    inside.count = std::min<uint64_t>(dump.count, left * 8 / bits_of(dump.type));
    dump_values(core, inside, "GM", tensor.address);
}

void fail_assertion(const Call& call, const char* condition, const char* format, Printed values) {
    std::string why = format_all(format, values);
    why.erase(why.find_last_not_of('\n') + 1);
    const Parts parts = {"(", condition, ") failed", why.empty() ? "." : ": ", why};
    if (running_core) running_core->stop(Kind::argument, call, parts);
    std::fprintf(stderr, "%s:%u: %s%s\n", call.file, call.line, call.name, text(parts).c_str());
    std::abort();
}

void trap(const Call& call) { this_core(call).stop(Kind::argument, call, {" stopped the kernel."}); }

}  // namespace ascendc
