# Gives every symbol that ARCHIVE defines the suffix ".SUFFIX", except its table of kernels.
#
# Code for a later instruction set has its own copies of inline functions, such as std::vector's.
# Under their usual names, the linker could hand those copies to code that must run on any CPU.
# Renamed, they can be reached only through the table, whatever the order of linking.
execute_process(COMMAND "${NM}" --defined-only --portability "${ARCHIVE}"
                OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "\n[_A-Za-z][^ \n]* [A-Za-z]" symbols "${listing}")
list(TRANSFORM symbols REPLACE "\n([^ ]*) ." "\\1")
list(REMOVE_DUPLICATES symbols)
list(FILTER symbols EXCLUDE REGEX "^_+ZN7fitline[0-9]+${SUFFIX}8kKernelsE$")
list(TRANSFORM symbols REPLACE "^(.+)$" "\\1 \\1.${SUFFIX}\n")
file(WRITE "${ARCHIVE}.names" ${symbols})
execute_process(COMMAND "${OBJCOPY}" "--redefine-syms=${ARCHIVE}.names" "${ARCHIVE}"
                COMMAND_ERROR_IS_FATAL ANY)
