/* Writes a table as CSV or as a JSON array of objects, one cell at a time. */
#ifndef CI_RENDER_FLAT_FLAT_H
#define CI_RENDER_FLAT_FLAT_H

#include <stdint.h>

#include "ci/render/sink.h"

typedef enum {
    FLAT_CSV,
    FLAT_JSON
} FlatFormat;

typedef struct Flat Flat;

/* `columns` ends with NULL. Every text given to a Flat must stay as it is until flat_end(). */
Flat *flat_begin(Sink *sink, FlatFormat format, const char *const *columns);

/* Each adds the next cell. NULL and NAN are empty cells, or null. */
void flat_text(Flat *flat, const char *text);
void flat_number(Flat *flat, double number);
void flat_integer(Flat *flat, int64_t integer);
void flat_flag(Flat *flat, gboolean flag);

/* Frees it too. */
void flat_end(Flat *flat);

#endif
