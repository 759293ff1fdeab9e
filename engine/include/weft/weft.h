/* The whole API of the core. */
#ifndef WEFT_H
#define WEFT_H

#include "weft/base.h"
#include "weft/context.h"
#include "weft/data.h"
#include "weft/entity.h"
#include "weft/fields.h"
#include "weft/grid.h"
#include "weft/limits.h"
#include "weft/math.h"
#include "weft/os.h"
#include "weft/prefab.h"
#include "weft/profile.h"
#include "weft/query.h"
#include "weft/reflect.h"
#include "weft/relation.h"
#include "weft/schedule.h"
#include "weft/snapshot.h"
#include "weft/stage.h"
#include "weft/types.h"
#include "weft/world.h"

#endif
