#include "ci/render/document.h"

#include <string.h>

static void block_free(gpointer data)
{
    Block *block = data;
    g_free(block->title);
    g_free(block->text);
    g_ptr_array_unref(block->cells);
    g_free(block);
}

Document *document_new(void)
{
    return g_ptr_array_new_with_free_func(block_free);
}

static Block *add_block(Document *document, BlockKind kind, const char *title)
{
    Block *block = g_new(Block, 1);
    *block = (Block){
        .kind = kind, .title = g_strdup(title), .cells = g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(document, block);
    return block;
}

void document_headline(Document *document, Tone tone, const char *title, const char *format, ...)
{
    Block *block = add_block(document, BLOCK_HEADLINE, title);
    block->tone = tone;
    va_list arguments;
    va_start(arguments, format);
    block->text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

void document_fact(Document *document, const char *title, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_block(document, BLOCK_FACT, title)->text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

Block *document_plot(Document *document)
{
    return add_block(document, BLOCK_PLOT, NULL);
}

Block *document_table(Document *document, const char *columns, const char *headings)
{
    Block *table = add_block(document, BLOCK_TABLE, NULL);
    table->columns = columns;
    g_auto(GStrv) names = g_strsplit(headings, "|", -1);
    for (size_t i = 0; names[i]; i++)
        block_add(table, names[i]);
    return table;
}

void block_add(Block *block, const char *text)
{
    g_ptr_array_add(block->cells, g_strdup(text ? text : ""));
}

void block_printf(Block *block, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(block->cells, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

size_t block_columns(const Block *table)
{
    return strlen(table->columns);
}

bool block_is_empty_table(const Block *block)
{
    return block->kind == BLOCK_TABLE && block->cells->len <= block_columns(block);
}
