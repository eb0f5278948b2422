// Packs a template kernel's arguments into a tiling key. The first has the lowest bits.
#pragma once

#include "op_host.h"
#include "../../template_constants.h"

namespace ascendc::project {

struct TemplateParameter {
    const char* name;
    uint32_t bits;
    std::vector<uint64_t> declared;  // of an integer: ASCENDC_TPL_UI_*, and what follows it
};

uint64_t template_key(const std::vector<TemplateParameter>& parameters, const std::vector<uint64_t>& arguments);

template <class... Numbers>
std::vector<uint64_t> numbers(Numbers... each) {
    return {uint64_t(each)...};
}

}  // namespace ascendc::project

#define ASCENDC_TPL_DTYPE_DECL(name, ...) {#name, 8, {}}
#define ASCENDC_TPL_DATATYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_BOOL_DECL(name, ...) {#name, 1, {}}
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) {#name, bits, {__VA_ARGS__}}
#define ASCENDC_TPL_ARGS_DECL(op, ...) \
    static const std::vector<::ascendc::project::TemplateParameter> ascendc_template_parameters { __VA_ARGS__ }
#define ASCENDC_TPL_SEL(...)

#define GET_TPL_TILING_KEY(...) ::ascendc::project::template_key(ascendc_template_parameters, ::ascendc::project::numbers(__VA_ARGS__))
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
