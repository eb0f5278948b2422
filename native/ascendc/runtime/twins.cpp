#include "ascendc/twin.h"

#include <tuple>

#include "core/core.h"

namespace ascendc {
namespace {

struct EnlistedTwins {
    std::mutex mutex;
    std::map<std::tuple<const void*, std::string, std::string>, Twin> all;
};

EnlistedTwins& enlisted_twins = *new EnlistedTwins;  // never destroyed: launches may outlive main

}  // namespace

void enlist_twin(const TwinName& name, Twin twin) {
    const std::lock_guard lock(enlisted_twins.mutex);
    enlisted_twins.all[{name.library, name.source, name.kernel}] = twin;
}

Twin find_twin(const Call& call, const TwinName& name) {
    const std::lock_guard lock(enlisted_twins.mutex);
    const auto found = enlisted_twins.all.find({name.library, name.source, name.kernel});
    if (found == enlisted_twins.all.end()) refuse(call, "a signature or a launch that depends on the kind of core");
    return found->second;
}

}  // namespace ascendc
