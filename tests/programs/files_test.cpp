// `--cwd`: sizes that a program reads from its files.

#include "tests/programs/program.h"

namespace vramscope::test {
namespace {

class Files : public Program {
 protected:
  /// The code sets `n`, and that many bytes are then allocated.
  void write(const std::string& code) const {
    work_.write("job.cu", R"(#include <cuda_runtime.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>
int main(int argc, char** argv) {
  long n = 0;
)" + code + R"(
  void* block;
  cudaMalloc(&block, n);
  cudaFree(block);
})");
  }
  void writeReaderOf(const std::string& name) const {
    write("FILE* f = fopen(" + name + ", \"r\"); if (!f || fscanf(f, \"%ld\", &n) != 1) n = 7;");
  }
  nlohmann::json peakInRun(const std::string& arguments = "") const {
    return peak("--cwd run --args '" + arguments + "'");
  }
};

TEST_F(Files, EachWayToReadAFileGivesItsContent) {
  work_.write("run/size", "rows 300\ncols 40\n");
  const std::pair<const char*, long> ways[] = {
      {R"(FILE* f = fopen("size", "r"); long r, c; fscanf(f, "rows %ld cols %ld", &r, &c); n = r * c;)",
       12000},
      {R"(std::ifstream in("size"); std::string key; long v; n = 1; while (in >> key >> v) n *= v;)",
       12000},
      {R"(std::ifstream in("size"); for (std::string line; std::getline(in, line);) n += line.size();)",
       15},
      {R"(FILE* f = fopen("size", "rb"); fseek(f, 0, SEEK_END); n = ftell(f);)", 17},
      {R"(char c; int d = open("size", O_RDONLY); lseek(d, 5, SEEK_SET); read(d, &c, 1); n = c;)",
       '3'},
      {R"(n = ((char*)mmap(0, 17, PROT_READ, MAP_PRIVATE, open("size", O_RDONLY), 0))[14];)", '4'},
      {R"(struct stat s; stat("size", &s); n = s.st_size;)", 17},
      {R"(n = std::filesystem::file_size("size");)", 17},
      {R"(char name[9]; snprintf(name, 9, "%s%c", "siz", 'e'); n = fgetc(fopen(name, "r"));)", 'r'},
  };
  for (const auto& [code, bytes] : ways) {
    write(code);
    EXPECT_EQ(peakInRun(), bytes) << code;
  }
}

TEST_F(Files, TextIsWorkedOnAsInARun) {
  work_.write("run/size", "  width=12\n");
  const std::pair<const char*, long> ways[] = {
      {R"(std::ifstream in("size"); std::string s(11, 0); in.read(&s[0], 11); n = s.find('=');)",
       7},
      {R"(std::ifstream in("size"); std::string s; s.resize(4); in.read(s.data(), 4); n = s[3];)",
       'i'},
      {R"(std::ifstream in("size"); std::string s; std::getline(in >> std::ws, s);
          s.erase(s.begin(), s.begin() + 6); n = *s.rbegin() + s.size();)",
       '2' + 2},
      {R"(unsigned word; fread(&word, 4, 1, fopen("size", "rb")); n = __builtin_bswap32(word) >> 16;)",
       0x2020},
      {R"(char line[20], key[4] = "abc"; fgets(line, 20, fopen("size", "r"));
          strncpy(key, line + 2, 2); n = strcmp(key, "wic") == 0 ? 5 : 6;)",
       5},
      {R"(errno = 0; strtol("12", nullptr, 10); n = errno == 0 ? 1 : 2;)", 1},
  };
  for (const auto& [code, bytes] : ways) {
    write(code);
    EXPECT_EQ(peakInRun(), bytes) << code;
  }
}

TEST_F(Files, ACallThatMayFailLeavesErrnoUnknown) {
  work_.write("run/other", "");
  for (const std::string call :
       {R"(fopen("size", "r"))", R"(strtol("99999999999999999999", 0, 10))", "chmod(argv[0], 0)"}) {
    write("errno = 0; " + call + "; n = errno == 0 ? 1 : 2;");
    EXPECT_NE(peakInRun(), 1) << call;
  }
}

TEST_F(Files, AJsonLibraryJustRuns) {
  work_.write("run/model.json",
              R"({"name": "small", "rate": 0.5, "layers": [64, 32], "batch": 9})");
  work_.write("job.cu", R"(#include <fstream>
#include <nlohmann/json.hpp>
int main() {
  const auto model = nlohmann::json::parse(std::ifstream("model.json"));
  void* block;
  cudaMalloc(&block, model["layers"][1].get<long>() * model["batch"].get<long>());
})");
  EXPECT_EQ(peak("--cwd run --args '' -- -idirafter " VRAMSCOPE_JSON_HEADERS), 32 * 9);
}

TEST_F(Files, WithoutTheOptionNoFileIsRead) {
  work_.write("size", "300");
  writeReaderOf("\"size\"");
  EXPECT_EQ(peak("--args ''"), nullptr);
}

TEST_F(Files, AFileThatIsNotThereFailsToOpen) {
  work_.write("run/other", "");
  writeReaderOf("\"size\"");
  EXPECT_EQ(peakInRun(), 7);
}

TEST_F(Files, AFileOutsideTheFolderIsReadOnlyIfTheCommandLineNamesIt) {
  work_.write("outside", "300");
  work_.must("mkdir run && ln -s ../outside run/link");
  for (const char* name : {"\"../outside\"", "\"link\""}) {
    writeReaderOf(name);
    EXPECT_EQ(peakInRun(), nullptr) << name;
  }
  writeReaderOf("argv[1]");
  EXPECT_EQ(peakInRun("../outside"), 300);
}

TEST_F(Files, AFileThatTheProgramWritesIsUnknownAndStaysAsItIs) {
  work_.write("run/size", "300");
  write(R"(FILE* out = fopen("size", "w"); fputs("900", out); fclose(out);
           fscanf(fopen("./size", "r"), "%ld", &n);)");
  EXPECT_EQ(peakInRun(), nullptr);
  EXPECT_EQ(work_.read("run/size"), "300");
}

TEST_F(Files, AWriteThroughAnotherNameChangesTheFile) {
  work_.must("mkdir run && echo 300 > run/size && ln run/size run/twin");
  write(R"(fclose(fopen("twin", "w")); fscanf(fopen("size", "r"), "%ld", &n);)");
  EXPECT_EQ(peakInRun(), nullptr);
}

TEST_F(Files, AStreamMovesWithItsDescriptor) {
  work_.write("run/size", "77");
  write(R"(FILE* f = fopen("size", "r"); lseek(fileno(f), 1, SEEK_SET); fscanf(f, "%ld", &n);)");
  EXPECT_THAT(peakInRun(), testing::AnyOf(nullptr, 7));
  write(R"(FILE* f = fopen("size", "r"); struct stat s; fstat(fileno(f), &s);
           fscanf(f, "%ld", &n); n += s.st_size;)");
  EXPECT_EQ(peakInRun(), 79);
}

TEST_F(Files, ALongLoopChangesWholeNumbersOfWhatWasRead) {
  work_.must("mkdir run && truncate -s 1M run/data");
  write(R"(int* r = new int[200001]; fread(r, 4, 200001, fopen("data", "rb"));
           for (int i = 1; i <= 200000; ++i) r[i] += 3000;
           n = r[200000];)");
  const nlohmann::json most = json("map", "--cwd run --args ''")["peak"]["device"]["at_most"];
  EXPECT_TRUE(most.is_null() || most >= 3000) << most;
}

TEST_F(Files, TheMapNamesTheFileAndFollowsItsChanges) {
  writeReaderOf("\"size\"");
  work_.write("run/size", "300");
  EXPECT_EQ(json("map", "--cwd run --args ''")["files_read"][0]["path"], "size");
  work_.write("run/size", "400");
  EXPECT_EQ(peakInRun(), 400);
}

TEST_F(Files, AHugeFileCostsOnlyItsHeader) {
  work_.must(
      "mkdir run && printf '\\000\\020\\000\\000' > run/model && truncate -s 100G run/model");
  write(R"(int width; FILE* f = fopen("model", "rb"); fread(&width, 4, 1, f);
           fseek(f, 0, SEEK_END); n = ftell(f) / width;)");
  EXPECT_EQ(peakInRun(), (100L << 30) / 4096);
}

TEST_F(Files, WhatFollowsALongLoopOverDataIsStillKnown) {
  work_.must("mkdir run && { echo 200000; seq 200000; echo 4242; } > run/graph");
  write(R"(FILE* f = fopen("graph", "r"); int count; fscanf(f, "%d", &count);
           int* nodes = new int[count];
           for (int i = 0; i < count; ++i) fscanf(f, "%d", &nodes[i]);
           fscanf(f, "%ld", &n);)");
  EXPECT_EQ(peakInRun(), 4242);
}

TEST_F(Files, ASettingTakesThePlaceOfWhatAFileGave) {
  work_.must("mkdir run && printf '\\000\\001\\000\\000\\010\\000\\000\\000' > run/model");
  write(R"(struct Config { int width, context; } config;
           fread(&config, sizeof config, 1, fopen("model", "rb"));
           n = long{config.width} * config.context;)");
  EXPECT_EQ(peakInRun(), 256 * 8);
  EXPECT_EQ(peak("--cwd run --args '' --set context=100"), 256 * 100);
  EXPECT_EQ(json("fit", "--cwd run --args '' --vary context --budget 1MiB")["largest"], 4096);
}

TEST_F(Files, AFolderThatIsNotThereIsAnError) {
  writeReaderOf("\"size\"");
  EXPECT_THAT(work_.run("map . --cwd nowhere --args ''"), Exits(2, "nowhere"));
}

}  // namespace
}  // namespace vramscope::test
