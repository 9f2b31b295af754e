# Both hooks run the vramscope that is installed on PATH.
- id: vramscope-check
  name: vramscope (no new GPU allocation inside a lock)
  entry: vramscope check . --base HEAD --format text
  language: system
  pass_filenames: false
  files: &sources '(\.(cu|cuh|c|cc|cpp|cxx|h|hh|hpp|hxx|inl|inc)|(^|/)(Cargo\.lock|vramscope\.toml))$'

- id: vramscope-lint
  name: vramscope (GPU memory leaks and lifetime bugs)
  entry: vramscope lint .
  language: system
  pass_filenames: false
  files: *sources
