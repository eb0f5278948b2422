// An operator's definition, and the two ways to register its tiling function.
#pragma once

#include <list>
#include <map>

#include "contexts.h"
#include "tiling_structs.h"

// For what concerns only CANN's graph mode, or its own build.
#define ASCENDC_IGNORED(Class, method)     \
    template <class... Any>                \
    Class& method(const Any&...) {         \
        return *this;                      \
    }

namespace ascendc::project {

using TilingFunction = ge::graphStatus (*)(gert::TilingContext*);

// Of a list, since a caller keeps the reference while it adds more.
template <class Named>
Named& find_or_add(std::list<Named>& all, const char* name) {
    for (Named& each : all) {
        if (each.name == name) return each;
    }
    return all.emplace_back(name);
}

}  // namespace ascendc::project

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope { ALL, TILING };
enum class FormatCheckOption { DEFAULT, STRICT };
enum class ScalarType { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };

struct ScalarVar {
    template <class Number>
    ScalarVar(ScalarType, Number number) : value(double(number)) {}
    double value;
};

class OpParamDef {
public:
    explicit OpParamDef(const char* name) : name(name) {}

    OpParamDef& ParamType(Option given) { return option = given, *this; }
    OpParamDef& DataType(std::vector<ge::DataType> given) { return dtypes = given, takes_any_dtype = false, *this; }
    OpParamDef& DataTypeList(std::vector<ge::DataType> given) { return dtypes = given, takes_any_dtype = true, *this; }
    OpParamDef& Format(std::vector<ge::Format> given) { return formats = given, takes_any_format = false, *this; }
    OpParamDef& FormatList(std::vector<ge::Format> given) { return formats = given, takes_any_format = true, *this; }
    OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL) {
        if (what == FollowType::ALL || what == FollowType::DTYPE) follows = input;
        return *this;
    }
    OpParamDef& ValueDepend(Option given, DependScope = DependScope::ALL) { return is_read = given != IGNORE, *this; }
    OpParamDef& IgnoreContiguous() { return takes_views = true, *this; }
    OpParamDef& OutputShapeDependOnCompute() { return reports_shape = true, *this; }
    OpParamDef& InitValue(uint64_t value) { return initial_values = {double(value)}, *this; }
    OpParamDef& InitValue(const ScalarVar& value) { return initial_values = {value.value}, *this; }
    OpParamDef& InitValue(const std::vector<ScalarVar>& values) {
        for (const ScalarVar& each : values) initial_values.push_back(each.value);
        return *this;
    }

    OpParamDef& UnknownShapeFormat(std::vector<ge::Format>) { return *this; }
    OpParamDef& DataTypeForBinQuery(std::vector<ge::DataType>) { return *this; }
    OpParamDef& FormatForBinQuery(std::vector<ge::Format>) { return *this; }
    ASCENDC_IGNORED(OpParamDef, AutoContiguous)
    ASCENDC_IGNORED(OpParamDef, Scalar)
    ASCENDC_IGNORED(OpParamDef, ScalarList)
    ASCENDC_IGNORED(OpParamDef, To)
    ASCENDC_IGNORED(OpParamDef, Version)
    ASCENDC_IGNORED(OpParamDef, Comment)

    std::string name, follows;
    Option option = REQUIRED;
    std::vector<ge::DataType> dtypes;
    std::vector<ge::Format> formats;
    std::vector<double> initial_values;  // one, or one for each dtype
    bool takes_any_dtype = false, takes_any_format = false, is_read = false, takes_views = false, reports_shape = false;
};

class OpAttrDef {
public:
    explicit OpAttrDef(const char* name) : name(name) {}

    OpAttrDef& AttrType(Option given) { return option = given, *this; }
    OpAttrDef& Bool(bool value = false);
    OpAttrDef& Int(int64_t value = 0);
    OpAttrDef& Float(float value = 0);
    OpAttrDef& String(const char* value = "");
    OpAttrDef& ListBool(std::vector<bool> value = {});
    OpAttrDef& ListInt(std::vector<int64_t> value = {});
    OpAttrDef& ListFloat(std::vector<float> value = {});
    OpAttrDef& ListListInt(std::vector<std::vector<int64_t>> value = {});
    ASCENDC_IGNORED(OpAttrDef, Version)
    ASCENDC_IGNORED(OpAttrDef, Comment)

    std::string name, type = "int", default_json = "0";
    Option option = REQUIRED;
};

// One chip's. Its inputs and outputs take the place of the OpDef's of the same name.
class OpAICoreConfig {
public:
    OpAICoreConfig(const char* = nullptr) {}

    OpParamDef& Input(const char* name) { return ascendc::project::find_or_add(inputs, name); }
    OpParamDef& Output(const char* name) { return ascendc::project::find_or_add(outputs, name); }
    OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value) { return settings[key] = value, *this; }
    ASCENDC_IGNORED(OpAICoreConfig, DynamicCompileStaticFlag)
    ASCENDC_IGNORED(OpAICoreConfig, DynamicFormatFlag)
    ASCENDC_IGNORED(OpAICoreConfig, DynamicRankSupportFlag)
    ASCENDC_IGNORED(OpAICoreConfig, DynamicShapeSupportFlag)
    ASCENDC_IGNORED(OpAICoreConfig, NeedCheckSupportFlag)
    ASCENDC_IGNORED(OpAICoreConfig, PrecisionReduceFlag)

    std::list<OpParamDef> inputs, outputs;
    std::map<std::string, std::string> settings;
};

class OpAICoreDef {
public:
    OpAICoreDef& SetTiling(ascendc::project::TilingFunction function) { return tiling = function, *this; }
    OpAICoreDef& AddConfig(const char* chip, const OpAICoreConfig& config = {}) { return chips[chip] = config, *this; }
    ASCENDC_IGNORED(OpAICoreDef, SetCheckSupport)
    ASCENDC_IGNORED(OpAICoreDef, SetOpSelectFormat)
    ASCENDC_IGNORED(OpAICoreDef, SetOpSupportInfo)
    ASCENDC_IGNORED(OpAICoreDef, SetOpSpecInfo)
    ASCENDC_IGNORED(OpAICoreDef, SetParamGeneralize)
    ASCENDC_IGNORED(OpAICoreDef, LaunchWithZeroEleOutputTensors)

    ascendc::project::TilingFunction tiling = nullptr;
    std::map<std::string, OpAICoreConfig> chips;
};

enum class CommentSection { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };

class OpDef {
public:
    explicit OpDef(const char* name) { ascendc_parts.name = name; }

    OpParamDef& Input(const char* name) { return ascendc_parts.tensors.Input(name); }
    OpParamDef& Output(const char* name) { return ascendc_parts.tensors.Output(name); }
    OpAttrDef& Attr(const char* name) { return ascendc::project::find_or_add(ascendc_parts.attributes, name); }
    OpAICoreDef& AICore() { return ascendc_parts.core; }
    ASCENDC_IGNORED(OpDef, SetInferShape)
    ASCENDC_IGNORED(OpDef, SetInferShapeRange)
    ASCENDC_IGNORED(OpDef, SetInferDataType)
    ASCENDC_IGNORED(OpDef, FormatMatchMode)
    ASCENDC_IGNORED(OpDef, EnableFallBack)
    ASCENDC_IGNORED(OpDef, Comment)

    struct Parts {
        std::string name;
        OpAICoreConfig tensors;
        std::list<OpAttrDef> attributes;
        OpAICoreDef core;
    } ascendc_parts;  // under one name that a derived class's own cannot hide
};

}  // namespace ops

namespace gert {

enum class TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

}  // namespace gert

namespace ascendc::project {

// What IMPL_OP and its kin say of one operator.
class Functions {
public:
    using Parse = ge::graphStatus (*)(gert::TilingParseContext*);

    Functions& Tiling(TilingFunction function, size_t = 0) { return tiling = function, *this; }
    template <class CompileInfo>
    Functions& TilingParse(Parse function) {
        parse = function;
        compile_info = []() -> void* {
            static thread_local CompileInfo info;
            return &info;
        };
        return *this;
    }
    Functions& TilingInputsDataDependency(std::initializer_list<int32_t> inputs, std::initializer_list<gert::TilingPlacement> = {}) {
        return read_inputs.insert(read_inputs.end(), inputs), *this;
    }
    Functions& InputsDataDependency(std::initializer_list<int32_t> inputs) { return TilingInputsDataDependency(inputs); }
    Functions& OutputShapeDependOnCompute(std::initializer_list<int32_t>) { return *this; }
    ASCENDC_IGNORED(Functions, InferShape)
    ASCENDC_IGNORED(Functions, InferShapeRange)
    ASCENDC_IGNORED(Functions, InferDataType)
    ASCENDC_IGNORED(Functions, InferOutDataTypeSameWithFirstInput)

    TilingFunction tiling = nullptr;
    Parse parse = nullptr;
    void* (*compile_info)() = nullptr;
    std::vector<int32_t> read_inputs;
};

Functions& functions_of(const char* op);

// The OpDef is made later, when the statics of every file are ready.
bool add_operator(ops::OpDef (*make)());

}  // namespace ascendc::project

#define OP_ADD(Class, ...) \
    static const bool ASCENDC_JOIN(ascendc_operator_, __COUNTER__) = ::ascendc::project::add_operator([]() -> ::ops::OpDef { return Class(#Class); })

#define IMPL_OP(op) static const auto& ASCENDC_JOIN(ascendc_functions_, __COUNTER__) = ::ascendc::project::functions_of(#op)
#define IMPL_OP_OPTILING IMPL_OP
#define IMPL_OP_INFERSHAPE IMPL_OP
#define DEVICE_IMPL_OP_OPTILING IMPL_OP
