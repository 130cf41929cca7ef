/*
 * A Document is a report's words and tables before they take a format. Its texts are plain and
 * may hold anything: each format makes them safe.
 */
#ifndef CI_RENDER_DOCUMENT_H
#define CI_RENDER_DOCUMENT_H

#include <glib.h>
#include <stdbool.h>

typedef enum {
    TONE_PLAIN,
    TONE_GOOD,
    TONE_BAD,
    TONE_DOUBTFUL
} Tone;

typedef enum {
    BLOCK_HEADLINE, /* title: text */
    BLOCK_FACT,     /* the same, quieter, and aligned with its neighbours */
    BLOCK_PLOT,     /* `cells` are lines to show as they are */
    BLOCK_TABLE,
} BlockKind;

/* The letters of Block.columns. */
enum {
    COLUMN_NAME = 'n',   /* a user's text; leading spaces show depth in a tree */
    COLUMN_FIGURE = 'f', /* aligned right */
    COLUMN_CHANGE = 'c', /* a figure that is bad when it begins with + and good with - */
    COLUMN_TEXT = 't',   /* wraps; only the last column can be one */
};

typedef struct {
    BlockKind kind;
    Tone tone;
    char *title;
    char *text;
    const char *columns; /* a letter for each */
    GPtrArray *cells;    /* row by row; the first row is the heading */
} Block;

/* An array of Block pointers that frees them. */
typedef GPtrArray Document;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, g_ptr_array_unref)

Document *document_new(void);
void document_headline(Document *document, Tone tone, const char *title, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void document_fact(Document *document, const char *title, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
Block *document_plot(Document *document);

/* `headings` has a | between each two. A table that gets no rows is not shown. */
Block *document_table(Document *document, const char *columns, const char *headings);

/* Adds the next cell of a table, or line of a plot. */
void block_add(Block *block, const char *text);
void block_printf(Block *block, const char *format, ...) G_GNUC_PRINTF(2, 3);

size_t block_columns(const Block *table);
bool block_is_empty_table(const Block *block);

#endif
