/* Text that is handed on in pieces as it is written, so that a large output is never in memory. */
#ifndef CI_RENDER_SINK_H
#define CI_RENDER_SINK_H

#include <glib.h>

#define SINK_PIECE_BYTES 65536

typedef struct {
    GString *text;                                     /* not yet handed on */
    void (*take)(void *context, const GString *piece); /* NULL to keep it all in `text` */
    void *context;
} Sink;

/* Writers call it between records. The sink's owner takes what is left at the end. */
static inline void sink_drain(Sink *sink)
{
    if (sink->take && sink->text->len >= SINK_PIECE_BYTES) {
        sink->take(sink->context, sink->text);
        g_string_truncate(sink->text, 0);
    }
}

#endif
