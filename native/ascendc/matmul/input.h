// A tensor that a Matmul object reads: in global memory, or the copy that it took of one in UB.
#pragma once

#include <vector>

#include "ascendc/untyped_matmul.h"
#include "core/instruction.h"

namespace ascendc {

// Some bytes of an input. Junk is listed for each, or for none.
struct Fetched {
    std::vector<uint8_t> bytes;
    std::vector<Junk> junk;
};

class MatmulInput {
public:
    // `argument` names it in findings.
    MatmulInput(const Call& call, const AnyTensor& tensor, int argument);

    bool is_local() const { return copy_ != nullptr; }
    MatmulInput from(int64_t byte) const;
    void fetch(const Instruction& instruction, int64_t first_byte, int64_t bytes, Fetched& to) const;

private:
    Global global_;
    std::shared_ptr<const Fetched> copy_;
    int argument_;
    int64_t offset_ = 0;
};

}  // namespace ascendc
