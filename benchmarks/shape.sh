#!/usr/bin/env bash
# Usage: shape.sh (loops | chain | arms | sum | locks) SIZE
# Prints a program whose one function has SIZE nested loops, chained variables, `else if` arms,
# terms of one sum, or locks.
set -euo pipefail
size=$2

echo '#include <cuda_runtime.h>'
[[ $1 != locks ]] || printf '#include <mutex>\nstatic std::mutex guards[%d];\n' "$size"
echo 'void work(size_t n, int kind) {'
echo '  void* buffer;'
case $1 in
  loops)
    for ((i = 0; i < size; ++i)); do echo "  for (size_t i$i = 0; i$i < n; ++i$i)"; done
    echo '  { cudaMalloc(&buffer, n); cudaFree(buffer); }'
    ;;
  chain)
    echo '  size_t v0 = n;'
    for ((i = 1; i <= size; ++i)); do echo "  size_t v$i = v$((i - 1)) + $((i % 2))*n + $i;"; done
    echo "  cudaMalloc(&buffer, v$size); cudaFree(buffer);"
    ;;
  arms)
    echo '  size_t bytes = 1;'
    for ((i = 0; i < size; ++i)); do echo "  if (kind == $i) bytes = n * $((i + 2)); else"; done
    echo '  bytes = n;'
    echo '  cudaMalloc(&buffer, bytes); cudaFree(buffer);'
    ;;
  sum)
    echo '  size_t bytes = n'
    for ((i = 1; i < size; ++i)); do echo "    + n / $((i + 1))"; done
    echo '  ; cudaMalloc(&buffer, bytes); cudaFree(buffer);'
    ;;
  locks)
    for ((i = 0; i < size; ++i)); do
      echo "  { std::lock_guard<std::mutex> lock(guards[$i]); cudaMalloc(&buffer, n); cudaFree(buffer); }"
    done
    ;;
esac
echo '}'
