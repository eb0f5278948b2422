// A broken rule, and the pieces of its message.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "ascendc/constants.h"

namespace ascendc {

enum class Kind : uint8_t {
    pipe_order,
    core_race,
    alignment,
    ub_capacity,
    cube_capacity,
    local_bounds,
    global_bounds,
    uninitialised,
    queue,
    flag,
    deadlock,
    argument,
    overread,
    unsupported,
};

constexpr int kHazardKinds = int(Kind::overread);

const char* name_of(Kind kind);

constexpr Call kNowhere("an earlier call", nullptr, 0);

inline bool is_same_place(const Call& a, const Call& b) { return a.line == b.line && a.file == b.file; }

// One of a call's arguments. A message shows it as the source spells it.
struct Argument {
    static constexpr int kObject = -1;  // the tensor or queue whose method is called
    static constexpr int kMatrixA = -2, kMatrixB = -3, kBias = -4, kScales = -5, kWorkspace = -6;  // given by earlier calls

    const Call& call;
    int index;
};

// A piece of a message. It becomes text only if the finding is new.
class Part {
public:
    Part(const char* words) : form_(Form::words), words_(words) {}
    Part(const std::string& words) : Part(words.c_str()) {}
    template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
    Part(T number) : form_(Form::number), number_(number) {}
    Part(const Call& call) : form_(Form::call), call_(&call) {}  // "DataCopy at add.cpp:37"
    Part(Argument argument) : form_(Form::argument), call_(&argument.call), number_(argument.index) {}

    std::string text() const;

private:
    enum class Form { words, number, call, argument } form_;
    const char* words_ = nullptr;
    const Call* call_ = nullptr;
    int64_t number_ = 0;
};

using Parts = std::initializer_list<Part>;

std::string text(Parts parts);

struct Finding {
    Kind kind;
    bool is_error;
    uint32_t block;
    Call call, other;
    std::string message;
};

// Each broken rule once, however many tiles and blocks break it.
class Findings {
public:
    // The message is the call's place and name, and then the parts.
    void add(Kind kind, bool is_error, uint32_t block, const Call& call, Parts parts, const Call& other = kNowhere);
    void add(Finding finding);

    std::vector<Finding> all;

private:
    Finding* find(Kind kind, bool is_error, const Call& call, const Call& other);
};

}  // namespace ascendc
