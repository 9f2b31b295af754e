// What libstdc++ keeps of its lists in its compiled part. A list is a ring with its header in it.
#include_next <bits/stl_list.h>

#ifndef VRAMSCOPE_RUNTIME_LIST_H
#define VRAMSCOPE_RUNTIME_LIST_H

namespace std {
namespace __detail {

inline void _List_node_base::_M_hook(_List_node_base* const next) throw() {
  _M_next = next;
  _M_prev = next->_M_prev;
  _M_prev->_M_next = next->_M_prev = this;
}

inline void _List_node_base::_M_unhook() throw() {
  _M_prev->_M_next = _M_next;
  _M_next->_M_prev = _M_prev;
}

// Moves the nodes from `first` up to `end` in front of this one.
inline void _List_node_base::_M_transfer(_List_node_base* const first,
                                         _List_node_base* const end) throw() {
  if (this == end || first == end) return;
  _List_node_base* const last = end->_M_prev;
  first->_M_prev->_M_next = end;
  end->_M_prev = first->_M_prev;
  first->_M_prev = _M_prev;
  _M_prev->_M_next = first;
  last->_M_next = this;
  _M_prev = last;
}

inline void _List_node_base::swap(_List_node_base& a, _List_node_base& b) throw() {
  _List_node_base spare;
  spare._M_next = spare._M_prev = &spare;
  spare._M_transfer(a._M_next, &a);
  a._M_transfer(b._M_next, &b);
  b._M_transfer(spare._M_next, &spare);
}

inline void _List_node_base::_M_reverse() throw() {
  _List_node_base* node = this;
  do {
    _List_node_base* const next = node->_M_next;
    node->_M_next = node->_M_prev;
    node->_M_prev = next;
    node = next;
  } while (node != this);
}

}  // namespace __detail
}  // namespace std

#endif
