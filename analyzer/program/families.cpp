#include "analyzer/program/families.h"

#include <llvm/ADT/StringMap.h>

namespace vramscope {

Family familyOf(llvm::StringRef name) {
  static const llvm::StringMap<Family> kFamilies = {
      {"std::vector", Family::Sequence},
      {"std::deque", Family::Sequence},
      {"std::list", Family::Sequence},
      {"std::queue", Family::Sequence},
      {"std::stack", Family::Sequence},
      {"std::map", Family::Table},
      {"std::unordered_map", Family::Table},
      {"std::multimap", Family::Table},
      {"std::unordered_multimap", Family::Table},
      {"std::multiset", Family::Table},
      {"std::set", Family::Table},
      {"std::unordered_set", Family::Table},
      {"__gnu_cxx::__normal_iterator", Family::Iterator},
      {"std::_List_iterator", Family::Iterator},
      {"std::_List_const_iterator", Family::Iterator},
      {"std::_Deque_iterator", Family::Iterator},
      {"std::_Rb_tree_iterator", Family::Iterator},
      {"std::_Rb_tree_const_iterator", Family::Iterator},
      {"std::__detail::_Node_iterator", Family::Iterator},
      {"std::__detail::_Node_const_iterator", Family::Iterator},
      {"std::__detail::_Node_iterator_base", Family::Iterator},
      {"std::function", Family::Function},
      {"std::packaged_task", Family::Function},
      {"std::shared_ptr", Family::Shared},
      {"std::__shared_ptr", Family::Shared},
      {"std::__shared_ptr_access", Family::Shared},
      {"std::weak_ptr", Family::Shared},
      {"std::__weak_ptr", Family::Shared},
      {"std::thread", Family::Thread},
      {"std::jthread", Family::Thread},
      {"std::promise", Family::Future},
      {"std::future", Family::Future},
      {"std::shared_future", Family::Future},
      {"std::__basic_future", Family::Future},
      {"std::mutex", Family::Mutex},
      {"std::recursive_mutex", Family::Mutex},
      {"std::timed_mutex", Family::Mutex},
      {"std::recursive_timed_mutex", Family::Mutex},
      {"std::shared_mutex", Family::Mutex},
      {"std::shared_timed_mutex", Family::Mutex},
      {"std::condition_variable", Family::Condition},
      {"std::condition_variable_any", Family::Condition},
      {"std::atomic", Family::Atomic},
      {"std::__atomic_base", Family::Atomic},
      {"std::basic_string", Family::String},
      {"std::ios_base", Family::Stream},
      {"std::basic_ios", Family::Stream},
      {"std::basic_istream", Family::Stream},
      {"std::basic_ostream", Family::Stream},
      {"std::basic_iostream", Family::Stream},
      {"std::basic_ifstream", Family::Stream},
      {"std::basic_ofstream", Family::Stream},
      {"std::basic_fstream", Family::Stream},
      {"std::basic_streambuf", Family::Stream},
      {"std::basic_filebuf", Family::Stream},
      {"std::basic_istringstream", Family::Stream},
      {"std::basic_ostringstream", Family::Stream},
      {"std::basic_stringstream", Family::Stream},
  };
  return kFamilies.lookup(name);
}

llvm::StringRef familyPrefix(Family family) {
  switch (family) {
    case Family::None: break;
    case Family::Sequence: return "sequence";
    case Family::Table: return "table";
    case Family::Iterator: return "iterator";
    case Family::Function: return "function";
    case Family::Shared: return "shared";
    case Family::Thread: return "thread";
    case Family::Future: return "future";
    case Family::Mutex: return "mutex";
    case Family::Condition: return "condition";
    case Family::Atomic: return "atomic";
    case Family::String: return "string";
    case Family::Stream: return "stream";
  }
  return "";
}

}  // namespace vramscope
