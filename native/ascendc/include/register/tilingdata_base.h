// Declares a tiling struct on the host. Its bytes are those of a plain struct with the same fields.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

// An operator project's build writes that plain struct for the kernel, from what these note.
#ifdef ASCENDC_PROJECT_HOST
#include "ascendc/tiling_structs.h"
#else
#define ASCENDC_NOTE_STRUCT(Name)
#define ASCENDC_NOTE_FIELD(Type, name, count, is_struct)
#define REGISTER_TILING_DATA_CLASS(op, Name)
#endif

#define BEGIN_TILING_DATA_DEF(Name)                                                                                  \
    class alignas(8) Name {                                                                                          \
    public:                                                                                                          \
        ASCENDC_NOTE_STRUCT(Name)                                                                                    \
        size_t GetDataSize() const { return sizeof *this; }                                                          \
        void SaveToBuffer(void* buffer, size_t capacity) const { std::memcpy(buffer, this, std::min(capacity, sizeof *this)); }

#define TILING_DATA_FIELD_DEF(Type, name)             \
    ASCENDC_NOTE_FIELD(Type, name, 0, false)          \
    void set_##name(Type value) { name##_ = value; }  \
    Type get_##name() const { return name##_; }       \
    Type name##_{};

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                              \
    ASCENDC_NOTE_FIELD(Type, name, count, false)                                  \
    void set_##name(const Type* values) { std::copy_n(values, count, name##_); }  \
    Type* get_##name() { return name##_; }                                        \
    Type name##_[count] = {};

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) \
    ASCENDC_NOTE_FIELD(Type, name, 0, true)      \
    alignas(8) Type name{};

#define END_TILING_DATA_DEF };
