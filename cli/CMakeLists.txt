vramscope_component(cli EXCLUDE "/cli/main\\.cpp$"
  DEPENDS vramscope_matchers vramscope_reports vramscope_harness CLI11::CLI11)
