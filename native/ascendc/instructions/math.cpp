#include "ascendc/math.h"

#include "lanes.h"

namespace ascendc {

void apply_formula(const Call& call, Formula formula, const Operand& dst, const Source& first, const Source& second,
                   const Options& options) {
    const Instruction instruction(call, Pipe::v);
    if (options.needs_scratch) use_scratch(instruction, options.scratch, second.tensor ? 3 : 2);
    LaneMap map{{dst, 0}};
    int tensors = 0;
    if (first.tensor) map.sources[tensors++].emplace(Operand(*first.tensor, first.type), 1);
    if (second.tensor) map.sources[tensors++].emplace(Operand(*second.tensor, second.type), 2);
    const auto work = [&](uint8_t* to, const uint8_t* src0, const uint8_t* src1, uint32_t count, uint32_t) {
        for (uint32_t index = 0; index < count; ++index) {
            const double x = first.tensor ? load_number(first.type, src0, index) : first.number;
            const double y = second.tensor ? load_number(second.type, first.tensor ? src1 : src0, index) : second.number;
            store_number(dst.type, to, index, formula(x, y, options.parameter));
        }
        if (instruction.core.registers.saturates) saturate(dst.type, to, count);
    };
    const Vector& source = *map.sources[0];
    const int64_t count = options.count == kAll ? source.tensor.bytes / bytes_of(source.type) : options.count;
    map.run(instruction, counted(count), std::ref(work));
}

}  // namespace ascendc
