#include "input.h"

#include "instructions/rows_in_gm.h"

namespace ascendc {

// CANN passes a tensor in UB through the system's workspace, whole and at once.
MatmulInput::MatmulInput(const Call& call, const AnyTensor& tensor, int argument) : global_(tensor.global), argument_(argument) {
    if (!tensor.is_local) return;
    Core& core = this_core(call);
    if (core.is_cube || GetPhyType(tensor.local.position) == AscendC::Hardware::L1) refuse(call, "an input in L1");
    core.pipes.order(Pipe::v, Pipe::mte3);
    const Instruction instruction(call, Pipe::mte3);
    const Tensor source{tensor.local, 0};
    const uint32_t address = tensor.local.address, bytes = tensor.local.bytes / kBlockBytes * kBlockBytes;
    instruction.expect_aligned(source);
    const uint8_t* const from = instruction.read(source, address, bytes);
    Fetched copy{{from, from + bytes}, std::vector<Junk>(bytes, kDefined)};
    if (instruction.junk_in(source, address, bytes)) {
        for (uint32_t at = 0; at < bytes; ++at) copy.junk[at] = instruction.junk_in(source, address + at, 1);
    }
    copy_ = std::make_shared<const Fetched>(std::move(copy));
}

MatmulInput MatmulInput::from(int64_t byte) const {
    MatmulInput rest = *this;
    rest.offset_ += byte;
    return rest;
}

void MatmulInput::fetch(const Instruction& instruction, int64_t first_byte, int64_t bytes, Fetched& to) const {
    first_byte += offset_;
    to.junk.clear();
    if (copy_) {
        to.bytes.assign(bytes, kPoison);
        const int64_t inside = std::clamp<int64_t>(copy_->bytes.size() - first_byte, 0, bytes);
        to.junk.assign(bytes, inside < bytes ? instruction.core.ub.junk.name({Cause::past_local_end, instruction.call, argument_}) : kDefined);
        if (inside == 0) return;
        std::copy_n(&copy_->bytes[first_byte], inside, to.bytes.data());
        std::copy_n(&copy_->junk[first_byte], inside, to.junk.data());
        return;
    }
    to.bytes.resize(bytes);
    const uintptr_t from = uintptr_t(global_.address) + first_byte;
    const size_t region = instruction.core.gm.region_of(instruction, global_, argument_);
    GlobalMemory::Span inside;
    if (const Junk outside = load_bytes(instruction, region, to.bytes.data(), from, bytes, inside, argument_)) {
        to.junk.assign(bytes, outside);
        std::fill_n(&to.junk[inside.begin - from], inside.end - inside.begin, kDefined);
    }
}

}  // namespace ascendc
