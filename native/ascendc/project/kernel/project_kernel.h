// What the build of an operator project gives its kernel. This also compiles beside CANN's own kernel_operator.h.
#pragma once

#include "kernel_operator.h"
#include "kernel_tiling/kernel_tiling.h"

// The build finds these in the preprocessed source, and writes what they ask for into the entry that it generates.
#undef KERNEL_TASK_TYPE
#undef KERNEL_TASK_TYPE_DEFAULT
#undef REGISTER_TILING_DEFAULT
#undef REGISTER_TILING_FOR_TILINGKEY
#undef REGISTER_NONE_TILING
#undef TILING_KEY_IS
#undef TILING_KEY_LIST
#undef GET_TILING_DATA
#undef GET_TILING_DATA_WITH_STRUCT
#undef GET_TILING_DATA_PTR_WITH_STRUCT
#undef GET_TILING_DATA_MEMBER
#undef COPY_TILING_WITH_STRUCT
#undef COPY_TILING_WITH_ARRAY
#undef __tiling_data_ptr__

#define REGISTER_NONE_TILING

#ifdef ASCENDC_PROJECT_SCAN
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(...) (ASCENDC_ANY_KEY(__VA_ARGS__))
#else
#define KERNEL_TASK_TYPE(key, type)
#define KERNEL_TASK_TYPE_DEFAULT(type)
#define REGISTER_TILING_DEFAULT(Struct)
#define REGISTER_TILING_FOR_TILINGKEY(condition, Struct)
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(...) (::ascendc_project::is_among(TILING_KEY_VAR, __VA_ARGS__))

namespace ascendc_project {

template <class... Keys>
__aicore__ constexpr bool is_among(uint64_t key, Keys... keys) {
    return ((key == uint64_t(keys)) || ...);
}

// The buffer is padded, so whole words may be read.
template <class Struct>
struct Copy {
    __aicore__ inline explicit Copy(const __gm__ uint8_t* from) {
        if (uint64_t(from) % 8 == 0) {
            for (uint32_t at = 0; at < (sizeof(Struct) + 7) / 8; ++at) words[at] = ((const __gm__ uint64_t*)from)[at];
        } else {  // a member
            for (uint32_t at = 0; at < sizeof(Struct); ++at) ((uint8_t*)words)[at] = from[at];
        }
    }
    uint64_t __attribute__((may_alias)) words[(sizeof(Struct) + 7) / 8];
};

}  // namespace ascendc_project

#define GET_TILING_DATA_WITH_STRUCT(Struct, name, tiling)                                    \
    ::ascendc_project::Copy<Struct> ascendc_copy_of_##name((const __gm__ uint8_t*)(tiling)); \
    Struct& name = *reinterpret_cast<Struct*>(ascendc_copy_of_##name.words);
#define GET_TILING_DATA(name, tiling) GET_TILING_DATA_WITH_STRUCT(ASCENDC_TILING_STRUCT, name, tiling)
#define GET_TILING_DATA_MEMBER(Struct, member, name, tiling)            \
    GET_TILING_DATA_WITH_STRUCT(Struct, ascendc_whole_of_##name, tiling) \
    auto& name = ascendc_whole_of_##name.member;

#define __tiling_data_ptr__ __gm__ const
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, tiling) __tiling_data_ptr__ Struct* name = (__tiling_data_ptr__ Struct*)(tiling);
#define COPY_TILING_WITH_STRUCT(Struct, from, name)                   \
    GET_TILING_DATA_WITH_STRUCT(Struct, ascendc_part_of_##name, from) \
    const Struct* name = &ascendc_part_of_##name;
#define COPY_TILING_WITH_ARRAY(Item, count, from, name) \
    using ascendc_type_of_##name = Item[count];         \
    COPY_TILING_WITH_STRUCT(ascendc_type_of_##name, from, name)
#endif
