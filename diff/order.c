#include "diff/order.h"

#include <string.h>

int order_doubles(gconstpointer left, gconstpointer right)
{
    return ORDER(*(const double *)left, *(const double *)right);
}

int order_texts(gconstpointer left, gconstpointer right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

size_t first_at_or_after(GArray *array, size_t offset, int64_t value)
{
    size_t size = g_array_get_element_size(array);
    size_t low = 0;
    size_t high = array->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (G_STRUCT_MEMBER(int64_t, array->data + middle * size, offset) < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void sort_if_needed(GArray *array, GCompareFunc compare)
{
    size_t size = g_array_get_element_size(array);
    for (size_t i = 1; i < array->len; i++) {
        if (compare(array->data + (i - 1) * size, array->data + i * size) > 0) {
            g_array_sort(array, compare);
            return;
        }
    }
}
