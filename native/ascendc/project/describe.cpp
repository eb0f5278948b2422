// Writes the registry as JSON, which runner/cases/operator_def.py reads.
#include <cmath>
#include <cstdio>
#include <type_traits>

#include "registry.h"

namespace ascendc::project {
namespace {

struct Json {
    template <class Number, std::enable_if_t<std::is_integral_v<Number> || std::is_enum_v<Number>, int> = 0>
    Json(Number number) : text(std::to_string(int64_t(number))) {}
    Json(bool truth) : text(truth ? "true" : "false") {}
    Json(double number) {
        char digits[32];
        std::snprintf(digits, sizeof digits, "%.17g", number);
        text = std::isnan(number) ? "NaN" : std::isinf(number) ? (number < 0 ? "-Infinity" : "Infinity") : digits;
    }
    Json(const std::string& words) : Json(words.c_str()) {}
    Json(const char* words) : text("\"") {
        for (; *words; ++words) text += *words == '"' || *words == '\\' ? std::string{'\\', *words} : std::string{*words};
        text += '"';
    }
    template <class Items, class = decltype(std::declval<Items>().begin())>
    Json(const Items& items) {
        for (const auto& item : items) text += (text.empty() ? "" : ", ") + Json(item).text;
        text = "[" + text + "]";
    }
    template <class Value>
    Json(const std::map<std::string, Value>& values) {
        for (const auto& [key, value] : values) text += (text.empty() ? "" : ", ") + Json(key).text + ": " + Json(value).text;
        text = "{" + text + "}";
    }

    using Object = std::map<std::string, Json>;

    Json(const ops::OpParamDef& tensor)
        : Json(Object{{"name", tensor.name}, {"is_optional", tensor.option == ops::OPTIONAL}, {"is_list", tensor.option == ops::DYNAMIC},
                      {"dtypes", tensor.dtypes}, {"takes_any_dtype", tensor.takes_any_dtype}, {"follows", tensor.follows},
                      {"formats", tensor.formats}, {"takes_any_format", tensor.takes_any_format}, {"is_read", tensor.is_read},
                      {"takes_views", tensor.takes_views}, {"reports_shape", tensor.reports_shape},
                      {"initial_values", tensor.initial_values}}) {}
    Json(const ops::OpAttrDef& attribute)
        : Json(Object{{"name", attribute.name}, {"type", attribute.type}, {"is_optional", attribute.option == ops::OPTIONAL},
                      {"default", attribute.default_json}}) {}
    Json(const ops::OpAICoreConfig& config)
        : Json(Object{{"inputs", config.inputs}, {"outputs", config.outputs}, {"settings", config.settings}}) {}
    Json(const ops::OpDef& op) : Json(op.ascendc_parts, functions_of(op.ascendc_parts.name.c_str())) {}
    Json(const ops::OpDef::Parts& op, const Functions& functions)
        : Json(Object{{"tensors", op.tensors}, {"attributes", op.attributes}, {"chips", op.core.chips},
                      {"has_tiling", op.core.tiling || functions.tiling}, {"read_inputs", functions.read_inputs}}) {}
    Json(const Field& field)
        : Json(Object{{"owner", field.owner}, {"type", field.type}, {"name", field.name}, {"count", field.count},
                      {"is_struct", field.is_struct}, {"place", field.place}, {"file", field.file}}) {}

    std::string text;
};

ops::OpAttrDef& typed(ops::OpAttrDef& attribute, const char* type, const Json& value) {
    attribute.type = type;
    attribute.default_json = value.text;
    return attribute;
}

}  // namespace
}  // namespace ascendc::project

namespace ops {

using ascendc::project::typed;

OpAttrDef& OpAttrDef::Bool(bool value) { return typed(*this, "bool", value); }
OpAttrDef& OpAttrDef::Int(int64_t value) { return typed(*this, "int", value); }
OpAttrDef& OpAttrDef::Float(float value) { return typed(*this, "float", value); }
OpAttrDef& OpAttrDef::String(const char* value) { return typed(*this, "text", value); }
OpAttrDef& OpAttrDef::ListBool(std::vector<bool> value) { return typed(*this, "list of bool", value); }
OpAttrDef& OpAttrDef::ListInt(std::vector<int64_t> value) { return typed(*this, "list of int", value); }
OpAttrDef& OpAttrDef::ListFloat(std::vector<float> value) { return typed(*this, "list of float", value); }
OpAttrDef& OpAttrDef::ListListInt(std::vector<std::vector<int64_t>> value) { return typed(*this, "list of list of int", value); }

}  // namespace ops

int ascendcDescribe(const char* path) {
    using namespace ascendc::project;
    const Json all(Json::Object{{"operators", registry().definitions()}, {"fields", registry().fields}, {"classes", registry().classes}});
    std::FILE* const file = std::fopen(path, "w");
    if (!file) return 1;
    const bool is_written = std::fputs(all.text.c_str(), file) >= 0;
    return std::fclose(file) != 0 || !is_written;
}
