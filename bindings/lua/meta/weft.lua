---@meta weft
-- Annotations for lua-language-server. Add this folder to `workspace.library`.
-- The reference, which starts at docs/lua.md, says where each call is legal.
-- luacheck: ignore 241

---@alias weft.Entity integer a generational id; 0 is none
---@alias weft.Row any a C struct, with the declared fields
---@alias weft.View any a row or a zero-based array that follows its data, and is safe to keep
---@alias weft.Fields table<string, any>|weft.Row values by field name; some may be left out
---@alias weft.Values table<weft.Type, any> a field table, `true` for a tag, or an object's value
---@alias weft.Init fun(i: integer, entity: weft.Entity, row: table<weft.Type, weft.Row>) i is from 0
---@alias weft.Terms (weft.Type|weft.Term)[]
---@alias weft.NativeBody weft.Native|string a C function, or the name that the host gave one

--- A declared component, tag, object, resource, buffer, event, context, struct, relation or prefab.
---@class weft.Type
---@field name string
---@field kind "component"|"tag"|"object"|"resource"|"buffer"|"event"|"context"|"relation"|"prefab"|"struct"
---@field fields weft.FieldInfo[] as they were last declared

---@class weft.FieldInfo
---@field name string
---@field type string such as "float", "string", "enum" or "list", or the name of a nested struct
---@field count integer the elements of an array, or 1
---@field fields? weft.FieldInfo[] of a nested struct
---@field names? string[] of an enum
---@field element? weft.FieldInfo of a list

---@class weft.Term
---@class weft.Native

---@class weft
---@field version string
---@field math weft.Math
---@field Entity weft.Term gives the body the entity
---@field Disabled weft.Type the tag of disabled entities, in every world
local weft = {}

---@class weft.WorldOptions
---@field threads? integer|"auto" counts the owner; default 1
---@field seed? integer
---@field checks? boolean false makes columns raw pointers
---@field log? fun(kind: "warning"|"advice"|"reload", message: string)
---@field compile? "auto"|"avx2"|"off" vector machine code for worker bodies
---@field share_always? boolean offers even the smallest work to the workers
---@field debug? boolean runs parallel bodies in the owner VM, in unit order, so that debuggers work

---@param options? weft.WorldOptions
---@return weft.World
function weft.world(options) end

---@return weft.Token
function weft.token() end

--- A C body or hook. A poll reloads the script that loads it when its library is built again.
---@param library string a path, or a module name on `package.cpath`
---@param symbol string
---@return weft.Native
function weft.native(library, symbol) end

--- A monotonic clock, in seconds.
---@return number
function weft.clock() end

--- Functions that give the same bits on every machine, within 2 units in the last place.
---@class weft.Math
---@field sin fun(radians: number): number
---@field cos fun(radians: number): number
---@field atan2 fun(y: number, x: number): number
---@field exp fun(x: number): number
---@field log fun(x: number): number the natural logarithm
---@field pow fun(base: number, exponent: number): number

--- Gives the body a writable row.
---@param component weft.Type
---@return weft.Term
function weft.mut(component) end

--- Also matches entities without the component, and gives the body nil for them.
---@param term weft.Type|weft.Term
---@return weft.Term
function weft.optional(term) end

---@param component weft.Type
---@return weft.Term
function weft.with(component) end

---@param component weft.Type
---@return weft.Term
function weft.without(component) end

--- Matches entities that have at least one of the components.
---@param ... weft.Type
---@return weft.Term
function weft.any(...) end

--- Gives the body the read-only row that the entity's parent has, or its first target; or nil.
---@param component weft.Type
---@param relation? weft.Type
---@return weft.Term
function weft.up(component, relation) end

---@class weft.Token
local Token = {}

--- Stops the new work of every run that uses the token. Legal in any body.
function Token:cancel() end

---@return boolean
function Token:cancelled() end

---@class weft.World
local World = {}

---@param name string
---@param fields string C member syntax, such as "float x, y;"
---@param defaults? weft.Fields
---@return weft.Type
function World:component(name, fields, defaults) end

---@param name string
---@return weft.Type
function World:tag(name) end

--- A component that holds any Lua value. Only the owner VM can use it.
---@param name string
---@param options? { save: (fun(value: any): any), load: (fun(saved: any): any) } convert its values for saves
---@return weft.Type
function World:object(name, options) end

---@param name string
---@param fields string
---@param defaults? weft.Fields
---@return weft.Type
function World:resource(name, fields, defaults) end

---@param name string
---@param element string a type such as "float", or fields
---@param length integer
---@return weft.Type
function World:buffer(name, element, length) end

---@param name string
---@param fields string
---@param options? { capacity: integer? }
---@return weft.Type
function World:event(name, fields, options) end

--- A struct that the host gives a schedule with `bind`.
---@param name string
---@param fields string
---@param defaults? weft.Fields
---@return weft.Type
function World:context(name, fields, defaults) end

--- A type for the fields and elements of others.
---@param name string
---@param fields string
---@return weft.Type
function World:struct(name, fields) end

--- Gives methods and operators to the rows of a type, wherever they are nested, in workers too.
---@param type weft.Type
---@param methods table a class or a metatable
function World:methods(type, methods) end

--- A field such as `float path[];`. It has `#`, and is indexed from 0.
---@class weft.List
---@field [integer] any
local List = {}

---@param value any
function List:push(value) end

--- Takes out the last element. A struct, an array or a list comes back as a Lua table.
---@return any value nil if the list is empty
function List:pop() end

--- New elements are zeros.
---@param length integer
function List:resize(length) end

---@class weft.RelationOptions
---@field fields? string that each link holds
---@field defaults? weft.Fields
---@field many? boolean an entity may have any number of targets, and not only one
---@field on_destroy? "unlink"|"destroy" what a target's death does to its sources

---@param name string
---@param options? weft.RelationOptions
---@return weft.Type
function World:relation(name, options) end

---@class weft.PrefabOptions
---@field values? weft.Values over the base's, field by field; `false` leaves a component out
---@field base? weft.Type a prefab
---@field children? weft.Type[] prefabs, which follow those of the base

---@param name string
---@param options? weft.PrefabOptions
---@return weft.Type
function World:prefab(name, options) end

---@class weft.GridOptions
---@field position weft.Type a component with a number for each axis
---@field axes? [string, string] those fields; default: `x` and `y`
---@field cell_size number
---@field columns integer
---@field rows integer
---@field origin? number[]|{ x: number, y: number } the corner of cell (0, 0)
---@field wrap? boolean

---@param options weft.GridOptions
function World:grid(options) end

---@param name string
---@return weft.Type?
function World:find(name) end

---@param values? weft.Values
---@return weft.Entity
---@overload fun(self: weft.World, prefab: weft.Type, values?: weft.Values): weft.Entity
function World:spawn(values) end

---@param count integer
---@param values weft.Values
---@param init? weft.Init
---@overload fun(self: weft.World, count: integer, prefab: weft.Type, init?: weft.Init)
---@overload fun(self: weft.World, count: integer, prefab: weft.Type, values: table, init?: weft.Init)
function World:spawn_many(count, values, init) end

--- Copies an entity and its descendants. References inside the tree lead into the copy.
---@param entity weft.Entity
---@return weft.Entity
function World:clone(entity) end

--- Destroys an entity and its descendants.
---@param entity weft.Entity
function World:destroy(entity) end

---@param entity weft.Entity
---@return boolean
function World:alive(entity) end

--- Merges into the present value, or into the defaults when it adds.
---@param entity weft.Entity
---@param component weft.Type
---@param fields? any
function World:set(entity, component, fields) end

---@param entity weft.Entity
---@param component weft.Type
function World:remove(entity, component) end

---@param entity weft.Entity
---@param component weft.Type
---@param target? weft.Entity for a relation, that of one link
---@return boolean
function World:has(entity, component, target) end

---@param entity weft.Entity
---@param component weft.Type
---@param target? weft.Entity for a relation, that of one link
---@return weft.View view read-only; nil if the entity is dead or lacks the component
function World:get(entity, component, target) end

---@param entity weft.Entity
---@param component weft.Type
---@param target? weft.Entity for a relation, that of one link
---@return weft.View view nil if the entity is dead or lacks the component
function World:mut(entity, component, target) end

---@param entity weft.Entity
---@param parent weft.Entity 0 detaches
function World:set_parent(entity, parent) end

---@param entity weft.Entity
---@return weft.Entity parent or 0
function World:parent(entity) end

---@param entity weft.Entity
---@return weft.Entity[] children in attach order
function World:children(entity) end

--- Without `many`, it replaces the link to another target. The fields merge, as in `set`.
---@param entity weft.Entity
---@param relation weft.Type
---@param target weft.Entity
---@param fields? weft.Fields
function World:link(entity, relation, target, fields) end

---@param entity weft.Entity
---@param relation weft.Type
---@param target? weft.Entity default: all
function World:unlink(entity, relation, target) end

---@param entity weft.Entity
---@param relation weft.Type
---@return weft.Entity target the first, or 0
function World:target(entity, relation) end

---@param entity weft.Entity
---@param relation weft.Type
---@return weft.Entity[] targets in link order
function World:targets(entity, relation) end

---@param target weft.Entity
---@param relation weft.Type
---@return weft.Entity[] sources in link order
function World:sources(target, relation) end

--- Iterates the targets without making a list.
---@param entity weft.Entity
---@param relation weft.Type
---@return fun(): weft.Entity
function World:each_target(entity, relation) end

--- Iterates the sources without making a list.
---@param target weft.Entity
---@param relation weft.Type
---@return fun(): weft.Entity
function World:each_source(target, relation) end

---@param entity weft.Entity
---@return string?
function World:name(entity) end

---@param name string
---@return weft.Entity?
function World:lookup(name) end

--- Covers the entity's descendants too.
---@param entity weft.Entity
---@param on boolean
function World:set_enabled(entity, on) end

---@param entity weft.Entity
---@return boolean
function World:enabled(entity) end

---@param entity weft.Entity
---@param name string? one that no other entity has; nil takes the name away
function World:set_name(entity, name) end

--- The number of living entities.
---@return integer
function World:count() end

---@param shared weft.Type a resource or buffer
---@return weft.View
function World:read(shared) end

---@param shared weft.Type a resource or buffer
---@return weft.View
function World:write(shared) end

---@param buffer weft.Type
---@param length integer
function World:resize(buffer, length) end

--- An unchecked pointer, which a resize, swap, reload or close ends.
---@param buffer weft.Type
---@return ffi.cdata* pointer
---@return integer length
function World:pointer(buffer) end

---@param event weft.Type
---@param fields? weft.Fields
function World:emit(event, fields) end

---@param event weft.Type
---@return weft.Reader
function World:reader(event) end

---@param terms weft.Terms
---@return weft.Query
function World:query(terms) end

--- Seeded, with the forms of math.random.
---@param m? integer
---@param n? integer
---@return number
function World:random(m, n) end

---@return string
function World:hash() end

---@param x number
---@param y number
---@return integer cell_x
---@return integer cell_y
function World:cell_of(x, y) end

--- Gives a tier to all cells, or to a range with both ends included, from the next tick.
---@param tier 0|1|2|3
---@param x0? integer
---@param y0? integer
---@param x1? integer
---@param y1? integer
function World:set_tier(tier, x0, y0, x1, y1) end

---@class weft.ForEachOptions
---@field chunk? integer items claimed at a time
---@field minimum? integer with fewer items, all stay on the caller
---@field reads? weft.Type[]
---@field writes? weft.Type[]

--- Runs the body for i = 0..count-1 on all threads, in worker VMs.
---@param count integer
---@param body weft.NativeBody|fun(ctx: weft.Context, i: integer)
---@param options? weft.ForEachOptions
function World:for_each(count, body, options) end

---@return weft.Schedule
function World:schedule() end

---@class weft.LoadOptions
---@field args? any the script's third argument; default: an empty table
---@field read? fun(path: string): string?, string? replaces the file system
---@field mtime? fun(path: string): any a value that changes when the file does

---@param path string
---@param options? weft.LoadOptions
---@return weft.Schedule
function World:load(path, options) end

--- Runs all loaded scripts again and swaps them in, all or nothing.
---@return true? done
---@return string? message
function World:reload() end

--- Reloads if a file has changed; otherwise returns false.
---@return boolean? done
---@return string? message
function World:poll() end

--- Has `poll` reload when a data file changes or appears.
---@param path string if relative, it is watched both beside the script and as it is written
function World:watch(path) end

--- A table that survives reloads.
---@param name string
---@param init? table|fun(): table
---@return table
function World:state(name, init) end

--- Asks the host's loop to end.
function World:quit() end

---@return boolean
function World:quitting() end

--- Has `close` call a function while the data is still there.
---@param fn fun(world: weft.World)
function World:on_close(fn) end

---@return integer
function World:thread_count() end

--- Messages about the bodies that the JIT could not compile.
---@return string[]
function World:advice() end

--- Starts to write Chrome trace JSON.
---@param path string
function World:start_trace(path) end

function World:stop_trace() end

--- Joins the workers and frees all. Close the schedules first.
function World:close() end

--- The handle of every declaration, in their order.
---@return weft.Type[]
function World:types() end

--- The handles of an entity's components, tags and objects.
---@param entity weft.Entity
---@return weft.Type[]
function World:components(entity) end

--- The open schedules, from the oldest.
---@return weft.Schedule[]
function World:schedules() end

--- A component as a plain table, which `set` takes back; nil if it is absent.
---@param entity weft.Entity
---@param component weft.Type
---@param target? weft.Entity for a relation, that of one link
---@return any
function World:copy(entity, component, target) end

---@class weft.InspectOptions
---@field port? integer on 127.0.0.1; default: a free one
---@field history? integer the bytes that snapshots of recent ticks may take; default: 256 MB
---@field paused? boolean `next_tick` allows no tick until the page resumes

---@class weft.Inspector
---@field url string the page's address, with its token
local Inspector = {}

--- Answers requests, and says whether to run a tick now.
---@param seconds? number how long to wait for a request while paused; default: 0
---@return boolean
function Inspector:next_tick(seconds) end

--- Only answers requests.
---@param seconds? number how long to wait for one; default: 0
function Inspector:serve(seconds) end

--- Stops serving and frees the history, as closing the world does.
function Inspector:close() end

--- Serves a page about the world. While it does, another call returns the same inspector.
---@param options? weft.InspectOptions
---@return weft.Inspector
function World:inspect(options) end

--- A world's whole state between two ticks.
---@class weft.Snapshot
local Snapshot = {}

--- The bytes of a save. It raises, with the path, for a Lua value that no save can hold.
---@return string
function Snapshot:bytes() end

--- Reads the bytes of a save, which need not be trusted.
---@param bytes string
---@return weft.Snapshot
function weft.snapshot(bytes) end

---@class weft.Difference
---@field kind "entity"|"component"|"value"|"link"|"name"|"length"|"object"|"state"|"course"
---@field entity? weft.Entity
---@field type? string the name of a declaration, or of a state
---@field index? integer of a buffer's element, an event or a schedule
---@field field? string a path, such as "path[2].x"
---@field before any
---@field after any

--- What differs between two snapshots; empty if they are equal.
---@param before weft.Snapshot
---@param after weft.Snapshot
---@return weft.Difference[]
function weft.diff(before, after) end

---@param old? weft.Snapshot is overwritten and returned, which copies only what changed
---@return weft.Snapshot
function World:snapshot(old) end

---@class weft.RestoreOptions
---@field drop? boolean leaves out the data of types that the world lacks

--- Puts a snapshot of any world in place, all or nothing.
---@param snapshot weft.Snapshot
---@param options? weft.RestoreOptions
function World:restore(snapshot, options) end

--- Writes a save. If that fails, the old file is whole.
---@param path string
function World:save(path) end

--- Restores a save from a file.
---@param path string
---@param options? weft.RestoreOptions
function World:resume(path, options) end

--- Leaves a resource, a buffer or the state of that name out of snapshots and restores.
---@param what weft.Type|string
function World:exclude(what) end

--- Has a function called after each restore.
---@param fn fun(world: weft.World)
function World:on_restore(fn) end

---@class weft.Reader
local Reader = {}

--- Iterates the events that this reader has not seen.
---@return fun(): weft.Row
function Reader:read() end

--- How many events were dropped before this reader saw them.
---@return integer
function Reader:lost() end

---@class weft.Query
local Query = {}

---@param fn fun(...: any)
function Query:each(fn) end

---@param fn fun(n: integer, ...: any) columns are indexed 0..n-1
function Query:batch(fn) end

---@param x0 number
---@param y0 number
---@param x1 number
---@param y1 number
---@param fn fun(...: any)
function Query:each_in(x0, y0, x1, y1, fn) end

--- `each`, for the entities within a distance of a point, edge included.
---@param x number
---@param y number
---@param radius number
---@param fn fun(...: any)
function Query:within(x, y, radius, fn) end

--- The nearest match within a distance. A tie goes to the lower id.
---@param x number
---@param y number
---@param radius number
---@param except? integer an entity to pass over
---@return integer? entity
---@return number? distance
function Query:nearest(x, y, radius, except) end

---@return integer
function Query:count() end

--- For a `for` loop over the matches, which may change the world and may be left early.
---@return fun(): any, ...
function Query:iter() end

--- The first match's arguments, or nil. A query without arguments gives true.
---@return any ...
function Query:first() end

--- `each`, in ascending order of a numeric field, and then of the ids.
---@param component weft.Type
---@param field string
---@param fn fun(...: any)
function Query:sorted(component, field, fn) end

--- Runs the body for each match on all threads, in worker VMs.
---@param body weft.NativeBody|fun(ctx: weft.Context, ...: any)
---@param options? weft.ForEachOptions
function Query:parallel_each(body, options) end

--- `world:set` for every match.
---@param component weft.Type
---@param fields? any
function Query:set(component, fields) end

--- `world:remove` for every match.
---@param component weft.Type
function Query:remove(component) end

--- `world:destroy` for every match.
function Query:destroy() end

---@class weft.SystemOptions
---@field phase? string
---@field after? string|string[]
---@field before? string|string[]
---@field reads? weft.Type[]
---@field writes? weft.Type[]
---@field exclusive? boolean
---@field worker? boolean runs a body that is not parallel whole in a worker VM
---@field catch_up? boolean false skips the events from before it was added, and while it was off
---@field compile? boolean false keeps the body in LuaJIT; true fails the build unless it compiles
---@field should_run? weft.NativeBody|fun(ctx: weft.Context): any
---@field context? weft.Type
---@field native? weft.NativeBody in place of the body

---@class weft.CallbackOptions: weft.SystemOptions
---@field run? fun(ctx: weft.Context)

---@alias weft.Reduce table<weft.Type, table<string, "sum"|"min"|"max">>

---@class weft.QueryOptions: weft.SystemOptions
---@field query weft.Terms
---@field each? fun(ctx: weft.Context, ...: any)
---@field batch? fun(ctx: weft.Context, n: integer, ...: any)
---@field parallel? boolean
---@field reduce? weft.Reduce
---@field chunks_per_worker? integer
---@field batch_size? integer cuts each cluster into units of at most this many entities
---@field changed? weft.Type[]
---@field tier? integer[]
---@field cell_amortize? integer
---@field checkerboard? boolean|{ neighbors: 4|8, write: boolean? }
---@field neighbors? 4|8
---@field include_sleeping? boolean
---@field parent_first? boolean visits parents before their children, in parallel within a depth

---@class weft.ChunkedOptions: weft.SystemOptions
---@field chunks? integer needed unless `prepare` gives the count
---@field execute? fun(ctx: weft.Context, record: weft.Row)
---@field prepare? weft.NativeBody|fun(ctx: weft.Context, plan: weft.Plan): integer?
---@field record? string fields
---@field reduce? weft.Reduce

---@class weft.Plan
local Plan = {}

--- Gives this tick's zeroed records, indexed from 0.
---@param count integer
---@return any
function Plan:reset(count) end

---@class weft.Schedule
local Schedule = {}

---@param name string
---@param body weft.NativeBody|fun(ctx: weft.Context)
function Schedule:startup(name, body) end

---@param name string
---@param options weft.CallbackOptions
function Schedule:system(name, options) end

---@param name string
---@param options weft.QueryOptions
function Schedule:query_system(name, options) end

---@param name string
---@param options weft.ChunkedOptions
function Schedule:chunked_system(name, options) end

---@param name string
---@param fields string?
---@param body weft.NativeBody|fun(ctx: weft.Context, value: weft.Row)
function Schedule:follow_up(name, fields, body) end

---@param kind "add"|"set"|"remove"
---@param component weft.Type
---@param body weft.NativeBody|fun(ctx: weft.Context, entity: weft.Entity)
function Schedule:observe(kind, component, body) end

---@param ... string
function Schedule:phases(...) end

---@param options { after: integer, heartbeat: integer? }
function Schedule:dormancy(options) end

--- From an exclusive body, it takes effect with the next tick.
---@param name string
---@param on boolean
function Schedule:enable(name, on) end

---@param context weft.Type
---@param fields? weft.Fields
function Schedule:bind(context, fields) end

--- Raises if the schedule is invalid.
---@return true
function Schedule:build() end

---@class weft.Failure
---@field system string
---@field message string
---@field traceback string
---@field chunk_first? integer
---@field chunk_last? integer

---@class weft.Fault
---@field errors weft.Failure[]
---@field cancelled boolean
---@field refused? true no tick ran, because the schedule is still faulted

---@param dt number
---@param options? { token: weft.Token? }
---@return true? done
---@return weft.Fault? fault
function Schedule:run(dt, options) end

--- The number of finished ticks.
---@return integer
function Schedule:tick() end

---@return boolean
function Schedule:faulted() end

function Schedule:reset() end

--- The DAG as Graphviz DOT.
---@return string
function Schedule:graph() end

---@return string[]
function Schedule:warnings() end

--- Times every tick, rather than the first and then one in 64.
---@param on boolean
function Schedule:measure(on) end

---@class weft.SystemStats
---@field name string
---@field phase string
---@field runs integer
---@field skips integer
---@field entities integer
---@field units integer
---@field skipped_commands integer
---@field lost_events integer
---@field seconds number
---@field busy_seconds number summed over the threads
---@field critical boolean
---@field compiled "avx512"|"avx2"|false the instruction set of its body

---@class weft.Stats
---@field ticks integer
---@field timed_ticks integer
---@field seconds number
---@field critical_seconds number
---@field playback_seconds number
---@field rebin_seconds number
---@field serial_seconds number
---@field critical_path string[]
---@field threads number[] each one's share of the time, 0 to 1
---@field systems table<integer|string, weft.SystemStats> a list, also indexed by name

---@return weft.Stats
function Schedule:stats() end

---@class weft.Explanation
---@field name string of the system
---@field compiled "avx512"|"avx2"|false
---@field reason? string why its body is not compiled
---@field place? string the line that this is about, as "file:line"
---@field ir? string the compiler's intermediate code, for people to read

--- Says for each system whether its body runs as vector machine code.
---@return weft.Explanation[]
function Schedule:explain() end

function Schedule:close() end

--- Valid until its body returns.
---@class weft.Context
---@field dt number
---@field amortized_dt number
---@field tick integer
---@field thread_index integer
---@field thread_count integer
---@field chunk_index integer
---@field chunk_count integer
---@field color integer
---@field cell_x? integer
---@field cell_y? integer
---@field context weft.Row
---@field scratch table per thread and system
local Context = {}

---@param shared weft.Type a resource or buffer
---@return any
function Context:read(shared) end

---@param shared weft.Type a resource or buffer
---@return any
function Context:write(shared) end

---@param first weft.Type
---@param second weft.Type
function Context:swap(first, second) end

---@param entity weft.Entity
---@param component weft.Type
---@param target? weft.Entity for a relation, that of one link
---@return weft.Row row nil if the entity is dead or lacks the component
function Context:get(entity, component, target) end

---@param entity weft.Entity
---@param component weft.Type
---@param target? weft.Entity for a relation, that of one link
---@return weft.Row row nil if the entity is dead or lacks the component
function Context:mut(entity, component, target) end

---@param entity weft.Entity
---@param component weft.Type
---@param target? weft.Entity for a relation, that of one link
---@return boolean
function Context:has(entity, component, target) end

---@param entity weft.Entity
---@return boolean
function Context:alive(entity) end

---@param entity weft.Entity
---@return weft.Entity
function Context:parent(entity) end

---@param entity weft.Entity
---@return weft.Entity[]
function Context:children(entity) end

--- Queues a spawn.
---@param values? weft.Values
---@return weft.Entity provisional valid in this unit's commands, events and follow-ups
---@overload fun(self: weft.Context, prefab: weft.Type, values?: weft.Values): weft.Entity
function Context:spawn(values) end

---@param entity weft.Entity
function Context:destroy(entity) end

---@param entity weft.Entity
---@param component weft.Type
---@param fields? any
function Context:set(entity, component, fields) end

---@param entity weft.Entity
---@param component weft.Type
function Context:remove(entity, component) end

---@param entity weft.Entity
---@param parent weft.Entity
function Context:set_parent(entity, parent) end

--- Without `many`, it replaces the link to another target. The fields merge, as in `set`.
---@param entity weft.Entity
---@param relation weft.Type
---@param target weft.Entity
---@param fields? weft.Fields
function Context:link(entity, relation, target, fields) end

---@param entity weft.Entity
---@param relation weft.Type
---@param target? weft.Entity default: all
function Context:unlink(entity, relation, target) end

---@param entity weft.Entity
---@param relation weft.Type
---@return weft.Entity target the first, or 0
function Context:target(entity, relation) end

---@param entity weft.Entity
---@param relation weft.Type
---@return weft.Entity[] targets in link order
function Context:targets(entity, relation) end

---@param target weft.Entity
---@param relation weft.Type
---@return weft.Entity[] sources in link order
function Context:sources(target, relation) end

--- Iterates the targets without making a list.
---@param entity weft.Entity
---@param relation weft.Type
---@return fun(): weft.Entity
function Context:each_target(entity, relation) end

--- Iterates the sources without making a list.
---@param target weft.Entity
---@param relation weft.Type
---@return fun(): weft.Entity
function Context:each_source(target, relation) end

---@param entity weft.Entity
---@return string?
function Context:name(entity) end

---@param name string
---@return weft.Entity?
function Context:lookup(name) end

--- Covers the entity's descendants too.
---@param entity weft.Entity
---@param on boolean
function Context:set_enabled(entity, on) end

---@param entity weft.Entity
---@return boolean
function Context:enabled(entity) end

---@param event weft.Type
---@param fields? weft.Fields
function Context:emit(event, fields) end

--- Iterates the events that this system has not seen.
---@param event weft.Type
---@return fun(): weft.Row
function Context:events(event) end

--- Queues a follow-up.
---@param name string
---@param fields? weft.Fields
function Context:defer(name, fields) end

--- Iterates the clusters of the own cell and its neighbours: a count, then the columns.
---@param query weft.Query
---@return fun(): integer, ...
function Context:neighbors(query) end

--- Iterates the entities within a distance of a point: the query's arguments, then the way from the
--- point to the entity, as dx and dy.
---@param query weft.Query
---@param x number
---@param y number
---@param radius number
---@return fun(): any, ...
function Context:within(query, x, y, radius) end

--- As the query's own `nearest`.
---@param query weft.Query
---@param x number
---@param y number
---@param radius number
---@param except? integer
---@return integer? entity
---@return number? distance
function Context:nearest(query, x, y, radius, except) end

--- This chunk's share of `length` items.
---@param length integer
---@return integer first
---@return integer stop excluded
function Context:slice(length) end

--- This unit's stream, with the forms of math.random.
---@param m? integer
---@param n? integer
---@return number
function Context:random(m, n) end

---@return boolean
function Context:cancelled() end

---@param count integer
---@param body weft.NativeBody|fun(ctx: weft.Context, i: integer)
---@param options? weft.ForEachOptions
function Context:for_each(count, body, options) end

return weft
