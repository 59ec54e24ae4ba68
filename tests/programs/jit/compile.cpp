// compile LIBRARY PREFIX OUTPUT DIRECTORY HEADER OPTIONS SOURCE...
// Goes to DIRECTORY and compiles each source, after a prologue and under one name, with HIPRTC or NVRTC. Needs no GPU.
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>
#include <unistd.h>
#include <vector>

static std::string contents(const char *path) {
  std::stringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

void compiled() {}

int main(int count, char **arguments) {
  void *library = dlopen(arguments[1], RTLD_NOW);
  if (!library || chdir(arguments[4]) != 0) return 2;
  std::string prefix = arguments[2], header = contents(arguments[5]), code = prefix == "nvrtc" ? "PTX" : "Code";
  auto call = [&](std::string name, auto... values) {
    if (((int (*)(decltype(values)...))dlsym(library, (prefix + name).c_str()))(values...) != 0) exit(3);
  };
  std::stringstream line(arguments[6]);
  std::vector<std::string> words(std::istream_iterator<std::string>(line), {});
  std::vector<const char *> options;
  for (auto &word : words) options.push_back(word.c_str());
  for (int at = 7; at < count; at++) {
    std::string text = "#define WIDTH 64\n#define HEIGHT 2\n" + contents(arguments[at]);
    const char *headers[] = {header.c_str()}, *names[] = {"scale.h"};
    void *program;
    size_t size;
    call("CreateProgram", &program, text.c_str(), "jit.cu", 1, headers, names);
    call("CompileProgram", program, (int)options.size(), options.data());
    call("Get" + code + "Size", program, &size);
    std::string result(size, 0);
    call("Get" + code, program, &result[0]);
    std::ofstream(arguments[3] + std::to_string(at - 7)) << result;
  }
  compiled();
}
