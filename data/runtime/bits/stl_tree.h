// What libstdc++ keeps of its trees in its compiled part. These are treaps: a node's colour is its
// priority, so copies keep their shape. Callers cannot tell them from red-black trees.
#include_next <bits/stl_tree.h>

#ifndef VRAMSCOPE_RUNTIME_TREE_H
#define VRAMSCOPE_RUNTIME_TREE_H

namespace __vramscope {

typedef std::_Rb_tree_node_base Node;

// Only the header has this colour.
inline bool isHeader(const Node* node) { return node->_M_color == std::_S_red; }

inline Node*& linkTo(Node* node) {
  Node* parent = node->_M_parent;
  if (isHeader(parent)) return parent->_M_parent;
  return parent->_M_left == node ? parent->_M_left : parent->_M_right;
}

// Turns a node and its parent so that the node is on top.
inline void lift(Node* node) {
  Node* parent = node->_M_parent;
  const bool isLeft = parent->_M_left == node;
  Node*& inner = isLeft ? node->_M_right : node->_M_left;
  linkTo(parent) = node;
  node->_M_parent = parent->_M_parent;
  (isLeft ? parent->_M_left : parent->_M_right) = inner;
  if (inner) inner->_M_parent = parent;
  inner = parent;
  parent->_M_parent = node;
}

// The neighbour of a node on one side; the header beyond the ends.
inline Node* beside(const Node* node, Node* Node::* side, Node* Node::* other) {
  if (Node* next = node->*side) {
    while (next->*other) next = next->*other;
    return next;
  }
  while (!isHeader(node->_M_parent) && node->_M_parent->*side == node) node = node->_M_parent;
  return node->_M_parent;
}

}  // namespace __vramscope

namespace std {

inline _Rb_tree_node_base* _Rb_tree_increment(_Rb_tree_node_base* node) throw() {
  return __vramscope::beside(node, &_Rb_tree_node_base::_M_right, &_Rb_tree_node_base::_M_left);
}
inline _Rb_tree_node_base* _Rb_tree_decrement(_Rb_tree_node_base* node) throw() {
  if (__vramscope::isHeader(node)) return node->_M_right;
  return __vramscope::beside(node, &_Rb_tree_node_base::_M_left, &_Rb_tree_node_base::_M_right);
}
inline const _Rb_tree_node_base* _Rb_tree_increment(const _Rb_tree_node_base* node) throw() {
  return _Rb_tree_increment(const_cast<_Rb_tree_node_base*>(node));
}
inline const _Rb_tree_node_base* _Rb_tree_decrement(const _Rb_tree_node_base* node) throw() {
  return _Rb_tree_decrement(const_cast<_Rb_tree_node_base*>(node));
}

inline void _Rb_tree_insert_and_rebalance(const bool toLeft, _Rb_tree_node_base* node,
                                          _Rb_tree_node_base* parent,
                                          _Rb_tree_node_base& header) throw() {
  const unsigned count = reinterpret_cast<_Rb_tree_header&>(header)._M_node_count;
  node->_M_color = _Rb_tree_color(1 + ((count + 1) * 2654435761U >> 8));
  node->_M_parent = parent;
  node->_M_left = node->_M_right = 0;
  if (parent == &header) {
    header._M_parent = header._M_left = header._M_right = node;
    return;
  }
  (toLeft ? parent->_M_left : parent->_M_right) = node;
  _Rb_tree_node_base*& end = toLeft ? header._M_left : header._M_right;
  if (end == parent) end = node;
  while (node->_M_parent != &header && node->_M_parent->_M_color < node->_M_color)
    __vramscope::lift(node);
}

inline _Rb_tree_node_base* _Rb_tree_rebalance_for_erase(_Rb_tree_node_base* const node,
                                                        _Rb_tree_node_base& header) throw() {
  if (header._M_left == node) header._M_left = _Rb_tree_increment(node);
  if (header._M_right == node) header._M_right = _Rb_tree_decrement(node);
  while (node->_M_left && node->_M_right)
    __vramscope::lift(node->_M_left->_M_color < node->_M_right->_M_color ? node->_M_right
                                                                         : node->_M_left);
  _Rb_tree_node_base* child = node->_M_left ? node->_M_left : node->_M_right;
  __vramscope::linkTo(node) = child;
  if (child) child->_M_parent = node->_M_parent;
  return node;
}

}  // namespace std

#endif
