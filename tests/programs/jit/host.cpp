// Compiles each kernel that its arguments name through one temporary file, loads it, and in the end calls them all.
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <fstream>
#include <sstream>
#include <string>
#include <unistd.h>
#include <vector>

static const char *literal = R"(int kernel(int input) {
  int square = input * input;
  int result = square + 1;
  return result;
})";

static void *build(const std::string &text, int number, bool is_overwritten) {
  std::string source = std::string(getenv("TMPDIR")) + "/jit-" + std::to_string(getpid()) + ".c";
  std::string library = source + "." + std::to_string(number) + ".so";
  std::ofstream(source) << text;
  setenv("SOURCE", source.c_str(), 1);
  setenv("LIBRARY", library.c_str(), 1);
  if (system("cc -g -O0 -shared -fPIC -o \"$LIBRARY\" \"$SOURCE\"") != 0) exit(2);
  if (is_overwritten) std::ofstream(source) << literal;
  void *handle = dlopen(library.c_str(), RTLD_NOW);
  unlink(source.c_str());
  return handle;
}

static int call(void *handle, int input) { return ((int (*)(int))dlsym(handle, "kernel"))(input); }

int main(int count, char **arguments) {
  std::vector<void *> kernels;
  for (int at = 1; at < count; at++) {
    std::string word = arguments[at], rest = word.substr(word.find(':') + 1);
    std::stringstream text;
    if (word == "unload") {
      call(kernels.back(), 0);
      dlclose(kernels.back());
      kernels.pop_back();
      continue;
    }
    if (word.find("defines:") == 0) text << "#define WIDTH 64\n#define HEIGHT 2\n";
    if (word == "literal") text << literal;
    else if (word.find("made:") == 0) text << "int kernel(int input) {\n  return *(int *)" << rest << ";\n}\n";
    else text << std::ifstream(rest).rdbuf();
    kernels.push_back(build(text.str(), at, word.find("overwritten:") == 0));
  }
  for (size_t at = 0; at < kernels.size(); at++) printf("%d\n", call(kernels[at], 10 + at));
}
