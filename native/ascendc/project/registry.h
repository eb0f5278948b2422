// All that a project's sources have registered.
#pragma once

#include "ascendc/op_def.h"

namespace ascendc::project {

struct Registry {
    const std::map<std::string, ops::OpDef>& definitions() {
        for (const auto make : operators) {
            const ops::OpDef op = make();
            made.emplace(op.ascendc_parts.name, op);
        }
        operators.clear();
        return made;
    }

    std::vector<ops::OpDef (*)()> operators;
    std::map<std::string, ops::OpDef> made;
    std::map<std::string, Functions> functions;
    std::vector<Field> fields;
    std::map<std::string, std::string> classes;  // a tiling struct, by OPERATOR or OPERATOR_KEY
};

Registry& registry();

}  // namespace ascendc::project
