/* Small pieces for sorting and searching arrays. */
#ifndef DIFF_ORDER_H
#define DIFF_ORDER_H

#include <glib.h>
#include <stdint.h>

/* -1, 0 or 1, as a comparison function returns. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Comparison functions for arrays of double and of char *. */
int order_doubles(gconstpointer left, gconstpointer right);
int order_texts(gconstpointer left, gconstpointer right);

/*
 * The index of the first element whose int64_t at `offset` is at least `value`, or the array's
 * length. The array is sorted by that field.
 */
size_t first_at_or_after(GArray *array, size_t offset, int64_t value);

/* A stable sort that costs one pass when the array is in order already, as most tables are. */
void sort_if_needed(GArray *array, GCompareFunc compare);

#endif
