#include "report.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "hostacl/launch.h"

namespace ascendc {
namespace {

struct Ledger {
    std::mutex mutex;
    Outcome sum;
    uint64_t launches = 0;
    bool fails_at_exit = false;
};

Ledger& ledger = *new Ledger;  // never destroyed: launches may outlive main

// Many programs ignore what a sync returns.
void fail_at_exit() {
    std::fflush(nullptr);
    std::_Exit(1);
}

}  // namespace

void deliver(Outcome& outcome, const Settings& settings) {
    const std::lock_guard lock(ledger.mutex);
    Outcome& sum = ledger.sum;
    ++ledger.launches;
    sum.gm_read_bytes += outcome.gm_read_bytes;
    sum.gm_write_bytes += outcome.gm_write_bytes;
    sum.ub_peak_bytes = std::max(sum.ub_peak_bytes, outcome.ub_peak_bytes);
    sum.block_imbalance = std::max(sum.block_imbalance, outcome.block_imbalance);
    const size_t known = sum.findings.all.size();
    for (const Finding& finding : outcome.findings.all) sum.findings.add(finding);
    if (!settings.is_standalone) {
        sum.output += outcome.output;
        return;
    }

    if (!outcome.output.empty()) {
        std::fputs(outcome.output.c_str(), stdout);
        std::fflush(stdout);
    }
    for (size_t index = known; index < sum.findings.all.size(); ++index) {
        const Finding& finding = sum.findings.all[index];
        std::fprintf(stderr, "ascendc: %s [%s] in block %u: %s\n", finding.is_error ? "error" : "warning",
                     name_of(finding.kind), finding.block, finding.message.c_str());
    }
    for (const Finding& finding : outcome.findings.all) {
        if (!finding.is_error) continue;
        hostaclFault(ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, finding.message.c_str());
        if (!std::exchange(ledger.fails_at_exit, true)) std::atexit(fail_at_exit);
    }
}

}  // namespace ascendc

const ascendcReport* ascendcTakeReport(void) {
    using namespace ascendc;
    thread_local Outcome taken;
    thread_local std::vector<ascendcFinding> findings;
    thread_local ascendcReport report;

    const std::lock_guard lock(ledger.mutex);
    taken = std::exchange(ledger.sum, {});
    auto& all = taken.findings.all;
    std::stable_partition(all.begin(), all.end(), [](const Finding& finding) { return finding.is_error; });
    findings.clear();
    for (const Finding& finding : all) {
        findings.push_back({name_of(finding.kind), finding.is_error, finding.message.c_str(), finding.block,
                            {finding.call.file, finding.call.line}, {finding.other.file, finding.other.line}});
    }
    report = {std::exchange(ledger.launches, 0), findings.data(), findings.size(), taken.gm_read_bytes,
              taken.gm_write_bytes, taken.ub_peak_bytes, taken.block_imbalance, taken.output.c_str()};
    return &report;
}
