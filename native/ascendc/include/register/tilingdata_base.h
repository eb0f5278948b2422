// Declares a tiling struct on the host. Its bytes are those of a plain struct with the same fields.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#define BEGIN_TILING_DATA_DEF(Name)                                                                                  \
    class alignas(8) Name {                                                                                          \
    public:                                                                                                          \
        size_t GetDataSize() const { return sizeof *this; }                                                          \
        void SaveToBuffer(void* buffer, size_t capacity) const { std::memcpy(buffer, this, std::min(capacity, sizeof *this)); }

#define TILING_DATA_FIELD_DEF(Type, name)             \
    void set_##name(Type value) { name##_ = value; }  \
    Type get_##name() const { return name##_; }       \
    Type name##_{};

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                              \
    void set_##name(const Type* values) { std::copy_n(values, count, name##_); }  \
    Type* get_##name() { return name##_; }                                        \
    Type name##_[count] = {};

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) Type name{};

#define END_TILING_DATA_DEF };

// Only an operator project looks a class up by its operator.
#define REGISTER_TILING_DATA_CLASS(op, Name)
