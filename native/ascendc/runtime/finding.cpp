#include "finding.h"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <fstream>

namespace ascendc {
namespace {

// Compilers differ on which line of a long call is its place.
constexpr uint32_t kLinesOfCall = 6;

std::string place_of(const Call& call) {
    const char* slash = std::strrchr(call.file, '/');
    return (slash ? slash + 1 : call.file) + (":" + std::to_string(call.line));
}

bool is_name_letter(char letter) { return std::isalnum(uint8_t(letter)) || letter == '_'; }

// The name that ends just before the dot or arrow at `end`.
std::string object_before(const std::string& source, size_t end) {
    end -= end >= 2 && source.compare(end - 2, 2, "->") == 0 ? 2 : end >= 1 && source[end - 1] == '.' ? 1 : end;
    size_t begin = end;
    while (begin > 0 && is_name_letter(source[begin - 1])) --begin;
    return source.substr(begin, end - begin);
}

std::string argument_after(const std::string& source, size_t parenthesis, int index) {
    std::string argument;
    int depth = 0;
    for (size_t at = parenthesis + 1; at < source.size(); ++at) {
        const char letter = source[at];
        const bool is_arrow = letter == '>' && source[at - 1] == '-';
        if (depth == 0 && (letter == ',' || letter == ')')) {
            if (index-- == 0) return argument;
            if (letter == ')') break;
            argument.clear();
            continue;
        }
        if (!is_arrow) depth += (std::strchr("([{<", letter) != nullptr) - (std::strchr(")]}>", letter) != nullptr);
        const bool is_space = std::isspace(uint8_t(letter));
        if (!is_space || (!argument.empty() && argument.back() != ' ')) argument += is_space ? ' ' : letter;
    }
    return "";
}

// Empty if the source has gone, a macro hides the call, or the line has two such calls.
std::string spelling_of(const Call& call, int index) {
    std::ifstream file(call.file ? call.file : "");
    std::string source, line;
    size_t line_begin = 0, line_end = 0;
    for (uint32_t number = 1; number < call.line + kLinesOfCall && std::getline(file, line); ++number) {
        if (number == call.line) line_begin = source.size();
        if (number + kLinesOfCall > call.line) source += line.substr(0, line.find("//")) + '\n';
        if (number == call.line) line_end = source.size();
    }
    const size_t length = std::strlen(call.name);
    size_t name = std::string::npos;
    for (size_t at = 0; (at = source.find(call.name, at)) < line_end; at += length) {
        if ((at > 0 && is_name_letter(source[at - 1])) || !std::strchr("(<", source[at + length])) continue;
        if (name != std::string::npos && name >= line_begin) return "";
        if (source.find(';', at) >= line_begin) name = at;
    }
    if (name == std::string::npos) return "";
    return index == Argument::kObject ? object_before(source, name) : argument_after(source, source.find('(', name), index);
}

}  // namespace

const char* name_of(Kind kind) {
    constexpr const char* names[] = {"pipe_order",   "core_race",     "alignment",     "ub_capacity", "cube_capacity",
                                     "local_bounds", "global_bounds", "uninitialised", "queue",       "flag",
                                     "deadlock",     "argument",      "overread",      "unsupported"};
    return names[int(kind)];
}

std::string Part::text() const {
    if (form_ == Form::words) return words_;
    if (form_ == Form::number) return std::to_string(number_);
    if (form_ == Form::call) return call_->name + (call_->file ? " at " + place_of(*call_) : "");
    constexpr const char* given_earlier[] = {"its A", "its B", "its bias", "its scales", "its workspace"};
    if (number_ <= Argument::kMatrixA) return given_earlier[Argument::kMatrixA - number_];
    const std::string spelling = spelling_of(*call_, number_);
    if (!spelling.empty()) return spelling;
    return number_ == Argument::kObject ? "its object" : "its argument " + std::to_string(number_ + 1);
}

std::string text(Parts parts) {
    std::string whole;
    for (const Part& part : parts) whole += part.text();
    return whole;
}

Finding* Findings::find(Kind kind, bool is_error, const Call& call, const Call& other) {
    const auto found = std::find_if(all.begin(), all.end(), [&](const Finding& old) {
        return old.kind == kind && old.is_error == is_error && is_same_place(old.call, call) &&
               is_same_place(old.other, other);
    });
    return found == all.end() ? nullptr : &*found;
}

void Findings::add(Kind kind, bool is_error, uint32_t block, const Call& call, Parts parts, const Call& other) {
    if (find(kind, is_error, call, other)) return;
    const std::string place = call.file ? place_of(call) + ": " : "";
    all.push_back({kind, is_error, block, call, other, place + call.name + text(parts)});
}

void Findings::add(Finding finding) {
    if (!find(finding.kind, finding.is_error, finding.call, finding.other)) all.push_back(std::move(finding));
}

}  // namespace ascendc
