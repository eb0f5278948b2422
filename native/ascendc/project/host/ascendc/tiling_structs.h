// Notes the fields of each BEGIN_TILING_DATA_DEF, and which operator uses it.
#pragma once

#include <cstddef>

namespace ascendc::project {

struct Field {
    const char *owner, *type, *name;
    size_t count;  // 0 unless it is an array
    bool is_struct;
    size_t place;  // fields are noted in no certain order
    const char* file;
};

bool note_field(const Field& field);
bool note_tiling_class(const char* op, const char* name);

}  // namespace ascendc::project

#define ASCENDC_JOIN_EXPANDED(a, b) a##b
#define ASCENDC_JOIN(a, b) ASCENDC_JOIN_EXPANDED(a, b)

#define ASCENDC_NOTE_STRUCT(Name) static constexpr const char* ascendc_name = #Name;

#define ASCENDC_NOTE_FIELD(Type, name, count, is_struct) \
    static inline const bool ascendc_noted_##name =      \
        ::ascendc::project::note_field({ascendc_name, #Type, #name, count, is_struct, __COUNTER__, __FILE__});

#define REGISTER_TILING_DATA_CLASS(op, Name) \
    static const bool ASCENDC_JOIN(ascendc_class_, __COUNTER__) = ::ascendc::project::note_tiling_class(#op, #Name);
