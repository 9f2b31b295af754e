#include <mutex>

#include "buffer.h"

int main() {
  std::mutex probe_mutex;
  std::lock_guard<std::mutex> probe_lock(probe_mutex);
  Buffer probe(8);
}
