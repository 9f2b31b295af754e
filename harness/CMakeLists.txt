vramscope_component(harness DEPENDS vramscope_analyzer EXCLUDE "/harness/tracer/")
