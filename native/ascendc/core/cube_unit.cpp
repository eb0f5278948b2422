#include "cube_unit.h"

#include "instruction.h"

namespace ascendc {
namespace {

constexpr uint8_t kHandsOver = 3;

bool uses_unit_flags(const Instruction& instruction, uint8_t mode) {
    if (mode == 1 || mode > kHandsOver) {
        instruction.core.stop(Kind::argument, instruction.call, {" has the unitFlag ", mode, ". Use 0, 2 or 3."});
    }
    return mode != 0;
}

}  // namespace

CubeUnit::CubeUnit(JunkOrigins& origins) {
    using AscendC::Hardware;
    for (int which = int(Hardware::L1); which < int(Hardware::MAX); ++which) memories.emplace_back(Hardware(which), origins);
}

void CubeUnit::begin_block() {
    for (LocalMemory& each : memories) each.begin_block();
    unit_flags.clear();
    registers = {};
    recent_mmads.clear();
}

void UnitFlags::report_leftovers(Core& core) const {
    for (const Unit& unit : units_) {
        if (!unit.is_full) continue;
        core.fail(Kind::flag, unit.mmad, {" leaves unit flags of L0C set when the kernel ends, which stalls the next kernel. "
                                          "Move all of its result out with a unitFlag of 3."});
    }
}

void UnitFlags::write(const Instruction& mmad, uint8_t mode, uint32_t address, uint32_t bytes) {
    if (!uses_unit_flags(mmad, mode)) return;
    Core& core = mmad.core;
    const Clock promised = core.pipes.promise(Pipe::m);
    for (uint32_t index = address / kSumFractalBytes; index * kSumFractalBytes < address + bytes; ++index) {
        Unit& unit = units_[index];
        if (unit.is_full) {
            core.stop(Kind::deadlock, mmad.call,
                      {" would wait for ever: ", unit.mmad, " has set the unit flags of ", Argument{mmad.call, 0},
                       ", and no Fixpipe has cleared them. Give the last Mmad of a sum and its Fixpipe a unitFlag of 3, "
                       "and earlier ones 2."},
                      unit.mmad);
        }
        if (unit.is_released) {  // it waits for the Fixpipe's reads, but not for its stores
            constexpr uint32_t kBlocks = kSumFractalBytes / kBlockBytes;
            Tick* const reads = core.cube->memory(AscendC::Hardware::L0C).touched(Pipe::fix) + index * kBlocks;
            std::replace_if(reads, reads + kBlocks, [&](Tick tick) { return tick <= unit.reader; }, 0);
        }
        unit = {mode == kHandsOver, false, mmad.call, promised};
    }
}

void UnitFlags::read(const Instruction& fixpipe, uint8_t mode, uint32_t address, uint32_t bytes) {
    if (!uses_unit_flags(fixpipe, mode)) return;
    for (uint32_t index = address / kSumFractalBytes; index * kSumFractalBytes < address + bytes; ++index) {
        Unit& unit = units_[index];
        if (!unit.is_full && unit.reader != fixpipe.tick) {
            fixpipe.core.stop(Kind::deadlock, fixpipe.call,
                              {" would wait for ever: no Mmad has set the unit flags of all that it reads of ",
                               Argument{fixpipe.call, 1}, ". Give the last Mmad of the sum a unitFlag of 3."});
        }
        fixpipe.core.pipes.wait(Pipe::fix, unit.promised);
        unit.reader = fixpipe.tick;
        unit.is_released = mode == kHandsOver;
        unit.is_full = !unit.is_released;
    }
}

}  // namespace ascendc
