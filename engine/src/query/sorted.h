/* Putting a query's matches in the order of a field.
 *
 * The order follows from the data alone. The last one is only where the next sort starts: what is
 * still in place stays, and the rest is sorted and merged back. So little change costs little more
 * than reading the keys. */
#ifndef WEFT_QUERY_SORTED_H
#define WEFT_QUERY_SORTED_H

#include "query/query.h"

/* Brings `ranking` up to date. The query's matches are. */
weft_status weft_rank_matches(weft_query *query, weft_type type, const char *field,
                              weft_ranking *ranking);

#endif
