// DumpTensor for raw addresses.
#pragma once

#include "kernel_operator.h"

template <class T>
void asc_dump_gm(T* address, uint32_t desc, uint32_t count, ascendc::Call call = ascendc::Call("asc_dump_gm")) {
    ascendc::dump_tensor(call, ascendc::Global{(uint8_t*)address, (const uint8_t*)address}, ascendc::dump_of<T>(desc, count, {}));
}

template <class T>
void asc_dump_ubuf(T* address, uint32_t desc, uint32_t count, ascendc::Call call = ascendc::Call("asc_dump_ubuf")) {
    ascendc::dump_tensor(call, ascendc::tensor_at(call, uint64_t(address)), ascendc::dump_of<T>(desc, count, {}));
}

template <class T>
void asc_dump_l1buf(T* address, uint32_t desc, uint32_t count, ascendc::Call call = ascendc::Call("asc_dump_l1buf")) {
    AscendC::DumpTensor(AscendC::LocalTensor<T>(AscendC::TPosition::A1, uint64_t(address), count, call), desc, count, {}, call);
}

template <class T>
void asc_dump_cbuf(T* address, uint32_t desc, uint32_t count, ascendc::Call call = ascendc::Call("asc_dump_cbuf")) {
    AscendC::DumpTensor(AscendC::LocalTensor<T>(AscendC::TPosition::CO1, uint64_t(address), count, call), desc, count, {}, call);
}
