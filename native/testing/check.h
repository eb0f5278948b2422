// Checks for the native test programs. Link the CMake target `testing`, and see add_native_test there.
//
//   TEST(adds_numbers) { CHECK(1 < 2); CHECK_EQ(1 + 1, 2); }
//   int main(int argc, char** argv) { return testing::run_all(argc, argv); }
//
// A failed check ends its test. Names on the command line choose the tests to run.
#pragma once

#include <algorithm>
#include <cstdio>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace testing {

struct Test {
    std::string name;
    void (*body)();
};

inline std::vector<Test> tests;

[[noreturn]] inline void fail(const char* file, int line, const std::string& what) {
    throw std::runtime_error(std::string(file) + ":" + std::to_string(line) + ": " + what);
}

template <typename Actual, typename Expected>
void check_equal(const Actual& actual, const Expected& expected, const char* text, const char* file,
                 int line) {
    if (actual == expected) return;
    std::ostringstream what;
    what << text << " is " << actual << ", expected " << expected;
    fail(file, line, what.str());
}

inline void check_contains(const char* text, const std::string& part, const char* file, int line) {
    const std::string whole = text ? text : "(null)";
    if (whole.find(part) == std::string::npos) fail(file, line, "\"" + whole + "\" lacks \"" + part + "\"");
}

// Returns the exit code. Running no test at all is a failure.
inline int run_all(int argc = 1, char** argv = nullptr) {
    const std::vector<std::string> chosen(argc > 1 ? argv + 1 : argv, argc > 1 ? argv + argc : argv);
    int ran = 0;
    int failed = 0;
    for (const Test& test : tests) {
        if (!chosen.empty() && std::count(chosen.begin(), chosen.end(), test.name) == 0) continue;
        ++ran;
        try {
            test.body();
            std::printf("ok   %s\n", test.name.c_str());
        } catch (const std::exception& error) {
            ++failed;
            std::printf("FAIL %s\n     %s\n", test.name.c_str(), error.what());
        }
        std::fflush(stdout);
    }
    std::printf("%d of %d tests passed\n", ran - failed, ran);
    return ran > 0 && failed == 0 ? 0 : 1;
}

}  // namespace testing

#define TEST(name)                                                                                           \
    static void name();                                                                                      \
    [[maybe_unused]] static const bool name##_is_listed = (::testing::tests.push_back({#name, name}), true); \
    static void name()

#define CHECK(...) ((__VA_ARGS__) ? void() : ::testing::fail(__FILE__, __LINE__, #__VA_ARGS__ " is false"))
#define CHECK_EQ(actual, expected) ::testing::check_equal((actual), (expected), #actual, __FILE__, __LINE__)
#define CHECK_CONTAINS(text, part) ::testing::check_contains((text), (part), __FILE__, __LINE__)
