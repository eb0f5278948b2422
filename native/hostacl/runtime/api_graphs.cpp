// Captured graphs, which CANN calls model running instances.
#include "capture.h"
#include "hostacl/extend.h"

using namespace hostacl;

namespace {

struct Graph {
    std::vector<Node> nodes;
    aclrtContext context = nullptr;

    bool is_reusable() const { return true; }
};

using Graphs = HandleTable<Graph, 2048>;

Graphs& graphs() {
    static Graphs* const instance = new Graphs{'g', "graphs", ACL_ERROR_RT_RESOURCE_ALLOC_FAIL};
    return *instance;
}

Graph& graph_of(aclmdlRI handle) {
    Graph* const graph = graphs().find(not_null(handle, "modelRI"));
    if (!graph) fail(ACL_ERROR_RT_INVALID_HANDLE, handle, " is not a live graph; check the argument order");
    return *graph;
}

}  // namespace

aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode) {
    return guarded(__func__, [&] {
        if (uint32_t(mode) > ACL_MODEL_RI_CAPTURE_MODE_RELAXED) {
            fail(ACL_ERROR_RT_PARAM_INVALID, int(mode), " is not an aclmdlRICaptureMode");
        }
        begin_capture(stream_of(not_null(stream, "stream")), mode);
    });
}

// A graph has no handle before its capture has ended.
aclError aclmdlRICaptureGetInfo(aclrtStream stream, aclmdlRICaptureStatus* status, aclmdlRI* modelRI) {
    return guarded(__func__, [&] {
        *not_null(status, "status") = capture_status(stream_of(not_null(stream, "stream")));
        if (modelRI) *modelRI = nullptr;
    });
}

aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI* modelRI) {
    return guarded(__func__, [&] {
        *not_null(modelRI, "modelRI") = nullptr;
        Graph captured{end_capture(stream_of(not_null(stream, "stream"))), current_context_handle()};
        *modelRI = graphs().add([&](Graph& graph) { graph = std::move(captured); }).first;
    });
}

aclError aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream handle) {
    return guarded(__func__, [&] {
        const Graph& graph = graph_of(modelRI);
        Stream& stream = stream_of(handle);
        if (graph.context != current_context_handle()) {
            fail(ACL_ERROR_RT_STREAM_CONTEXT, "the graph was captured in another context");
        }
        refuse_if_capturing(stream, ACL_ERROR_RT_STREAM_CAPTURED, "replaying a graph");
        for (const Node& node : graph.nodes) node(handle, stream);
    });
}

aclError aclmdlRIDestroy(aclmdlRI modelRI) {
    return guarded(__func__, [&] {
        graph_of(modelRI).nodes.clear();
        graphs().remove(modelRI);
    });
}

aclError hostaclQueue(aclrtStream handle, aclError (*queue)(void*, aclrtStream), void (*release)(void*),
                      void* state) {
    aclError status = ACL_SUCCESS;  // `queue` sets its own error text
    const aclError refusal = guarded(__func__, [&] {
        const std::shared_ptr<void> owned(state, not_null(release, "release"));
        not_null(queue, "queue");
        const Stream* const stream = objects().streams.find(handle);  // a bad one is for `queue` to refuse
        if (!stream || !stream->is_capturing) return void(status = queue(state, handle));
        capture_node(stream_of(handle), [queue, owned](aclrtStream replaying, Stream&) {
            if (const aclError code = queue(owned.get(), replaying)) {
                const char* const text = aclGetRecentErrMsg();
                fail(code, text ? text : "captured work could not be queued");
            }
        });
    });
    return refusal != ACL_SUCCESS ? refusal : status;
}
