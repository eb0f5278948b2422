// Compiled into each project's tiling library, so that each has a registry of its own.
#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <numeric>

#include "ascendc/op_log.h"
#include "ascendc/template_keys.h"
#include "registry.h"

namespace ascendc {
namespace {

constexpr size_t kTilingCapacity = 1 << 18;

thread_local ascendcChip chip = {"Ascend910B3", 20, 40, 192 << 10};
thread_local std::string log;

}  // namespace

// In place of the model's, which a process that runs on an NPU cannot load.
const ascendcChip& imitated_chip() { return chip; }

namespace project {

Registry& registry() {
    static Registry all;
    return all;
}

Functions& functions_of(const char* op) { return registry().functions[op]; }
bool add_operator(ops::OpDef (*make)()) { return registry().operators.push_back(make), true; }
bool note_field(const Field& field) { return registry().fields.push_back(field), true; }
bool note_tiling_class(const char* op, const char* name) { return registry().classes[op] = name, true; }

void log_line(const char* file, int line, const char* format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    log += (file ? std::string(file) + ":" + std::to_string(line) + ": " : "") + text + "\n";
}

Tensors::Tensors(const ascendcList& given) {
    for (size_t index = 0; index < given.size; ++index) {
        const auto& tensor = static_cast<const ascendcTilingTensor*>(given.items)[index];
        tensors_.emplace_back(tensor);
        parameters_.push_back(tensor.parameter);
    }
}

size_t Tensors::start_of(size_t parameter) const {
    return std::lower_bound(parameters_.begin(), parameters_.end(), parameter) - parameters_.begin();
}

namespace {

// An integer is encoded by its place among the declared values: first those of the ranges, then the listed ones.
bool place_of(const std::vector<uint64_t>& declared, uint64_t value, uint64_t& place) {
    size_t at = 1;
    place = 0;
    if (declared[0] != ASCENDC_TPL_UI_LIST) {
        for (at = 2; at < 2 + 2 * declared.at(1); at += 2) {
            const uint64_t first = declared.at(at), last = declared.at(at + 1);
            if (first <= value && value <= last) return place += value - first, true;
            place += last - first + 1;
        }
    }
    for (; at < declared.size(); ++at, ++place) {
        if (declared[at] == value) return true;
    }
    return false;
}

ge::graphStatus tile(const ascendcTilingRequest& request, ascendcTiling& result) {
    static thread_local std::vector<uint64_t> data;
    data.assign(kTilingCapacity / sizeof(uint64_t), 0);
    const ops::OpDef::Parts& op = registry().definitions().at(request.operatorName).ascendc_parts;
    const Functions& functions = functions_of(request.operatorName);
    const bool is_per_chip = op.tensors.outputs.empty() && !op.core.chips.empty();
    const ops::OpAICoreConfig& tensors = is_per_chip ? op.core.chips.begin()->second : op.tensors;
    const gert::ExtendedKernelContext node(request, tensors.inputs.size(), tensors.outputs.size());

    void* const compile_info = functions.parse ? functions.compile_info() : nullptr;
    gert::TilingParseContext parsing(node, compile_info);
    if (const ge::graphStatus status = functions.parse ? functions.parse(&parsing) : ge::GRAPH_SUCCESS) return status;

    gert::TilingContext context(node, compile_info, {data.data(), kTilingCapacity});
    if (const ge::graphStatus status = (functions.tiling ? functions.tiling : op.core.tiling)(&context)) return status;
    const size_t* const workspaces = context.GetWorkspaceSizes(context.GetWorkspaceNum());
    result.key = context.GetTilingKey();
    result.blocks = context.GetBlockDim();
    result.workspaceBytes = std::accumulate(workspaces, workspaces + context.GetWorkspaceNum(), size_t(0));
    result.data = data.data();
    result.dataBytes = context.GetRawTilingData()->GetDataSize();
    if (result.dataBytes <= kTilingCapacity) return ge::GRAPH_SUCCESS;
    log_line(nullptr, 0, "It gave SetDataSize %zu bytes, but the buffer holds %zu.", result.dataBytes, kTilingCapacity);
    return ge::GRAPH_FAILED;
}

}  // namespace

uint64_t template_key(const std::vector<TemplateParameter>& parameters, const std::vector<uint64_t>& arguments) {
    uint64_t key = 0;
    for (size_t index = 0, shift = 0; index < std::min(parameters.size(), arguments.size()); ++index) {
        const TemplateParameter& parameter = parameters[index];
        uint64_t code = arguments[index];
        if (!parameter.declared.empty() && !place_of(parameter.declared, arguments[index], code)) {
            log_line(nullptr, 0, "ASCENDC_TPL_UINT_DECL does not list %s = %" PRIu64 ".", parameter.name, arguments[index]);
            return UINT64_MAX;
        }
        key |= shift < 64 ? code << shift : 0;
        shift += parameter.bits;
    }
    return key;
}

}  // namespace project
}  // namespace ascendc

gert::ExtendedKernelContext::ExtendedKernelContext(const ascendcTilingRequest& request, size_t input_parameters,
                                                   size_t output_parameters)
    : inputs_(request.inputs), outputs_(request.outputs), name_(request.operatorName), attributes_(request.attributes) {
    for (size_t at = 0; at < input_parameters; ++at) input_places_.emplace_back(inputs_.start_of(at), inputs_.count_of(at));
    for (size_t at = 0; at < output_parameters; ++at) output_places_.emplace_back(outputs_.start_of(at), outputs_.count_of(at));
}

#define ASCENDC_NAME(name, ...) \
    if (value == name) return #name;

std::string ge::TypeUtils::DataTypeToSerialString(DataType value) {
    ASCENDC_DATA_TYPES(ASCENDC_NAME)
    return "UNDEFINED";
}

std::string ge::TypeUtils::FormatToSerialString(Format format) {
    const auto whole_name = [](Format value) -> std::string {
        ASCENDC_FORMATS(ASCENDC_NAME)
        return "FORMAT_RESERVED";
    };
    return whole_name(format).substr(std::strlen("FORMAT_"));
}

const ascendcTiling* ascendcTile(const ascendcTilingRequest* request) {
    static thread_local ascendcTiling result;
    result = {};
    ascendc::log.clear();
    ascendc::chip = {request->chip, request->cubeCores, request->vectorCores, 192 << 10};
    try {
        result.status = ascendc::project::tile(*request, result);
    } catch (const std::exception& error) {
        ascendc::project::log_line(nullptr, 0, "It threw an exception: %s", error.what());
        result.status = ge::GRAPH_FAILED;
    }
    result.log = ascendc::log.c_str();
    return &result;
}
