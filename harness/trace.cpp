#include "harness/trace.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include <nlohmann/json.hpp>

#include "analyzer/json/encoding.h"
#include "analyzer/json/names.h"
#include "support/error.h"

namespace vramscope::harness {
namespace {

using Record = nlohmann::json;

constexpr uint64_t kTraceVersion = 1;

/// Paths are bytes, and JSON takes only UTF-8.
Record parseLine(llvm::StringRef line) {
  return Record::parse(llvm::json::isUTF8(line) ? line.str() : llvm::json::fixUTF8(line), nullptr,
                       /*allow_exceptions=*/false);
}

uint64_t wholeNumber(const Record& value) {
  if (!value.is_number_unsigned())
    throw std::invalid_argument("a count or size is not a whole number");
  return value.get<uint64_t>();
}

uint64_t numberOrZero(const Record& record, const char* key) {
  const auto member = record.find(key);
  return member != record.end() ? wholeNumber(*member) : 0;
}

template <class Enum>
Enum spelled(const Record& record, const char* key) {
  const std::string name = record.value(key, "");
  if (const std::optional<Enum> value = fromName<Enum>(name)) return *value;
  throw std::invalid_argument("\"" + name + "\" is no " + key);
}

void readSides(const Record& record, Call& call) {
  const std::string from = record.value("from", "");
  const std::string to = record.value("to", "");
  const auto onHost = [](const std::string& side) {
    return side == "pageable" || side == "pinned";
  };
  if (onHost(from))
    call.actualDirection = onHost(to) ? Direction::HostToHost : Direction::HostToDevice;
  else
    call.actualDirection = onHost(to) ? Direction::DeviceToHost : Direction::DeviceToDevice;
  call.direction = spelled<Direction>(record, "direction");
  if (call.direction == Direction::None) call.direction = call.actualDirection;
  if (onHost(from) || onHost(to))
    call.hostMemory =
        from == "pageable" || to == "pageable" ? HostMemory::Pageable : HostMemory::Pinned;
}

class Parser {
 public:
  explicit Parser(const std::string& name) : name_(name) {}

  void add(const Record& record) {
    if (record.contains("format")) return startProcess(record);
    if (record.contains("source_of")) return addSource(record);
    const auto found = processes_.find(numberOrZero(record, "pid"));
    if (found == processes_.end()) throw std::invalid_argument("its process was never started");
    Process& process = found->second;
    if (record.contains("op"))
      addCall(record, process);
    else if (record.contains("frames"))
      addStack(record, process);
    else if (record.contains("module"))
      addModule(record, process);
    else if (record.contains("device"))
      addDevice(record);
    else if (record.contains("used"))
      addUsed(numberOrZero(record, "used"));
    else if (record.contains("error"))
      trace_.errors.push_back(record.at("error"));
  }

  Trace& trace() { return trace_; }

 private:
  /// Each process numbers its own modules and stacks.
  struct Process {
    size_t index = 0;
    std::map<uint64_t, size_t> modules;
    std::map<uint64_t, size_t> stacks;
  };

  static size_t lookUp(const std::map<uint64_t, size_t>& table, const Record& number) {
    const auto found = table.find(wholeNumber(number));
    if (found == table.end())
      throw std::invalid_argument("it names a stack or module that is not there");
    return found->second;
  }

  void startProcess(const Record& record) {
    if (const uint64_t version = numberOrZero(record, "version"); version > kTraceVersion)
      throw UserError(
          llvm::formatv("{0} has trace version {1}, newer than the version {2} that this vramscope "
                        "reads; upgrade vramscope",
                        name_, version, kTraceVersion));
    processes_[numberOrZero(record, "pid")] = Process{trace_.programs.size()};
    trace_.programs.push_back(record.value("program", ""));
  }

  void addModule(const Record& record, Process& process) {
    process.modules[numberOrZero(record, "module")] = trace_.modules.size();
    trace_.modules.push_back({record.at("path"), record.value("build_id", "")});
  }

  void addStack(const Record& record, Process& process) {
    Stack stack;
    for (const Record& frame : record.at("frames"))
      stack.addresses.push_back({lookUp(process.modules, frame.at(0)), wholeNumber(frame.at(1))});
    process.stacks[numberOrZero(record, "stack")] = trace_.stacks.size();
    trace_.stacks.push_back(std::move(stack));
  }

  void addSource(const Record& record) {
    const uint64_t index = numberOrZero(record, "source_of");
    if (index >= trace_.stacks.size())
      throw std::invalid_argument("it names a stack that is not there");
    std::vector<SourceFrame>& frames = trace_.stacks[index].frames;
    frames.clear();
    for (const Record& frame : record.at("lines"))
      frames.push_back({frame.at(0), static_cast<unsigned>(wholeNumber(frame.at(1))), frame.at(2)});
  }

  void addUsed(uint64_t bytes) {
    if (trace_.firstUsed == 0) trace_.firstUsed = bytes;
    trace_.mostUsed = std::max(trace_.mostUsed, bytes);
  }

  void addDevice(const Record& record) {
    Device device{record.value("name", "")};
    for (const auto& [key, value] : record.items())
      if (value.is_number_unsigned() && key != "pid" && key != "device")
        device.properties[key] = value;
    trace_.devices.push_back(std::move(device));
  }

  void addCall(const Record& record, const Process& process) {
    Call call{spelled<Op>(record, "op"), record.at("api"), spelled<Space>(record, "space")};
    call.bytes = numberOrZero(record, "bytes");
    call.unpaddedBytes = numberOrZero(record, "unpadded_bytes");
    call.address = numberOrZero(record, "address");
    call.result = numberOrZero(record, "result");
    call.gpu = numberOrZero(record, "gpu");
    call.thread = numberOrZero(record, "thread");
    call.start = numberOrZero(record, "start");
    call.duration = numberOrZero(record, "duration");
    call.process = process.index;
    call.stack = lookUp(process.stacks, record.at("stack"));
    if (call.op == Op::Copy) readSides(record, call);
    trace_.calls.push_back(std::move(call));
  }

  const std::string& name_;
  Trace trace_;
  std::map<uint64_t, Process> processes_;
};

bool isHeader(const Record& record) {
  const auto format = record.find("format");
  return format != record.end() && *format == "vramscope-trace";
}

}  // namespace

Trace parseTrace(std::string_view text, const std::string& name) {
  const std::string decoded = decodeText(text);
  Parser parser(name);
  size_t number = 0;
  const auto damaged = [&](const std::string& cause) {
    return UserError(llvm::formatv("{0}:{1}: the record is damaged: {2}; record the trace again",
                                   name, number, cause));
  };
  for (llvm::StringRef rest = decoded; !rest.empty();) {
    llvm::StringRef line;
    std::tie(line, rest) = rest.split('\n');
    ++number;
    if (line.trim().empty()) continue;
    const Record record = parseLine(line);
    if (parser.trace().programs.empty() && !isHeader(record))
      throw UserError(name + " is not a vramscope trace; record one with `vramscope trace`");
    parser.trace().cutShort = record.is_discarded() && rest.ltrim().empty();
    if (parser.trace().cutShort) break;
    if (!record.is_object()) throw damaged("it is not a JSON object");
    try {
      parser.add(record);
    } catch (const Record::exception&) {
      throw damaged("a field is missing or has the wrong type");
    } catch (const std::invalid_argument& error) {
      throw damaged(error.what());
    }
  }
  return std::move(parser.trace());
}

std::string sourceRecords(const Trace& trace, std::span<const size_t> stacks) {
  std::string out;
  for (const size_t index : stacks) {
    Record lines = Record::array();
    for (const SourceFrame& frame : trace.stacks[index].frames)
      lines.push_back(Record::array({frame.file, frame.line, frame.function}));
    out += llvm::formatv("{{\"source_of\":{0},\"lines\":{1}}\n", index,
                         lines.dump(-1, ' ', false, Record::error_handler_t::replace));
  }
  return out;
}

std::string wholeRecords(std::string_view text) {
  const std::string decoded = decodeText(text);
  const llvm::StringRef records = llvm::StringRef(decoded).rtrim();
  const size_t last = records.rfind('\n') + 1;
  if (parseLine(records.substr(last)).is_discarded()) return records.take_front(last).str();
  return records.str() + "\n";
}

}  // namespace vramscope::harness
