"""JIT compilation, LLVM helpers, hashing, parallel maps, progress and parameter validation."""
