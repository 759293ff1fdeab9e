# Usage: cmake -DEMBED=<program> -DC_ONLY=<program> [-DEMULATOR=<command>] -P Examples.cmake

# Runs a program and leaves all that it printed in `output`.
function(expect status pattern)
  execute_process(COMMAND ${EMULATOR} ${ARGN}
    RESULT_VARIABLE result OUTPUT_VARIABLE text ERROR_VARIABLE text)
  if(NOT result EQUAL status OR NOT text MATCHES "${pattern}")
    message(FATAL_ERROR "${ARGN} ended with ${result}, and printed:\n${text}")
  endif()
  set(output "${text}" PARENT_SCOPE)
endfunction()

expect(0 "^[1-9][0-9]+ sparks, the highest at 11\\.[0-9]+ m" ${C_ONLY} 1)
expect(0 "^${output}$" ${C_ONLY} 8)

expect(0 "^tick 20: 10000 balls, mean height 4\\.[0-9]+, [1-9][0-9]+ bounces"
  ${EMBED} ${CMAKE_CURRENT_LIST_DIR}/../../examples/embed/game.lua 20)

file(WRITE faulty.lua [[return function(world, schedule)
  schedule:system("fuse", { context = world:find("Weather"), run = function() error("boom") end })
end]])
expect(1 "^fault in fuse: faulty.lua:2: boom" ${EMBED} faulty.lua 2)
