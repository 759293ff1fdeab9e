/* The command's Lua VMs: its own, and one for each run of `weft verify`. */
#ifndef WEFT_CLI_VMS_H
#define WEFT_CLI_VMS_H

#include <lua.h>

/* Opens the libraries in a new state, and pushes one of the command's modules. `program` is the
 * command's argv[0]. It raises Lua errors. */
void vm_start(lua_State *lua, const char *program, const char *module);

/* Pushes a function that takes a module's name, and returns a new VM that has run it.
 * `vm:call(name, ...)` calls the module's function of that name, and `vm:close()` ends the VM. Only
 * strings, numbers, booleans and nil pass in and out. */
void vm_push_opener(lua_State *lua, const char *program);

#endif
