- id: vramscope-check
  name: vramscope (no new GPU allocation inside a lock)
  entry: scripts/hook.sh check . --format text
  language: script
  pass_filenames: false
  files: &sources '(?i)(\.(cu|cuh|c|cc|cpp|cxx|h|hh|hpp|hxx|inl|inc|rs|go)|(^|/)(Cargo\.lock|vramscope\.toml))$'

- id: vramscope-lint
  name: vramscope (GPU memory leaks and lifetime bugs)
  entry: scripts/hook.sh lint .
  language: script
  pass_filenames: false
  files: *sources
